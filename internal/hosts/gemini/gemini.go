// Package gemini describes Gemini CLI.
package gemini

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/policy"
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
		},
		Protocol: host.Protocol{
			Client:        "gemini",
			ToolPrefix:    "mcp_" + host.ServerName + "_",
			AsksByName:    true,
			Relists:       true,
			AddedArgument: "wait_for_previous",
		},
		Hooks: host.Hooks{
			PromptEvent:    "BeforeAgent",
			ToolEvent:      "BeforeTool",
			EndEvents:      []string{"AfterAgent"},
			ContextLimit:   host.DefaultContextLimit,
			EscapesContext: true,
			WriteReply:     writeReply,
		},
		Setup: installer{},
	}
}

func home() string { return cmp.Or(os.Getenv("GEMINI_CLI_HOME"), config.Home()) }

func folder() string { return filepath.Join(home(), ".gemini") }

func writeReply(e host.Event, r host.Reply) host.Object {
	if r.Verdict == policy.Deny {
		return host.Object{"decision": "deny", "reason": r.Reason}
	}
	return host.CommonReply(e, r)
}
