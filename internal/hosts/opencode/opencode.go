// Package opencode describes OpenCode.
package opencode

import (
	"path/filepath"

	"github.com/skillgate/skillgate/internal/config"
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
		},
		Protocol: host.Protocol{
			Client:     "opencode",
			ToolPrefix: host.ServerName + "_",
			Relists:    true,
		},
		// It has no command hooks. Our plugin sends these events.
		Hooks: host.Hooks{
			PromptEvent:   "chat.message",
			ToolEvent:     "tool.execute.before",
			EndEvents:     []string{"session.idle"},
			ContextLimit:  host.DefaultContextLimit,
			AddsArguments: true,
			WriteReply:    writeReply,
		},
		Setup: installer{},
	}
}

func folder() string { return filepath.Join(config.UserConfigDir(), "opencode") }

func writeReply(_ host.Event, r host.Reply) host.Object {
	switch {
	case r.Verdict == policy.Deny:
		return host.Object{"deny": r.Reason}
	case r.Added != nil:
		return host.Object{"arguments": r.Added}
	case r.Context != "":
		return host.Object{"context": r.Context}
	}
	return host.Object{}
}
