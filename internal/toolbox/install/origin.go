package install

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/plugin"
	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/skill"
)

// An origin is a skill or a plugin in a source that has been fetched.
type origin struct {
	Source
	from checkout

	plugin      *plugin.Plugin // nil for a skill
	entry       plugin.Entry
	marketplace *version // that lists the plugin, if one does
}

// at returns where it is on disk.
func (o origin) at() string { return filepath.Join(o.from.dir, o.Path) }

// pin returns its pin, as yet without files.
func (o origin) pin() pin {
	p := pin{version: version{o.Source, o.from.commit}}
	if o.plugin != nil {
		p.Plugin = &pluginPin{Name: o.plugin.Name, Marketplace: o.marketplace}
	}
	return p
}

func (o origin) holdsSkill() bool {
	if info, err := os.Stat(o.at()); err == nil && !info.IsDir() {
		return true
	}
	children, _ := os.ReadDir(o.at()) // what cannot be listed holds none
	return slices.ContainsFunc(children, func(child os.DirEntry) bool { return skillfile.InFolder(child.Name()) })
}

// reopen fetches what a pin names: at its commit, or at the latest of its branch, tag or folder.
func (p *Plan) reopen(ctx context.Context, pinned pin, latest bool) (origin, error) {
	top := pinned.version
	if pinned.Plugin != nil && pinned.Plugin.Marketplace != nil {
		top = *pinned.Plugin.Marketplace
	}
	revision, pluginCommit := top.Commit, pinned.Commit
	if latest {
		revision, pluginCommit = top.Ref, ""
	}
	from, err := p.open(ctx, top.Source, revision)
	o := origin{Source: top.Source, from: from}
	if err != nil || pinned.Plugin == nil {
		return o, err
	}
	if latest && !exists(o.at()) {
		o.Path = "" // the repository's marketplace may say where it has moved
	}
	return p.pluginNamed(ctx, o, pinned.Plugin.Name, pluginCommit)
}

// follow returns where in its source a skill has moved.
func (p *Plan) follow(ctx context.Context, name string, gone origin) (string, error) {
	installed, _ := skill.Load(filepath.Join(p.target, name, skillfile.Name))
	if installed == nil {
		installed = &skill.Skill{Name: name}
	}
	top := gone
	top.Path = ""
	offer := p.offerAt(top)

	// The same name is the surest sign. Failing that, it has been renamed as well.
	for _, same := range []func(*skill.Skill) bool{
		func(s *skill.Skill) bool { return declaredName(s) == installed.Name },
		func(s *skill.Skill) bool { return s.Alias == strings.TrimSuffix(path.Base(gone.Path), ".md") },
		func(s *skill.Skill) bool { return s.Description == installed.Description },
	} {
		var real, copies []string
		for _, s := range offer.skills {
			candidate := top
			candidate.Path = top.from.relative(cmp.Or(s.Dir, s.Path))
			switch {
			case !same(s) || s.Within != "" || p.isAnother(ctx, name, candidate):
			case offer.standsIn(s):
				copies = append(copies, candidate.Path)
			default:
				real = append(real, candidate.Path)
			}
		}
		if len(real) == 0 {
			real = copies
		}
		if len(real) == 1 {
			return real[0], nil
		} else if len(real) > 1 {
			return "", fmt.Errorf("it is no longer at %s, and may be any of %s; add the one that you want", gone.Source, listed(real))
		}
	}
	return "", fmt.Errorf("it is no longer at %s, or elsewhere in that source; remove it, or add it from where it is now", gone.Source)
}

// isAnother reports whether a skill is installed itself, or was there, and different, beside the one that is gone.
func (p *Plan) isAnother(ctx context.Context, name string, candidate origin) bool {
	if _, installed := p.folderOf[candidate.pin().identity()]; installed {
		return true
	}
	pinned := p.pins[name]
	if pinned.Commit == "" {
		return false
	}
	var err error
	candidate.from, err = p.open(ctx, pinned.Source, pinned.Commit)
	if err != nil || !candidate.holdsSkill() {
		return false
	}
	before, err := p.collect(candidate)
	return err == nil && len(before.files.unlike(pinned.Files)) > 0
}
