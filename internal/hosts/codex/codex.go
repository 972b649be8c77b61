// Package codex describes OpenAI's Codex.
package codex

import (
	"path/filepath"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/skill"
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
			ListsSkill:    listsSkill,
			ExpandsSkill:  expandsSkill,
		},
		Protocol: host.Protocol{
			Client:       "codex",
			ToolPrefix:   toolPrefix,
			Elicits:      true,
			DefersTools:  true,
			IdentifyCall: identifyCall,
			CallIDKey:    "callId",
			ModeOfCall:   modeOfCall,
		},
		Hooks: host.Hooks{
			PromptEvent:       "UserPromptSubmit",
			ToolEvent:         "PreToolUse",
			EndEvents:         []string{"Stop"},
			ContextLimit:      10_000, // 2,500 tokens, which it reckons at four bytes each
			ReadsThroughShell: true,
			RelayTags:         []string{"<subagent_notification"},
		},
		Rules:   func(dir string) host.Rules { return cache.Get(dir, read) },
		Plugins: addPlugins,
		Servers: follow,
		Setup:   installer{},
	}
}

// turnKey is where a call's _meta describes its turn.
const turnKey = "x-codex-turn-metadata"

func identifyCall(meta wire.Object) (conversation, turn string) {
	ids := wire.ParseObject(meta.Get(turnKey))
	return host.Text(ids, "thread_id", "session_id"), host.Text(ids, "turn_id")
}

// skillFolders returns the folders that Codex searches, at any depth, when it works in dir.
func skillFolders(dir string) []string {
	folders := host.InProject(dir, ".agents/skills", ".codex/skills")
	return append(folders, filepath.Join(folder(), "skills"), filepath.Join(config.Home(), ".agents", "skills"))
}

func hasSkill(dir string, s *skill.Skill) bool {
	return host.IsPluginsIn(folder(), s) || host.ReachesSkill(skillFolders(dir), s)
}

func listsSkill(dir string, e catalog.Entry) bool {
	hidden := cache.Get(dir, read).Rules.layers.Get("skills", "include_instructions").False()
	return !hidden && hasSkill(dir, e.Skill)
}

func expandsSkill(dir string, invoked gateway.Invocation) bool {
	return !invoked.Slash && hasSkill(dir, invoked.Skill)
}
