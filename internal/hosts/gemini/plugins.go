package gemini

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/plugin"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/platform/stamp"
)

// extensionManifest has a plugin's fields: name, version and mcpServers.
const extensionManifest = "gemini-extension.json"

func addPlugins(c *config.Config) { enabledPlugins(c.Dir).AddTo(c) }

// enabledPlugins returns the extensions that Gemini CLI loads in dir.
func enabledPlugins(dir string) *host.Plugins {
	extensions := filepath.Join(folder(), "extensions")
	found := &host.Plugins{Stamps: []stamp.Stamp{stamp.Take(extensions)}}
	entries, _ := os.ReadDir(extensions) // most users have none
	if len(entries) == 0 {
		return found
	}
	var enablement map[string]struct{ Overrides []string }
	found.ReadJSON(filepath.Join(extensions, "extension-enablement.json"), &enablement)

	for _, entry := range entries {
		if entry.Type().IsRegular() {
			continue
		}
		root := filepath.Join(extensions, entry.Name())
		var installed struct{ Type, Source string }
		if found.ReadJSON(filepath.Join(root, ".gemini-extension-install.json"), &installed) && installed.Type == "link" {
			root = installed.Source
		}
		p, err := plugin.ReadWith(root, extensionManifest)
		found.Stamps = append(found.Stamps, p.Stamps...)
		found.Report(root, err)
		if err == nil && isEnabled(enablement[p.Name].Overrides, dir) {
			found.Enabled = append(found.Enabled, host.Plugin{Plugin: p, ID: p.Name})
		}
	}
	return found
}

// isEnabled applies an extension's overrides, of which the last that matches
// decides. Each is a folder, with ! before it to disable and * after it for those below.
func isEnabled(overrides []string, dir string) bool {
	dir = strings.TrimSuffix("/"+strings.TrimPrefix(filepath.ToSlash(dir), "/"), "/") + "/"
	enabled := true
	for _, override := range overrides {
		folder, disables := strings.CutPrefix(override, "!")
		folder, below := strings.CutSuffix(folder, "*")
		if dir == folder || below && strings.HasPrefix(dir, folder) {
			enabled = !disables
		}
	}
	return enabled
}
