package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/skill"
)

// take proposes the source's present version of a skill or plugin, unless that is what is there.
func (p *Plan) take(ctx context.Context, name string, o origin, reinstate bool) error {
	c, err := p.change(name)
	if err != nil {
		return err
	}
	if err := p.read(&c, o, reinstate); err != nil {
		return err
	}
	old := p.pins[name]
	settled := c.asPinned || len(c.Discards) > 0 && !p.force
	if settled && c.pin.sameAs(old, c.new) && !c.modesDiffer(c.pin.Executable) && len(c.Servers) == 0 {
		return nil
	}
	if c.pinned && old.Path != o.Path && old.repository() == o.repository() {
		c.MovedFrom = cmp.Or(old.Path, ".")
	}
	p.pinToHead(ctx, &c, o)
	return p.propose(c)
}

// sameAs reports whether a pin with these files records nothing that the old one lacks.
func (p pin) sameAs(old pin, files contents) bool {
	sameFiles := maps.Equal(p.Files, old.Files)
	if p.Folder != "" {
		// A folder's line ends may be those of this clone.
		sameFiles = len(files.unlike(old.Files)) == 0
	}
	// The first lock files recorded no modes, so for those the installed files have to tell.
	sameModes := slices.Equal(p.Executable, old.Executable) || len(old.Executable) == 0 && hasModes
	return sameFiles && sameModes && p.sameOrigin(old.Source) && p.Ref == old.Ref && maps.EqualFunc(p.servers(), old.servers(), wire.Equal)
}

// pinToHead pins a folder that is a repository to its commit too, if that holds the same.
func (p *Plan) pinToHead(ctx context.Context, c *Change, o origin) {
	if o.Folder == "" || !exists(filepath.Join(o.Folder, ".git")) {
		return
	}
	head, err := p.open(ctx, o.Source, "HEAD")
	o.from = head
	if err == nil && o.plugin != nil {
		o, err = p.readPlugin(o)
	}
	if err != nil {
		return
	}
	if committed, err := p.collect(o); err == nil && len(committed.files.unlike(c.pin.Files)) == 0 {
		c.pin.Commit = head.commit
		if o.marketplace != nil {
			o.marketplace.Commit = head.commit
		}
	}
}

// read fills in what the change would install.
func (p *Plan) read(c *Change, o origin, reinstate bool) error {
	collected, err := p.collect(o)
	if err != nil {
		return err
	}
	c.new = collected.files
	c.pin = o.pin()
	c.pin.Files = c.new.digests()
	c.pin.Executable = c.new.executables()
	if o.plugin != nil {
		c.describePlugin(o.plugin)
	}
	for _, flaw := range slices.Sorted(maps.Keys(collected.flaws)) {
		c.leaveOut(listed(collected.flaws[flaw]), flaw)
	}
	for _, name := range c.new.names() {
		if c.new[name].executable || skillfile.IsScript(name) && !isData(name) {
			c.Scripts = append(c.Scripts, name)
		}
		if skillfile.InFolder(name) {
			if err := c.readSkill(name, o, slices.Contains(collected.flaws[lfsPointer], name)); err != nil {
				return err
			}
		}
	}
	if err := p.planServers(c, o.plugin, reinstate); err != nil {
		return err
	}
	switch {
	case o.plugin == nil && (len(c.Skills) == 0 || strings.Count(c.Skills[0].Path, "/") > 1):
		return errors.New("it has no SKILL.md of its own")
	case len(c.Skills)+len(c.pin.servers()) == 0:
		return fmt.Errorf("it has no skill or server to install; left out: %s", cmp.Or(strings.Join(c.LeftOut, "; "), "nothing"))
	}
	return nil
}

// readSkill loads one of the skill files. Only a skill's own has to load.
func (c *Change) readSkill(name string, o origin, isPointer bool) error {
	data, err := skillfile.Stat(c.new[name].path).Read()
	if err != nil {
		return err
	}
	s, problems := skill.Parse(c.Name+"/"+name, data)
	isOwn := o.plugin == nil && path.Dir(name) == "."
	switch {
	case isOwn && isPointer:
		return errors.New("its SKILL.md is " + lfsPointer)
	case isOwn && s == nil:
		return fmt.Errorf("it does not load: %s", problems[len(problems)-1])
	case s == nil:
		c.leaveOut(name, "it does not load: "+problems[len(problems)-1].Message)
		return nil
	case isOwn:
		c.Skills = slices.Insert(c.Skills, 0, s)
	default:
		c.Skills = append(c.Skills, s)
	}
	for _, problem := range problems {
		c.Warnings = append(c.Warnings, problem.String())
	}
	c.findNeeds(s.Body, path.Dir(name), o)
	return nil
}

// isData reports whether a file is of a kind that scripts only read. Among those, the scripts would be hard to see.
func isData(name string) bool {
	return slices.Contains([]string{".csv", ".json", ".md", ".png", ".txt", ".xml", ".xsd", ".yaml", ".yml"}, filepath.Ext(name))
}
