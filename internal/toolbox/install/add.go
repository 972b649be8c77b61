package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/plugin"
	"github.com/skillgate/skillgate/skill"
)

// A Choice names what to take from a source. An empty one takes the plugin that the source is, or else all its skills.
type Choice struct {
	Only    []string // skills or, where no skill has the name, plugins
	Plugins []string
}

// Add plans to install from a source.
func (p *Plan) Add(ctx context.Context, source Source, choice Choice) error {
	from, err := p.open(ctx, source, source.Ref)
	if err != nil {
		return err
	}
	top := origin{Source: source, from: from}
	if !p.gives(from, top.at()) {
		return fmt.Errorf("%s does not exist, or lies outside the source or inside %s", source, p.target)
	}
	defer p.dropSatisfiedNeeds()
	if len(choice.Only)+len(choice.Plugins) == 0 {
		return p.addAll(ctx, top)
	}

	plugins := choice.Plugins
	if len(choice.Only) > 0 {
		offer := p.offerAt(top)
		for _, name := range choice.Only {
			s, err := offer.pick(name)
			switch {
			case err == nil:
				p.addSkill(ctx, top, s)
			case offersPlugin(top, name):
				plugins = append(plugins, name)
			default:
				return err
			}
		}
	}
	for _, name := range plugins {
		o, err := p.pluginNamed(ctx, top, name, "")
		if err != nil {
			return err
		}
		if o.marketplace == nil && !strings.EqualFold(o.plugin.Name, name) {
			return fmt.Errorf("%s is the plugin %s, and has no %q", source, o.plugin.Name, name)
		}
		p.addPlugin(ctx, o)
	}
	return nil
}

func (p *Plan) addAll(ctx context.Context, top origin) error {
	name, err := solePlugin(top)
	if err != nil {
		return fmt.Errorf("%w; --only still takes single skills", top.from.shorten(err))
	}
	if name != "" && !p.hasSkillsFrom(top.Source) {
		o, err := p.pluginNamed(ctx, top, name, "")
		if err != nil {
			return err
		}
		if isMoreThanASkill(o.plugin) || o.from.dir != top.from.dir {
			p.addPlugin(ctx, o)
			return nil
		}
	}

	offer := p.offerAt(top)
	skills := offer.all()
	p.Notes = append(p.Notes, offer.notes()...)
	marketplace, _ := plugin.ReadMarketplace(top.at()) // solePlugin has read it
	switch names := marketplace.Names(); {
	case len(skills) == 0 && len(names) > 0:
		return fmt.Errorf("%s is a marketplace; choose with --plugin among %s", top.Source, plain.Few(names, 500))
	case len(skills) == 0:
		return fmt.Errorf("%s holds no skill that loads", top.Source)
	case len(names) > 1:
		p.notef("These are the skills alone. With --plugin NAME, one plugin comes whole, with its shared files and servers: %s", listed(names))
	}
	for _, s := range skills {
		p.addSkill(ctx, top, s)
	}
	return nil
}

// hasSkillsFrom reports whether skills from a source are installed one by one. More of them then come in the same way.
func (p *Plan) hasSkillsFrom(source Source) bool {
	for _, pinned := range p.pins {
		if pinned.Plugin == nil && pinned.repository() == source.repository() && (source.Path == "" || isUnder(source.Path, pinned.Path)) {
			return true
		}
	}
	return false
}

func (p *Plan) addSkill(ctx context.Context, top origin, s *skill.Skill) {
	o := top
	o.Path = top.from.relative(cmp.Or(s.Dir, s.Path))
	p.add(ctx, o, s.Name, s.Alias, s.Plugin+"-"+s.Name)
}

func (p *Plan) addPlugin(ctx context.Context, o origin) { p.add(ctx, o, o.plugin.Name) }

// add installs in the first of the folders with these names that can be had.
func (p *Plan) add(ctx context.Context, o origin, names ...string) {
	names = slices.DeleteFunc(names, func(name string) bool { return folderName(name) == "" })
	if len(names) == 0 {
		names = []string{"skill"}
	}
	name, err := p.folderFor(o, names)
	if err == nil && name != "" {
		err = p.take(ctx, name, o, true)
	}
	p.fail(name, err)
}
