// Package plugin reads plugins, which bundle skills with shared files and MCP
// servers, and the marketplaces that list them.
//
// It knows two formats. In Agent Plugins 1.0, a folder has plugin.json, skills/
// and mcp.json. In the other, .claude-plugin/plugin.json is optional and may
// name more skills and servers, and the servers' own file is .mcp.json.
package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/internal/platform/paths"
	"github.com/skillgate/skillgate/internal/platform/stamp"
)

// Manifest is the usual place of a plugin's manifest.
const Manifest = ".claude-plugin/plugin.json"

const portableManifest = "plugin.json"

// A Plugin is a plugin's folder, as it was read.
type Plugin struct {
	Name        string
	Version     string
	Description string
	Dir         string
	Manifest    string // the file; empty if there is none
	// Stamps are of the files that decide its name and the folders of its skills.
	Stamps []stamp.Stamp

	names    []string // of what is in Dir
	manifest definition
	entry    Entry
}

// Read reads the plugin in dir. Any folder will do, since the manifest is
// optional. Even with an error, the result has its stamps.
func Read(dir string) (*Plugin, error) {
	p, err := open(dir)
	if err != nil {
		return p, err
	}
	for _, name := range p.manifestNames() {
		if err := p.readManifest(name); !errors.Is(err, fs.ErrNotExist) {
			return p, err
		}
	}
	return p, nil
}

// ReadWith is like [Read], for a host whose plugins must have a manifest of a name of its own.
func ReadWith(dir, manifest string) (*Plugin, error) {
	p, err := open(dir)
	if err != nil {
		return p, err
	}
	return p, p.readManifest(manifest)
}

func open(dir string) (*Plugin, error) {
	p := &Plugin{Name: filepath.Base(dir), Dir: dir, Stamps: []stamp.Stamp{stamp.Take(dir)}}
	children, err := os.ReadDir(dir)
	for _, child := range children {
		p.names = append(p.names, child.Name())
	}
	return p, err
}

func (p *Plugin) readManifest(name string) error {
	path := filepath.Join(p.Dir, name)
	p.Stamps = append(p.Stamps, stamp.Take(path))
	var d definition
	if err := p.readJSON(name, &d); err != nil {
		return err
	}
	if name == portableManifest && !p.isPortable(d) {
		return fs.ErrNotExist
	}
	if err := checkSchema(path, d.Schema); err != nil {
		return err
	}
	p.Manifest = path
	p.manifest = d
	p.describe(d)
	return nil
}

// manifestNames returns where the folder may have a manifest, the best first.
// Several hosts copy the usual one to a folder named after themselves.
func (p *Plugin) manifestNames() []string {
	var names []string
	if p.has(filepath.Dir(Manifest)) {
		names = append(names, Manifest)
	}
	if p.has(portableManifest) {
		names = append(names, portableManifest)
	}
	for _, name := range p.names {
		if strings.HasPrefix(name, ".") && strings.HasSuffix(name, "-plugin") && name != filepath.Dir(Manifest) {
			names = append(names, name+"/plugin.json")
		}
	}
	if p.has(".github") {
		names = append(names, ".github/plugin/plugin.json")
	}
	return names
}

// isPortable tells an agent's plugin.json from the many other files of that name.
func (p *Plugin) isPortable(d definition) bool {
	return strings.HasPrefix(d.Schema, portableSchemas) || d.Schema == "" && d.Name != "" && p.has("skills")
}

func (p *Plugin) describe(d definition) {
	p.Name = cmp.Or(plain.OneLine(d.Name), p.Name)
	p.Version = cmp.Or(string(d.Version), p.Version)
	p.Description = cmp.Or(string(d.Description), p.Description)
}

// ListedAs adds what a marketplace says of the plugin, which may be all that defines it.
func (p *Plugin) ListedAs(e Entry) {
	p.entry = e
	p.describe(e.definition)
}

// HasFolders reports whether the plugin has anything that could hold a skill.
func (p *Plugin) HasFolders() bool {
	return slices.ContainsFunc(p.names, func(name string) bool {
		return filepath.Ext(name) == "" && name != "LICENSE" || name == skillfile.Name
	})
}

// SkillFolders returns the folders to search for the plugin's skills. None lies in another.
func (p *Plugin) SkillFolders() []string {
	named := p.folders(p.entry.Skills)
	// Plugins that share their marketplace's folder have only the skills that they list.
	if p.entry.sharesRoot() && len(named) > 0 {
		return outermost(named)
	}
	named = append(named, p.folders(p.manifest.Skills)...)
	if p.has("skills") {
		named = append(named, filepath.Join(p.Dir, "skills"))
	}
	if len(named) == 0 && p.has(skillfile.Name) {
		return []string{p.Dir}
	}
	return outermost(named)
}

// folders resolves paths from a manifest, and drops those that lead out of the plugin or nowhere.
func (p *Plugin) folders(names []string) []string {
	var found []string
	for _, name := range names {
		path, inside := p.path(name)
		if skillfile.InFolder(path) {
			path = filepath.Dir(path)
		}
		if _, err := os.Stat(path); inside && err == nil {
			found = append(found, path)
		}
	}
	return found
}

// Missing returns the skills that the plugin lists and does not have.
func (p *Plugin) Missing() []string {
	return slices.DeleteFunc(slices.Concat(p.manifest.Skills, p.entry.Skills), func(name string) bool {
		return len(p.folders([]string{name})) > 0
	})
}

func outermost(folders []string) []string {
	slices.Sort(folders)
	var kept []string
	for _, folder := range folders {
		if !UnderAny(kept, folder) {
			kept = append(kept, folder)
		}
	}
	return kept
}

// UnderAny reports whether path is one of the folders or is spelt to lie below one.
func UnderAny(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		_, under := paths.Under(folder, path)
		return under
	})
}

// HostParts names what the plugin has that only a host can act on, such as "hooks".
func (p *Plugin) HostParts() []string {
	m, e := p.manifest, p.entry
	var found []string
	for _, part := range []struct {
		name, place string
		declared    bool
	}{
		{"hooks", "hooks", isSet(m.Hooks, e.Hooks) || p.has("hooks.json")},
		{"agents", "agents", isSet(m.Agents, e.Agents)},
		{"commands", "commands", isSet(m.Commands, e.Commands)},
		{"workflows", "workflows", isSet(m.Workflows, e.Workflows)},
		{"language servers", ".lsp.json", isSet(m.LSPServers, e.LSPServers)},
		{"output styles", "output-styles", isSet(m.OutputStyles, e.OutputStyles)},
		{"monitors", "monitors", false},
		{"themes", "themes", false},
		{"apps", ".app.json", false},
		{"settings", "settings.json", false},
		{"bin/ on the PATH", "bin", false},
		{"other plugins that it needs", "", isSet(m.Dependencies, e.Dependencies)},
		{"extensions for single hosts", "", isSet(m.Extensions)},
	} {
		if part.declared || p.has(part.place) {
			found = append(found, part.name)
		}
	}
	return found
}

// DataDir returns where the plugin in dir keeps what must outlive an update.
// For one in a host's cache/<marketplace>/<plugin>/<version>, that is the host's own place.
func DataDir(dir string) string {
	versions := filepath.Dir(dir)
	marketplace := filepath.Dir(versions)
	if cache := filepath.Dir(marketplace); filepath.Base(cache) == "cache" {
		return filepath.Join(filepath.Dir(cache), "data", filepath.Base(versions)+"-"+filepath.Base(marketplace))
	}
	return filepath.Join(filepath.Dir(dir)+".data", filepath.Base(dir))
}

func (p *Plugin) has(name string) bool { return slices.Contains(p.names, name) }

// path resolves a name from a manifest, and reports whether it is spelt to stay in the plugin.
func (p *Plugin) path(name string) (string, bool) {
	name = strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "${CLAUDE_PLUGIN_ROOT}/")
	return filepath.Join(p.Dir, name), filepath.IsLocal(name)
}

func (p *Plugin) readJSON(name string, v any) error {
	path, inside := p.path(name)
	if !inside {
		return fmt.Errorf("%s lies outside the plugin", name)
	}
	return skillfile.ReadJSON(path, v)
}
