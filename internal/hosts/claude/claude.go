// Package claude describes Claude Code.
package claude

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/platform/paths"
)

// installer has the methods with which setup edits this host's files.
type installer struct{}

// Host returns the description of Claude Code.
func Host() host.Host {
	return host.Host{
		Name:   "claude",
		Title:  "Claude Code",
		Folder: folder(),
		Skills: host.Skills{
			UserSkills:          []string{filepath.Join(folder(), "skills")},
			SharedProjectSkills: []string{".claude/skills"},
			UserSkillsWin:       true,
			ListsSkill:          listsSkill,
			CommandGrants:       commandGrants,
			ExpandsSkill:        expandsSkill,
		},
		Protocol: host.Protocol{
			Client:      "claude-code",
			ToolPrefix:  toolPrefix,
			Elicits:     true,
			DefersTools: true,
			AlwaysLoad:  json.RawMessage(`{"anthropic/alwaysLoad":true}`),
			Relists:     true,
			// Its plan mode runs a tool only under its own name, which takes a session.
			NeedsSession: true,
			GuideLimit:   2048,
			CallIDKey:    "claudecode/toolUseId",
		},
		Hooks: host.Hooks{
			PromptEvent:  "UserPromptSubmit",
			ToolEvent:    "PreToolUse",
			EndEvents:    []string{"Stop", "StopFailure"},
			ContextLimit: 10_000,
			LendsHooks:   true,
			ReadEvent:    readEvent,
			RelayTags:    []string{"<task-notification", "<teammate-message", "<cross-session-message", "<agent-message", "<channel "},
			Settle:       settle,
		},
		Rules:   func(dir string) host.Rules { return cache.Get(dir, read) },
		Servers: adjustServers,
		Plugins: addPlugins,
		Setup:   installer{},
	}
}

func adjustServers(c *config.Config) {
	follow(c)
	dropBarredServers(c)
}

func readEvent(fields wire.Object, e *host.Event) {
	// The working folder follows the shell, while servers and settings stay where
	// they were at the start, unless the session has moved to a worktree.
	e.Project = os.Getenv("CLAUDE_PROJECT_DIR")
	if e.Project != "" && e.Dir != "" && e.Dir != e.Project {
		dirs := config.ProjectDirs(e.Dir)
		root := dirs[len(dirs)-1]
		if main := host.MainCheckout(root); main != root && main == host.MainCheckout(paths.Resolve("", e.Project)) {
			e.RulesDir = root
		}
	}
	for _, task := range host.Value(fields.Get("background_tasks")).Items() {
		e.Background = append(e.Background, task.Get("id").Text())
	}
}

func settle(p host.Pending) host.Reply {
	agent := host.Text(p.Fields, "agent_type")
	switch {
	case agent != "" && p.Use.ServerTool != "" && agentForbids(cmp.Or(p.Project, p.Dir), agent, p.Use):
		return host.Reply{Verdict: policy.Deny, Reason: p.Use.Tool + " is among the disallowedTools of the agent " + agent + "."}
	case p.Mode == "plan" && p.Tool == gateway.CallTool && p.Ruling.Verdict != "":
		// Plan mode refuses capability_call, which cannot call itself read-only.
		return host.Reply{Verdict: policy.Deny, Reason: p.NeedsOwnName()}
	case p.Mode == "auto" && p.Ruling.ByHostsDefault() && p.Outer(p.Call.Input).ByDefault:
		// With no answer from a hook and no rule, the mode's classifier decides.
		return host.Reply{Asks: true}
	case p.Ruling.ByHostsDefault() && p.Use.ServerTool != "":
		p.Question += " To be asked no more, allow " + hostName(p.Use) + " in /permissions."
	}
	return host.AllowOrAsk(p)
}
