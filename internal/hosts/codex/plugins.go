package codex

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/platform/stamp"
	"github.com/skillgate/skillgate/internal/platform/store"
)

func addPlugins(c *config.Config) { enabledPlugins().AddTo(c) }

// enabledPlugins returns the plugins that the user's configuration enables.
func enabledPlugins() *host.Plugins {
	cache := filepath.Join(folder(), "plugins", "cache")
	found := &host.Plugins{Stamps: []stamp.Stamp{stamp.Take(cache)}}
	if _, err := os.Stat(cache); err != nil {
		return found
	}
	var settings struct {
		Features struct{ Plugins *bool }
		Plugins  map[string]struct{ Enabled *bool }
	}
	file := filepath.Join(folder(), "config.toml")
	found.Stamps = append(found.Stamps, stamp.Take(file))
	data, err := store.ReadFile(file, 8<<20)
	if err == nil {
		err = toml.Unmarshal(plain.Decode(data), &settings)
	}
	found.Report(file, err)
	switchedOff := func(setting *bool) bool { return setting != nil && !*setting }
	if switchedOff(settings.Features.Plugins) {
		return found
	}

	for _, id := range slices.Sorted(maps.Keys(settings.Plugins)) {
		if switchedOff(settings.Plugins[id].Enabled) {
			continue
		}
		name, marketplace, _ := strings.Cut(id, "@")
		versions := filepath.Join(cache, marketplace, name)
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
