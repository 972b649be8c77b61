package catalog

import (
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/internal/platform/stamp"
	"github.com/skillgate/skillgate/skill"
)

// addSkills takes the four sources in order of precedence, and then the skills that yield to all others.
func (b *builder) addSkills(roots []config.Root) {
	var yielding []Entry
	for _, root := range roots {
		for _, e := range b.readRoot(root) {
			if e.Skill.Within == "" {
				b.addSkill(e, fullName(e.Skill))
			} else {
				yielding = append(yielding, e)
			}
		}
	}
	for _, server := range b.servers {
		b.addServerSkills(server)
	}
	if b.Config.BuiltinSkills {
		for _, s := range skill.Builtin() {
			b.addSkill(Entry{Skill: s, Source: config.Builtin}, s.Name)
		}
	}
	for _, e := range yielding {
		name := fullName(e.Skill)
		if i, taken := b.named[name]; taken && !isSameSkill(b.skills[i], e) {
			name = e.Skill.Within + ":" + e.Skill.Name
		}
		b.addSkill(e, name)
	}
}

func fullName(s *skill.Skill) string {
	if s.Plugin == "" {
		return s.Name
	}
	return s.Plugin + ":" + s.Name
}

// A discovery is what lies under one folder.
type discovery struct {
	skills   []*skill.Skill
	problems []skill.Problem
	stamps   [][]byte
	files    int // named like a folder skill's
}

func discover(dir string) (d discovery) {
	started := time.Now()
	d.skills, d.problems = skill.Discover(dir, func(path string, info fs.FileInfo) {
		d.stamps = append(d.stamps, stamp.Of(path, info, started))
		if skillfile.InFolder(path) {
			d.files++
		}
	})
	return d
}

// hasRivals reports whether two of the files have one name. Their texts then
// decide whether the second is left out as a copy, or is given a longer name.
func (d discovery) hasRivals() bool {
	explained := 0
	for _, s := range d.skills {
		if strings.Contains(s.Name, ":") {
			return true
		}
		if s.Dir != "" {
			explained++
		}
	}
	broken := map[string]bool{}
	for _, p := range d.problems {
		if p.Severity == skill.Error && skillfile.InFolder(p.Path) {
			broken[p.Path] = true
		}
	}
	return explained+len(broken) != d.files
}

func (b *builder) readRoot(root config.Root) []Entry {
	found := discover(root.Path)
	b.stamps = append(b.stamps, found.stamps...)
	b.problems = append(b.problems, found.problems...)
	for _, p := range found.problems {
		if p.Severity == skill.Error {
			b.rejected++
		}
	}
	rivals := found.hasRivals()
	entries := make([]Entry, len(found.skills))
	for i, s := range found.skills {
		if root.Plugin != "" {
			s.Plugin, s.PluginRoot = root.Plugin, root.PluginRoot
		}
		entries[i] = Entry{Skill: s, Source: root.Source, standalone: s.Dir != "" && !rivals}
	}
	return entries
}

// addSkill adds a skill unless an earlier one has its name. A server's skill
// then stays reachable as server:name, since the user cannot rename it.
func (b *builder) addSkill(e Entry, name string) {
	e.Kind = route.Skill
	e.Name = name
	e.Description = e.Skill.Description
	if e.NamedBy(b.Config.DisabledSkills) || b.Config.OnlySkills != nil && !e.NamedBy(b.Config.OnlySkills) {
		return
	}
	i, taken := b.named[name]
	if !taken {
		b.named[name] = len(b.skills)
		b.skills = append(b.skills, e)
		return
	}
	winner := &b.skills[i]
	if isSameSkill(*winner, e) {
		return
	}
	winner.Hides = append(winner.Hides, e.Skill.Path)
	if e.Source == config.MCP {
		e.Skill.Name = e.Server + ":" + name
		b.addSkill(e, e.Skill.Name)
	}
}

// isSameSkill reports whether two skills of one name are one, linked into several hosts' folders or in a plugin that several have.
func isSameSkill(first, second Entry) bool {
	if second.Source == config.MCP {
		return false
	}
	if first.Skill.Plugin != "" && first.Skill.Plugin == second.Skill.Plugin && first.Skill.Within == second.Skill.Within {
		return true
	}
	return sameFile(first.Skill.Path, second.Skill.Path)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
