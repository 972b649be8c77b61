// Package claudedesktop describes the chat of the Claude Desktop app.
package claudedesktop

import (
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/hosts/host"
)

const title = "Claude Desktop"

// installer has the methods with which setup edits this host's files.
type installer struct{}

// Host returns the description of Claude Desktop. It has no hooks, and keeps its
// skills and its answers about tools in the user's account, where no file has them.
func Host() host.Host {
	return host.Host{
		Name:     "claude-desktop",
		Title:    title,
		Folder:   folder(),
		Protocol: host.Protocol{Client: "claude-ai", DropsGuide: true},
		Setup:    installer{},
	}
}

// folder prefers the private copy that Windows gives the app if it is installed as a package.
func folder() string {
	if local := os.Getenv("LOCALAPPDATA"); local != "" {
		packaged := filepath.Join(local, "Packages", "Claude_pzs8sxrjxfjjc", "LocalCache", "Roaming", "Claude")
		if _, err := os.Stat(packaged); err == nil {
			return packaged
		}
	}
	dir, _ := os.UserConfigDir() // fails only without a home
	return filepath.Join(dir, "Claude")
}
