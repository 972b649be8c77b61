package codex

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/platform/stamp"
)

func addPlugins(c *config.Config) { pluginsIn(c.Dir).AddTo(c) }

// pluginsIn returns the plugins that Codex loads in dir.
func pluginsIn(dir string) *host.Plugins {
	copies := filepath.Join(folder(), "plugins", "cache")
	found := &host.Plugins{Stamps: []stamp.Stamp{stamp.Take(copies)}}
	if _, err := os.Stat(copies); err != nil {
		return found
	}
	settings := cache.Get(dir, read)
	found.Stamps = append(found.Stamps, settings.Stamps()...)
	layers := settings.Rules.layers
	if layers.Get("features", "plugins").False() {
		return found
	}

	for _, id := range host.PluginIDs(layers, "plugins") {
		if layers.Get("plugins", id, "enabled").False() {
			continue
		}
		name, marketplace, _ := strings.Cut(id, "@")
		versions := filepath.Join(copies, marketplace, name)
		found.Stamps = append(found.Stamps, stamp.Take(versions))
		version := activeVersion(versions)
		if version == "" {
			continue
		}
		if p := found.Add(id, filepath.Join(versions, version)); p != nil && p.Manifest == "" {
			p.Name = name
		}
	}
	return found
}

// activeVersion returns the folder that Codex uses: "local", or else the highest version.
func activeVersion(dir string) (active string) {
	entries, _ := os.ReadDir(dir) // without one, the plugin is not installed
	for _, entry := range entries {
		switch name := entry.Name(); {
		case !entry.IsDir():
		case name == "local":
			return name
		case active == "" || compareVersions(name, active) > 0:
			active = name
		}
	}
	return active
}

// compareVersions orders 1.10.0 after 1.9.0, and a release after its candidates.
func compareVersions(a, b string) int {
	numbers := func(version string) (parts []int) {
		release, _, candidate := strings.Cut(version, "-")
		for part := range strings.SplitSeq(release, ".") {
			n, err := strconv.Atoi(part)
			if err != nil {
				return nil
			}
			parts = append(parts, n)
		}
		if candidate {
			return append(parts, 0)
		}
		return append(parts, 1)
	}
	return cmp.Or(slices.Compare(numbers(a), numbers(b)), strings.Compare(a, b))
}
