package claude

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/plugin"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/platform/paths"
	"github.com/skillgate/skillgate/internal/platform/stamp"
)

func addPlugins(c *config.Config) { enabledPlugins(c.Dir).AddTo(c) }

func pluginsFolder() string {
	return cmp.Or(os.Getenv("CLAUDE_CODE_PLUGIN_CACHE_DIR"), filepath.Join(folder(), "plugins"))
}

// An installation is one copy of a plugin. Older copies linger in the cache, so only its path says which is in use.
type installation struct {
	InstallPath, ProjectPath string
	// EntryDeclarations are what its marketplace said of it. Only later releases record them.
	EntryDeclarations struct {
		plugin.Entry
		RelativeSource json.RawMessage
	}
}

// enabledPlugins returns the plugins that Claude Code loads in dir.
func enabledPlugins(dir string) *host.Plugins {
	found := &host.Plugins{}
	var installed struct{ Plugins map[string]json.RawMessage }
	if !found.ReadJSON(filepath.Join(pluginsFolder(), "installed_plugins.json"), &installed) || len(installed.Plugins) == 0 {
		return found
	}
	settings := readRules(dir)
	found.Stamps = append(found.Stamps, settings.listStamps...)
	marketplaces := map[string]plugin.Marketplace{}
	for _, id := range slices.Sorted(maps.Keys(installed.Plugins)) {
		if !settings.layers.Get("enabledPlugins", id).True() {
			continue
		}
		used := copyInUse(installed.Plugins[id], dir)
		if p := found.Add(id, used.InstallPath); p != nil {
			declared := used.EntryDeclarations
			declared.Source = declared.RelativeSource
			p.ListedAs(declared.Entry)
			addListing(found, p, id, marketplaces)
		}
	}
	return found
}

// copyInUse chooses among a plugin's copies: this project's, then the user's, then any.
func copyInUse(record json.RawMessage, dir string) installation {
	var copies []installation
	if json.Unmarshal(record, &copies) != nil || len(copies) == 0 {
		// The first version of the file has one copy in place of the list.
		copies = make([]installation, 1)
		_ = json.Unmarshal(record, &copies[0]) // a missing path is reported when it is read
	}
	rank := func(i installation) int {
		switch {
		case i.ProjectPath == "":
			return 1
		case paths.Inside(i.ProjectPath, "", dir):
			return 1 + len(i.ProjectPath)
		}
		return 0
	}
	return slices.MaxFunc(copies, func(a, b installation) int { return rank(a) - rank(b) })
}

// addListing completes a plugin from its marketplace. That file can be large,
// so it is read only for a plugin that has no manifest or shares its folder.
func addListing(found *host.Plugins, p *plugin.Plugin, id string, marketplaces map[string]plugin.Marketplace) {
	name, marketplaceName, _ := strings.Cut(id, "@")
	dir := p.Dir
	if p.Manifest == "" {
		p.Name = name
	}
	if _, err := os.Stat(filepath.Join(dir, plugin.MarketplaceFile)); err != nil {
		if p.Manifest != "" || !p.HasFolders() {
			return
		}
		dir = filepath.Join(pluginsFolder(), "marketplaces", marketplaceName)
	}
	marketplace, read := marketplaces[dir]
	if !read {
		file := filepath.Join(dir, plugin.MarketplaceFile)
		found.Stamps = append(found.Stamps, stamp.Take(file))
		var err error
		marketplace, err = plugin.ReadMarketplace(dir)
		found.Report(file, err)
		marketplaces[dir] = marketplace
	}
	if entry, listed := marketplace.Find(name); listed {
		name := p.Name // the manifest's, which is the one that Claude Code puts before a skill's
		p.ListedAs(entry)
		p.Name = name
	}
}
