// Package zed describes the agent of the editor Zed.
package zed

import (
	"os"
	"path/filepath"
	"runtime"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// installer has the methods with which setup edits this host's files.
type installer struct{}

// Host returns the description of Zed. It has no hooks.
func Host() host.Host {
	return host.Host{
		Name:   "zed",
		Title:  "Zed",
		Folder: folder(),
		Skills: host.Skills{ListsSkill: listsSkill},
		Protocol: host.Protocol{
			Client:     "zed",
			AsksByName: true,
			Relists:    true,
			DropsGuide: true,
			// A tool that needs approval must be listed under its own name, which takes a session.
			NeedsSession: true,
		},
		Rules:   func(dir string) host.Rules { return cache.Get(dir, read) },
		Servers: follow,
		Setup:   installer{},
	}
}

func folder() string {
	switch runtime.GOOS {
	case "windows":
		return filepath.Join(os.Getenv("APPDATA"), "Zed")
	case "darwin":
		return filepath.Join(config.Home(), ".config", "zed")
	}
	return filepath.Join(config.UserConfigDir(), "zed")
}

// skillFolders returns those whose direct subfolders Zed takes for skills.
func skillFolders(dir string) []string {
	return []string{filepath.Join(dir, ".agents", "skills"), filepath.Join(config.Home(), ".agents", "skills")}
}

func listsSkill(dir string, e catalog.Entry) bool {
	return e.Skill.Dir != "" && host.HasSkill(skillFolders(dir), e.Skill.Alias)
}
