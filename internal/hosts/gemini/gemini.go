// Package gemini describes Gemini CLI.
package gemini

import (
	"path/filepath"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// installer has the methods with which setup edits this host's files.
type installer struct{}

// Host returns the description of Gemini CLI.
func Host() host.Host {
	return host.Host{
		Name:   "gemini",
		Title:  "Gemini CLI",
		Folder: folder(),
		Skills: host.Skills{
			UserSkills:    []string{filepath.Join(folder(), "skills"), filepath.Join(home(), ".agents", "skills")},
			ProjectSkills: []string{".gemini/skills"},
			ListsSkill:    listsSkill,
		},
		Protocol: host.Protocol{
			Client:          "gemini",
			ToolPrefix:      toolPrefix,
			AsksByName:      true,
			MaySkipQuestion: maySkipQuestion,
			NameLimit:       63 - len(toolPrefix), // it cuts the middle out of a longer name
			Relists:         true,
			ToolTitle:       toolTitle,
			AddedArgument:   addedArgument,
		},
		Hooks: host.Hooks{
			PromptEvent:    "BeforeAgent",
			ToolEvent:      "BeforeTool",
			EndEvents:      []string{"AfterAgent"},
			ContextLimit:   host.DefaultContextLimit,
			EscapesContext: true,
			ReadEvent:      readEvent,
			Settle:         settle,
			WriteReply:     writeReply,
		},
		Rules:   func(dir string) host.Rules { return cache.Get(dir, read) },
		Plugins: addPlugins,
		Servers: follow,
		Setup:   installer{},
	}
}

const toolPrefix = "mcp_" + host.ServerName + "_"

func listsSkill(dir string, e catalog.Entry) bool {
	if cache.Get(dir, read).Rules.trusted.Get("skills", "enabled").False() {
		return false
	}
	var folders []string
	for _, base := range []string{dir, home()} {
		folders = append(folders, filepath.Join(base, ".gemini", "skills"), filepath.Join(base, ".agents", "skills"))
	}
	return host.IsPluginsIn(folder(), e.Skill) || e.Skill.Dir != "" && host.HasSkill(folders, e.Skill.Alias)
}

func readEvent(fields wire.Object, e *host.Event) {
	// The name that it shows may be shortened, and does not say where the server's ends.
	if tool := host.Value(fields.Get("mcp_context")); tool.Get("server_name").Text() == host.ServerName {
		e.Call.Tool = toolPrefix + tool.Get("tool_name").Text()
	}
}

func writeReply(e host.Event, r host.Reply) host.Object {
	switch {
	case r.Verdict == policy.Deny:
		return host.Object{"decision": "deny", "reason": r.Reason}
	case r.Arguments != nil:
		return host.Object{"hookSpecificOutput": host.Object{"hookEventName": e.Name, "tool_input": r.Arguments}}
	}
	return host.CommonReply(e, r)
}
