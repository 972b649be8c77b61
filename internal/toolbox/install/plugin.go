package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/plugin"
	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// pluginsAt reads what a source says of plugins at its top: that it is one, or lists some. Either may be empty.
func pluginsAt(top origin) (own *plugin.Plugin, listed plugin.Marketplace, err error) {
	if info, err := os.Stat(top.at()); err != nil || !info.IsDir() {
		return &plugin.Plugin{}, listed, nil
	}
	own, err = plugin.Read(top.at())
	if err != nil {
		return own, listed, err
	}
	listed, err = plugin.ReadMarketplace(top.at())
	return own, listed, err
}

// solePlugin names the one plugin that a source stands for, or returns "".
func solePlugin(top origin) (string, error) {
	own, marketplace, err := pluginsAt(top)
	_, listed := marketplace.Find(own.Name)
	switch {
	case err != nil:
		return "", err
	case own.Manifest != "" && (listed || len(marketplace.Plugins) == 0):
		return own.Name, nil
	case len(marketplace.Plugins) == 1:
		return marketplace.Plugins[0].Name, nil
	}
	return "", nil
}

func offersPlugin(top origin, name string) bool {
	own, marketplace, _ := pluginsAt(top) // what cannot be read offers none
	_, listed := marketplace.Find(name)
	return listed || own.Manifest != "" && own.Name == name
}

// isMoreThanASkill reports whether a plugin has servers, or skills in folders of their own.
func isMoreThanASkill(p *plugin.Plugin) bool {
	servers, err := p.Servers()
	folders := p.SkillFolders()
	return len(servers) > 0 || err != nil || len(folders) > 0 && !exists(filepath.Join(p.Dir, skillfile.Name))
}

// pluginNamed finds a plugin that a source lists or is. If it lies in another repository, a commit given wins over the list's.
func (p *Plan) pluginNamed(ctx context.Context, top origin, name, commit string) (origin, error) {
	own, marketplace, err := pluginsAt(top)
	if err != nil {
		return top, top.from.shorten(err)
	}
	entry, isListed := marketplace.Find(name)
	switch {
	case isListed:
	case len(marketplace.Plugins) == 0 && own.Manifest != "", own.Dir != "" && strings.EqualFold(own.Name, name):
		top.plugin = own
		return top, nil
	default:
		return top, fmt.Errorf("%s has no plugin %q; it lists %s", top.Source, name, cmp.Or(plain.Few(marketplace.Names(), 500), "none"))
	}

	o, err := p.openEntry(ctx, top, entry, commit)
	if err != nil {
		return o, fmt.Errorf("plugin %s: %w", name, err)
	}
	return o, nil
}

func (p *Plan) openEntry(ctx context.Context, top origin, entry plugin.Entry, commit string) (origin, error) {
	at, err := entry.Location()
	if err != nil {
		return top, err
	}
	o := origin{Source: top.Source, from: top.from, entry: entry, marketplace: &version{top.Source, top.from.commit}}
	if at.URL == "" {
		o.Path = path.Join(top.Path, at.Path)
		return p.readPlugin(o)
	}
	o.Source = Source{URL: at.URL, Ref: at.Ref, Path: at.Path}
	if err := o.validate(); err != nil {
		return o, err
	}
	o.from, err = p.open(ctx, o.Source, cmp.Or(commit, o.Ref))
	if err != nil {
		return o, err
	}
	return p.readPlugin(o)
}

func (p *Plan) readPlugin(o origin) (origin, error) {
	switch {
	case o.from.isSubmodule(o.at()):
		return o, fmt.Errorf("%s is a submodule; add its own repository", o.Path)
	case !p.gives(o.from, o.at()):
		return o, fmt.Errorf("%s does not exist, or lies outside the source", o.Source)
	}
	var err error
	o.plugin, err = plugin.Read(o.at())
	if err != nil {
		return o, o.from.shorten(err)
	}
	o.plugin.ListedAs(o.entry)
	return o, nil
}

// foreignTo returns the test of whether a folder in a plugin is another plugin, or a skill that is not among its own.
func foreignTo(p *plugin.Plugin) func(name string, children []os.DirEntry) bool {
	own := p.SkillFolders()
	return func(name string, children []os.DirEntry) bool {
		dir := filepath.Join(p.Dir, name)
		if name == "" || plugin.UnderAny(own, dir) || slices.ContainsFunc(own, func(folder string) bool { return isUnder(dir, folder) }) {
			return false
		}
		return slices.ContainsFunc(children, func(child os.DirEntry) bool {
			return skillfile.InFolder(child.Name()) || child.Name() == path.Dir(plugin.Manifest)
		})
	}
}

// addManifest gives the files a manifest, unless theirs has the name already. By it, the folder is known for a plugin.
func (p *Plan) addManifest(files contents, of *plugin.Plugin) error {
	if own, err := plugin.Read(of.Dir); err == nil && own.Manifest != "" && own.Name == of.Name {
		return nil
	}
	manifest := wire.Encode(map[string]string{"name": of.Name, "description": of.Description})
	out, err := os.CreateTemp(p.scratch, "manifest")
	if err != nil {
		return err
	}
	_, err = out.Write(manifest)
	files[plugin.Manifest] = file{path: out.Name(), digest: digestOf(manifest)}
	return errors.Join(err, out.Close())
}

// describePlugin fills in what the review says of a plugin.
func (c *Change) describePlugin(of *plugin.Plugin) {
	c.Plugin = strings.TrimSpace(of.Name + " " + of.Version)
	if parts := of.HostParts(); len(parts) > 0 {
		c.leaveOut(strings.Join(parts, ", "), "only a host's own install acts on these")
	}
	if missing := of.Missing(); len(missing) > 0 {
		c.leaveOut(listed(missing), "the plugin lists these skills, and does not have them")
	}
}
