// Package crush describes Crush.
package crush

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// installer has the methods with which setup edits this host's files.
type installer struct{}

// Host returns the description of Crush.
func Host() host.Host {
	return host.Host{
		Name:   "crush",
		Title:  "Crush",
		Folder: folder(),
		Skills: host.Skills{
			UserSkills:    userSkills(),
			ProjectSkills: []string{".crush/skills", ".cursor/skills"},
			ListsSkill:    listsSkill,
		},
		Protocol: host.Protocol{
			Client:          "crush",
			ToolPrefix:      toolPrefix,
			AsksByName:      true,
			MaySkipQuestion: maySkipQuestion,
			NameLimit:       host.ProviderNameLimit - len(toolPrefix),
			// A tool that needs approval must be listed under its own name, which takes a session.
			NeedsSession: true,
		},
		Hooks: host.Hooks{
			ToolEvent:  "PreToolUse",
			Settle:     settle,
			WriteReply: writeReply,
		},
		Rules:   func(dir string) host.Rules { return cache.Get(dir, read) },
		Servers: follow,
		Setup:   installer{},
	}
}

func folder() string {
	return cmp.Or(os.Getenv("CRUSH_GLOBAL_CONFIG"), filepath.Join(config.UserConfigDir(), "crush"))
}

func userSkills() []string {
	if chosen := os.Getenv("CRUSH_SKILLS_DIR"); chosen != "" {
		return []string{chosen}
	}
	return []string{filepath.Join(config.UserConfigDir(), "agents", "skills"), filepath.Join(config.UserConfigDir(), "crush", "skills")}
}

func listsSkill(dir string, e catalog.Entry) bool {
	if cache.Get(dir, read).Rules.disabledSkills[e.Name] != nil {
		return false
	}
	folders := append(userSkills(), host.InProject(dir, ".agents/skills", ".crush/skills", ".claude/skills", ".cursor/skills")...)
	if os.Getenv("CRUSH_SKILLS_DIR") == "" {
		folders = append(folders, filepath.Join(config.Home(), ".agents", "skills"), filepath.Join(config.Home(), ".claude", "skills"))
	}
	return host.ReachesSkill(folders, e.Skill)
}

func writeReply(_ host.Event, r host.Reply) host.Object {
	if r.Verdict == "" {
		return host.Object{}
	}
	return host.Object{"decision": r.Verdict, "reason": r.Reason}
}
