package host

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/plugin"
	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/stamp"
	"github.com/skillgate/skillgate/skill"
)

// A Plugin is one that a host has installed and enabled.
type Plugin struct {
	*plugin.Plugin
	ID string // as the host knows it, such as name@marketplace
}

// Plugins are those of one host in one folder, and what was read to find them.
type Plugins struct {
	Enabled  []Plugin
	Stamps   []stamp.Stamp
	Problems []skill.Problem
}

// ReadJSON reads one of the host's files, and reports whether it is there and could be read.
func (p *Plugins) ReadJSON(path string, v any) bool {
	p.Stamps = append(p.Stamps, stamp.Take(path))
	err := skillfile.ReadJSON(path, v)
	p.Report(path, err)
	return err == nil
}

// Report records that a file could not be read, unless it is only missing.
func (p *Plugins) Report(path string, err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		p.Problems = append(p.Problems, skill.Problem{
			Path: path, Severity: skill.Warning,
			Message: "plugins may be missing, as this cannot be read: " + err.Error(), Remedy: "correct the file",
		})
	}
}

// Add reads the plugin in dir and returns it, or nil if it cannot be read.
func (p *Plugins) Add(id, dir string) *plugin.Plugin {
	read, err := plugin.Read(dir)
	p.Stamps = append(p.Stamps, read.Stamps...)
	if err != nil {
		p.Problems = append(p.Problems, skill.Problem{
			Path: dir, Severity: skill.Warning,
			Message: "plugin " + id + " cannot be read: " + err.Error(), Remedy: "install it again, or disable it",
		})
		return nil
	}
	p.Enabled = append(p.Enabled, Plugin{read, id})
	return read
}

// AddTo puts the plugins' skills in a configuration, after the user's own.
func (p *Plugins) AddTo(c *config.Config) {
	c.Stamps = append(c.Stamps, p.Stamps...)
	c.Problems = append(c.Problems, p.Problems...)
	for _, enabled := range p.Enabled {
		for _, folder := range enabled.SkillFolders() {
			c.SkillRoots = append(c.SkillRoots, config.Root{Path: folder, Source: config.User, Plugin: enabled.Name, PluginRoot: enabled.Dir})
		}
	}
}

// Stamps are of the files that the rules were read from.
func (r *Reading[T]) Stamps() []stamp.Stamp { return r.reader.Stamps() }

// PluginIDs returns, sorted, the keys that a table has in any of the layers.
func PluginIDs(layers Layers, table string) []string {
	var ids []string
	for _, f := range layers {
		for _, member := range wire.ParseObject(f.Get(table)) {
			ids = append(ids, member.Key)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
