// Package host describes the coding agents that Skillgate plugs into: where
// they keep their files, what their hooks can do, and what their tools are called.
package host

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/internal/config"
)

// The hosts' names.
const (
	Claude   = "claude"
	Codex    = "codex"
	OpenCode = "opencode"
	Gemini   = "gemini"
	Cursor   = "cursor"
	VSCode   = "vscode"
	Crush    = "crush"
)

// ServerName is the gateway's name in a host's configuration.
const ServerName = "skillgate"

// A Host is one coding agent.
type Host struct {
	Name  string
	Title string

	// ToolPrefix is what the host puts before the names of the gateway's tools, if that is known.
	ToolPrefix string
	// Elicits is set if the gateway can put a question to the host's user.
	Elicits bool
	// DefersTools is set if the host keeps MCP tools out of requests by itself.
	DefersTools bool

	// The names of its hook events. A host may have none.
	PromptEvent string
	ToolEvent   string
	EndEvents   []string
	// ContextLimit is how many bytes the prompt hook may add to the model's context.
	ContextLimit int
	// EscapesContext is set if the host turns < and > in that text into entities.
	EscapesContext bool
}

// ownLimit stands in where a host sets no limit: a longer skill is better loaded as a tool's result.
const ownLimit = 32_000

// All returns every host.
func All() []Host {
	return []Host{
		{
			Name: Claude, Title: "Claude Code", ToolPrefix: "mcp__" + ServerName + "__", Elicits: true, DefersTools: true,
			PromptEvent: "UserPromptSubmit", ToolEvent: "PreToolUse", EndEvents: []string{"Stop", "StopFailure"},
			ContextLimit: 10_000,
		},
		{
			Name: Codex, Title: "Codex", ToolPrefix: "mcp__" + ServerName + "__", Elicits: true, DefersTools: true,
			PromptEvent: "UserPromptSubmit", ToolEvent: "PreToolUse", EndEvents: []string{"Stop"},
			ContextLimit: 10_000, // 2,500 tokens, which it reckons at four bytes each
		},
		{
			// OpenCode has no command hooks. Our plugin sends these events.
			Name: OpenCode, Title: "OpenCode", ToolPrefix: ServerName + "_",
			PromptEvent: "chat.message", ToolEvent: "tool.execute.before", EndEvents: []string{"session.idle"},
			ContextLimit: ownLimit,
		},
		{
			Name: Gemini, Title: "Gemini CLI", ToolPrefix: "mcp_" + ServerName + "_",
			PromptEvent: "BeforeAgent", ToolEvent: "BeforeTool", EndEvents: []string{"AfterAgent"},
			ContextLimit: ownLimit, EscapesContext: true,
		},
		{
			Name: Cursor, Title: "Cursor", Elicits: true,
			PromptEvent: "beforeSubmitPrompt", ToolEvent: "preToolUse", EndEvents: []string{"stop"},
		},
		{
			Name: VSCode, Title: "VS Code", Elicits: true,
			PromptEvent: "UserPromptSubmit", ToolEvent: "PreToolUse", EndEvents: []string{"Stop"},
		},
		{Name: Crush, Title: "Crush", ToolPrefix: "mcp_" + ServerName + "_"},
	}
}

// Named returns the host of this name.
func Named(name string) (Host, bool) {
	all := All()
	if i := slices.IndexFunc(all, func(h Host) bool { return h.Name == name }); i >= 0 {
		return all[i], true
	}
	return Host{}, false
}

// Events returns the events that Skillgate hooks.
func (h Host) Events() []string {
	if h.PromptEvent == "" {
		return nil
	}
	return append([]string{h.PromptEvent, h.ToolEvent}, h.EndEvents...)
}

// Path returns a path in the folder where the host keeps the user's settings.
func (h Host) Path(parts ...string) string {
	return filepath.Join(append([]string{h.folder()}, parts...)...)
}

func (h Host) folder() string {
	home := config.Home()
	switch h.Name {
	case Claude:
		return cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
	case Codex:
		return cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex"))
	case Gemini:
		return filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini")
	case VSCode:
		return cmp.Or(os.Getenv("COPILOT_HOME"), filepath.Join(home, ".copilot"))
	case Cursor:
		return filepath.Join(home, ".cursor")
	}
	return filepath.Join(config.UserConfigDir(), h.Name)
}
