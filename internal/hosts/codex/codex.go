// Package codex describes OpenAI's Codex.
package codex

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// installer has the methods with which setup edits this host's files.
type installer struct{}

// Host returns the description of Codex.
func Host() host.Host {
	return host.Host{
		Name:   "codex",
		Title:  "Codex",
		Folder: folder(),
		Skills: host.Skills{
			UserSkills:    []string{filepath.Join(folder(), "skills")},
			ProjectSkills: []string{".codex/skills"},
			ExpandsSkill:  expandsSkill,
		},
		Protocol: host.Protocol{
			Client:       "codex",
			ToolPrefix:   "mcp__" + host.ServerName + "__",
			Elicits:      true,
			DefersTools:  true,
			IdentifyCall: identifyCall,
		},
		Hooks: host.Hooks{
			PromptEvent:       "UserPromptSubmit",
			ToolEvent:         "PreToolUse",
			EndEvents:         []string{"Stop"},
			ContextLimit:      10_000, // 2,500 tokens, which it reckons at four bytes each
			ReadsThroughShell: true,
		},
		Setup: installer{},
	}
}

func folder() string {
	return cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(config.Home(), ".codex"))
}

func identifyCall(meta wire.Object) (conversation, turn string) {
	ids := wire.ParseObject(meta.Get("x-codex-turn-metadata"))
	return host.Text(ids, "thread_id", "session_id"), host.Text(ids, "turn_id")
}

// skillFolders returns the folders that Codex searches, at any depth, when it works in dir.
func skillFolders(dir string) []string {
	folders := host.InProject(dir, ".agents/skills", ".codex/skills")
	return append(folders, filepath.Join(folder(), "skills"), filepath.Join(config.Home(), ".agents", "skills"))
}

func expandsSkill(dir string, invoked gateway.Invocation) bool {
	return !invoked.Slash && host.ReachesSkill(skillFolders(dir), invoked.Skill)
}
