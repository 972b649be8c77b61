// Package crush describes Crush.
package crush

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/config"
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
			UserSkills: []string{
				filepath.Join(config.UserConfigDir(), "agents", "skills"),
				filepath.Join(config.UserConfigDir(), "crush", "skills"),
			},
			ProjectSkills: []string{".crush/skills", ".cursor/skills"},
		},
		Protocol: host.Protocol{
			Client:     "crush",
			ToolPrefix: "mcp_" + host.ServerName + "_",
			AsksByName: true,
			// A tool that needs approval must be listed under its own name, which takes a session.
			NeedsSession: true,
		},
		Setup: installer{},
	}
}

func folder() string {
	return cmp.Or(os.Getenv("CRUSH_GLOBAL_CONFIG"), filepath.Join(config.UserConfigDir(), "crush"))
}
