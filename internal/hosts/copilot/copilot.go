// Package copilot describes GitHub's Copilot CLI.
package copilot

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

const (
	title        = "Copilot CLI"
	homeVariable = "COPILOT_HOME"
	toolPrefix   = host.ServerName + "-"
	toolEvent    = "preToolUse"
)

// installer has the methods with which setup edits this host's files.
type installer struct{}

// Host returns the description of Copilot CLI.
func Host() host.Host {
	return host.Host{
		Name:   "copilot",
		Title:  title,
		Folder: folder(),
		Skills: host.Skills{
			UserSkills:    []string{filepath.Join(folder(), "skills")},
			ProjectSkills: []string{".github/skills"},
			ListsSkill:    listsSkill,
		},
		Protocol: host.Protocol{
			Client:     "copilot-cli",
			ToolPrefix: toolPrefix,
			NameLimit:  host.ProviderNameLimit - len(toolPrefix),
			Elicits:    true,
			DropsGuide: true, // it passes on the instructions of a few servers that it knows
		},
		Hooks: host.Hooks{
			PromptEvent:  "userPromptSubmitted",
			ToolEvent:    toolEvent,
			EndEvents:    []string{"agentStop"},
			ContextLimit: host.DefaultContextLimit,
			RelayTags:    []string{"<system_notification>"},
			ReadEvent:    readEvent,
			Settle:       settle,
			WriteReply:   writeReply,
		},
		Rules:   func(dir string) host.Rules { return cache.Get(dir, read) },
		Servers: follow,
		Plugins: addPlugins,
		Setup:   installer{},
	}
}

func folder() string {
	return cmp.Or(os.Getenv(homeVariable), filepath.Join(config.Home(), ".copilot"))
}

func listsSkill(dir string, e catalog.Entry) bool {
	folders := host.InProject(dir, ".github/skills", ".agents/skills", ".claude/skills")
	folders = append(folders, filepath.Join(folder(), "skills"), filepath.Join(config.Home(), ".agents", "skills"))
	return host.ReachesSkill(folders, e.Skill)
}

// readEvent reads events in the CLI's own spelling, which do not name themselves.
func readEvent(fields wire.Object, e *host.Event) {
	if agent := host.Text(fields, "agentId"); agent != "" {
		e.Agent = agent
		e.Session = host.Text(fields, "parentAgentId")
	}
	if tool := host.Text(fields, "toolName"); tool != "" {
		e.Name = toolEvent
		e.When = host.BeforeTool
		e.Call.Tool = tool
		e.Call.Input = fields.Get("toolArgs")
	}
	if strings.HasPrefix(e.Call.Tool, toolPrefix) {
		e.Mode = modeOf(e.Session)
	}
}

func settle(p host.Pending) host.Reply {
	// A hook's answer would override the user's rule against the gateway itself.
	if p.Outer(p.Call.Input).Verdict == policy.Deny {
		return host.Reply{}
	}
	return host.AllowOrAsk(p)
}

func writeReply(_ host.Event, r host.Reply) host.Object {
	switch {
	case r.Context != "":
		return host.Object{"additionalContext": r.Context}
	case r.Verdict != "":
		return host.Object{"permissionDecision": r.Verdict, "permissionDecisionReason": r.Reason}
	}
	return host.Object{}
}
