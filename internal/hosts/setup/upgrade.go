package setup

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// The first release copied each host's rules into Skillgate's configuration, and
// rewrote some in the host. Running setup again takes those edits back, as new
// edits, so that an undo still passes through every state that the files had.

func (s step) isOutdated() bool { return !s.FollowsRules && !s.Upgraded && s.Host != "" }

// oldSteps returns what the first release did for this host, until that is brought up to date.
func (p *Planner) oldSteps() []step {
	if p.Sharing {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.steps), func(s step) bool { return s.Host != p.Host.Name || !s.isOutdated() })
}

// OldChanges returns the first release's changes to a file, oldest first.
func (p *Planner) OldChanges(f *File) []edit.Change {
	var changes []edit.Change
	for _, s := range p.oldSteps() {
		if s.Path == f.Path {
			changes = append(changes, s.Changes...)
		}
	}
	return changes
}

// Retract takes back those of the first release's changes to a file that are chosen, as far as they are still there.
func (p *Planner) Retract(f *File, chosen func(edit.Change) bool) {
	for _, c := range slices.Backward(p.OldChanges(f)) {
		if chosen(c) {
			f.Retract(c)
		}
	}
}

func (p *Planner) retractCopiedRules() {
	p.Part("drop the copies of "+p.Host.Title+"'s rules, which the gateway now reads in the host's own files", "", func() {
		p.Retract(p.own, func(c edit.Change) bool { return slices.Contains(c.Path[len(c.Path)-2:], "permissions") })
	})
}

// OldFiles returns the host's files that the first release edited, and that are still there.
func (p *Planner) OldFiles() []*File {
	var found []*File
	for _, s := range p.oldSteps() {
		if s.Whole == nil && !s.isOwn() && Exists(s.Path) && !slices.Contains(found, p.Open(s.Path)) {
			found = append(found, p.Open(s.Path))
		}
	}
	return found
}

// RetractFiles deletes those of the files that the first release wrote whole whose names match a pattern.
func (p *Planner) RetractFiles(pattern string) {
	for _, s := range p.oldSteps() {
		matches, _ := filepath.Match(pattern, filepath.Base(s.Path))
		if current, _ := p.read(s.Path); matches && s.Whole != nil && bytes.Equal(current, s.Whole.New) {
			p.Put(s.Path, nil)
		}
	}
}

// RetractDisabledSkills drops the copies of the host's choices among skills. A copy
// of "no skills at all" stays, as the host's own setting for that looks like setup's.
func (p *Planner) RetractDisabledSkills() {
	p.Retract(p.own, func(c edit.Change) bool {
		return c.Path[len(c.Path)-1] == "disabledSkills" && !slices.Contains(namesIn(c.New), "*")
	})
}

// RetractToolLists drops the lists of tools that were copied into the moved servers' entries.
func (p *Planner) RetractToolLists() {
	for _, c := range p.OldChanges(p.own) {
		for _, key := range []string{"includeTools", "excludeTools"} {
			if list := wire.ParseObject(c.New).Get(key); list != nil && wire.Equal(list, p.own.Get(c.Path.To(key)...)) {
				p.own.Remove(c.Path.To(key))
			}
		}
	}
}

// RetractCopy drops the copy of a server that the gateway follows from now on.
func (p *Planner) RetractCopy(project, name string) {
	path := p.scope(project, "mcpServers", name)
	p.Retract(p.own, func(c edit.Change) bool { return slices.Equal(c.Path, path) })
}

// RestoreEntries puts back the entries that the first release took out of the
// servers at a path, for the sake of the rules in them, and has each switched off.
func (p *Planner) RestoreEntries(at edit.Path, switchOff func(f *File, name string)) {
	p.Part("put the moved servers' entries back, switched off, for the rules in them", "", func() {
		for _, f := range p.OldFiles() {
			for _, c := range slices.Backward(p.OldChanges(f)) {
				name := c.Path[len(c.Path)-1]
				if c.New == nil && slices.Equal(c.Path, at.To(name)) && f.Get(c.Path...) == nil && p.hasAnywhere(name) {
					f.Retract(c)
					switchOff(f, name)
				}
			}
		}
		p.RetractToolLists()
	})
}

// hasAnywhere reports whether the gateway still has a server of this host's, in any project.
func (p *Planner) hasAnywhere(name string) bool {
	return slices.ContainsFunc(append(p.ProjectsWithServers(), ""), func(project string) bool { return p.Has(project, name) })
}

// RetractSkillPaths drops the folders under one in which the gateway now finds skills by itself.
func (p *Planner) RetractSkillPaths(folder string) {
	p.Retract(p.own, func(c edit.Change) bool {
		return c.Path[len(c.Path)-1] == "skillPaths" && strings.Contains(string(c.New), filepath.ToSlash(config.Tilde(folder)))
	})
}
