package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// MarketplaceFile is the usual place of a marketplace's list.
const MarketplaceFile = ".claude-plugin/marketplace.json"

// A Marketplace is a list of plugins.
type Marketplace struct {
	Plugins  []Entry
	Renames  map[string]string
	Metadata struct{ PluginRoot string }
}

// An Entry is one plugin in a marketplace.
type Entry struct {
	definition
	Source json.RawMessage

	pluginRoot string
}

// A Location is where a listed plugin is.
type Location struct {
	URL  string // of a git repository; empty for the marketplace's own
	Ref  string
	Path string // with slashes; empty for the top
}

// ReadMarketplace reads the marketplace in dir. It is empty if dir is not one.
func ReadMarketplace(dir string) (Marketplace, error) {
	for _, name := range []string{MarketplaceFile, ".agents/plugins/marketplace.json", ".github/plugin/marketplace.json"} {
		var m Marketplace
		err := skillfile.ReadJSON(filepath.Join(dir, name), &m)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		for i := range m.Plugins {
			m.Plugins[i].pluginRoot = m.Metadata.PluginRoot
		}
		return m, err
	}
	return Marketplace{}, nil
}

// Find returns the plugin that has a name, or once had it.
func (m Marketplace) Find(name string) (Entry, bool) {
	for range 1 + len(m.Renames) {
		i := slices.IndexFunc(m.Plugins, func(e Entry) bool { return name != "" && strings.EqualFold(e.Name, name) })
		if i >= 0 {
			return m.Plugins[i], true
		}
		name = m.Renames[name]
	}
	return Entry{}, false
}

// Names returns the name of every plugin.
func (m Marketplace) Names() []string {
	names := make([]string, len(m.Plugins))
	for i, e := range m.Plugins {
		names[i] = e.Name
	}
	return names
}

// Location returns where the plugin is, if that is a folder or a git repository.
func (e Entry) Location() (Location, error) {
	if name := wire.Text(e.Source); name != "" {
		if !strings.Contains(name, "/") && !strings.HasPrefix(name, ".") {
			name = path.Join(e.pluginRoot, name)
		}
		return located("", "", name)
	}
	var s struct{ Source, Repo, URL, Path, Ref, SHA string }
	if err := json.Unmarshal(e.Source, &s); err != nil || s.Source == "" {
		return Location{}, errors.New(`the marketplace gives it no "source" that can be read`)
	}
	url := cmp.Or(s.Repo, s.URL)
	switch {
	case s.Source == "local":
		return located("", "", s.Path)
	case url == "" || !slices.Contains([]string{"github", "url", "git", "git-subdir"}, s.Source):
		return Location{}, fmt.Errorf("its source is of the kind %q, and only folders and git repositories can be installed", s.Source)
	case strings.HasPrefix(url, "."):
		return located("", "", path.Join(url, s.Path))
	case strings.Count(url, "/") == 1 && !strings.Contains(url, ":"):
		url = "https://github.com/" + strings.TrimSuffix(url, ".git") + ".git"
	}
	return located(url, cmp.Or(s.SHA, s.Ref), s.Path)
}

func located(url, ref, folder string) (Location, error) {
	folder = path.Clean(strings.ReplaceAll(folder, `\`, "/"))
	if !filepath.IsLocal(folder) {
		return Location{}, fmt.Errorf("its path %q leads out of the repository", folder)
	}
	if folder == "." {
		folder = ""
	}
	return Location{url, ref, folder}, nil
}

func (e Entry) sharesRoot() bool {
	if e.Source == nil {
		return false
	}
	at, err := e.Location()
	return err == nil && at == Location{}
}
