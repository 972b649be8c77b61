package copilot

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/plugin"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/platform/stamp"
)

func addPlugins(c *config.Config) { enabledPlugins(c.Dir).AddTo(c) }

// enabledPlugins returns the plugins that Copilot CLI loads in dir.
func enabledPlugins(dir string) *host.Plugins {
	found := &host.Plugins{}
	everInstalled := false
	for _, name := range []string{"installed-plugins", "installed-plugins.lock"} {
		path := filepath.Join(folder(), name)
		found.Stamps = append(found.Stamps, stamp.Take(path))
		_, err := os.Stat(path)
		everInstalled = everInstalled || err == nil
	}
	if !everInstalled {
		return found
	}
	reading := cache.Get(dir, read)
	found.Stamps = append(found.Stamps, reading.Stamps()...)
	settings := reading.Rules.settings

	copied := map[string]bool{}
	for _, record := range settings.Get("installedPlugins").Items() {
		name := record.Get("name").Text()
		id := strings.TrimSuffix(name+"@"+record.Get("marketplace").Text(), "@")
		copied[id] = true
		enabled := settings.Get("enabledPlugins", id)
		if enabled == nil {
			enabled = record.Get("enabled")
		}
		if enabled.False() {
			continue
		}
		if p := found.Add(id, record.Get("cache_path").Text()); p != nil && p.Manifest == "" {
			p.Name = name
		}
	}
	for _, id := range host.PluginIDs(settings, "enabledPlugins") {
		if !copied[id] && settings.Get("enabledPlugins", id).True() {
			addInPlace(found, settings, id)
		}
	}
	return found
}

// addInPlace adds a plugin of a marketplace that is a folder of the user's, where it is used without being copied.
func addInPlace(found *host.Plugins, settings host.Layers, id string) {
	name, marketplaceName, _ := strings.Cut(id, "@")
	source, file := settings.Find("extraKnownMarketplaces", marketplaceName, "source")
	// A repository cannot make its own files the user's skills, which may pre-approve tools.
	if source.Get("source").Text() != "directory" || filepath.Dir(file.Path) != folder() {
		return
	}
	dir := source.Get("path").Text()
	marketplace, err := plugin.ReadMarketplace(dir)
	found.Report(dir, err)
	entry, listed := marketplace.Find(name)
	at, err := entry.Location()
	if !listed || err != nil || at.URL != "" {
		return
	}
	if p := found.Add(id, filepath.Join(dir, at.Path)); p != nil {
		p.ListedAs(entry)
	}
}
