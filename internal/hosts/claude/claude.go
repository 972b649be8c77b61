// Package claude describes Claude Code.
package claude

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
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
			ExpandsSkill:        expandsSkill,
		},
		Protocol: host.Protocol{
			Client:      "claude-code",
			ToolPrefix:  "mcp__" + host.ServerName + "__",
			Elicits:     true,
			DefersTools: true,
			AlwaysLoad:  json.RawMessage(`{"anthropic/alwaysLoad":true}`),
			Relists:     true,
			GuideLimit:  2048,
		},
		Hooks: host.Hooks{
			PromptEvent:  "UserPromptSubmit",
			ToolEvent:    "PreToolUse",
			EndEvents:    []string{"Stop", "StopFailure"},
			ContextLimit: 10_000,
			LendsHooks:   true,
			ReadEvent:    readEvent,
		},
		Setup: installer{},
	}
}

func folder() string {
	return cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(config.Home(), ".claude"))
}

func readEvent(_ wire.Object, e *host.Event) {
	// The working folder follows the shell, while servers stay where they were started.
	e.Project = os.Getenv("CLAUDE_PROJECT_DIR")
}

func expandsSkill(dir string, invoked gateway.Invocation) bool {
	folders := append(host.InProject(dir, ".claude/skills"), filepath.Join(folder(), "skills"))
	return invoked.Slash && host.HasSkill(folders, invoked.Skill.Alias)
}
