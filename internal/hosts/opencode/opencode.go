// Package opencode describes OpenCode.
package opencode

import (
	"path/filepath"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// installer has the methods with which setup edits this host's files.
type installer struct{}

// Host returns the description of OpenCode.
func Host() host.Host {
	inHome := filepath.Join(config.Home(), ".opencode")
	return host.Host{
		Name:   "opencode",
		Title:  "OpenCode",
		Folder: folder(),
		Skills: host.Skills{
			UserSkills: []string{
				filepath.Join(folder(), "skills"), filepath.Join(folder(), "skill"),
				filepath.Join(inHome, "skills"), filepath.Join(inHome, "skill"),
			},
			ProjectSkills: []string{".opencode/skills", ".opencode/skill"},
			ListsSkill:    listsSkill,
		},
		Protocol: host.Protocol{
			Client:          "opencode",
			ToolPrefix:      toolPrefix,
			MaySkipQuestion: maySkipQuestion,
			NameLimit:       host.ProviderNameLimit - len(toolPrefix),
			Relists:         true,
		},
		// It has no command hooks. Our plugin sends these events.
		Hooks: host.Hooks{
			PromptEvent:  "chat.message",
			ToolEvent:    "tool.execute.before",
			EndEvents:    []string{"session.idle"},
			ContextLimit: host.DefaultContextLimit,
			Settle:       settle,
			WriteReply:   writeReply,
		},
		Rules:   func(dir string) host.Rules { return cache.Get(dir, read) },
		Servers: follow,
		Setup:   installer{},
	}
}

func listsSkill(dir string, e catalog.Entry) bool {
	if cache.Get(dir, read).Rules.hidesSkills {
		return false
	}
	inEach := []string{".opencode/skills", ".opencode/skill", ".agents/skills", ".claude/skills"}
	folders := append(host.InProject(dir, inEach...), filepath.Join(folder(), "skills"), filepath.Join(folder(), "skill"))
	for _, name := range inEach {
		folders = append(folders, filepath.Join(config.Home(), name))
	}
	return host.ReachesSkill(folders, e.Skill)
}

func writeReply(_ host.Event, r host.Reply) host.Object {
	switch {
	case r.Verdict == policy.Deny:
		return host.Object{"deny": r.Reason}
	case r.Context != "":
		return host.Object{"context": r.Context}
	}
	return host.Object{}
}
