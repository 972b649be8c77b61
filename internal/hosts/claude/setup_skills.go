package claude

import (
	"os"
	"slices"

	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/setup"
	"github.com/skillgate/skillgate/skill"
)

func (installer) Index(dir string) setup.Index {
	before, after := newListing(), newListing()
	return setup.Index{Folders: skillFolders(dir), Size: before.add, Shortened: func(s *skill.Skill) int {
		if s.Plugin != "" { // which skillOverrides ignores
			return after.add(s)
		}
		return after.add(&skill.Skill{Name: s.Name})
	}}
}

// A listing measures Claude Code's index. It has every name, and descriptions up to 1% of the context.
type listing struct{ room int }

// newListing has the room that the bundled skills leave with the default model.
func newListing() *listing { return &listing{room: 24_000} }

func (l *listing) add(s *skill.Skill) (size int) {
	size = len(`- \n`) + len(s.Name)
	l.room -= size
	if description := len(s.Description) + len(s.WhenToUse); description > 0 && description < l.room {
		l.room -= description
		size += len(": ") + description
	}
	return size
}

// DeferredSize is that of a name, in the list from which the model searches for tools.
func (installer) DeferredSize(string) func(string) int {
	if os.Getenv("ENABLE_TOOL_SEARCH") == "false" {
		return nil
	}
	return func(name string) int { return len(`mcp__\n`) + len(name) }
}

// shortenIndex has Claude Code list its skills by name alone. They stay its own,
// so that subagents, scheduled tasks and its placeholders keep working.
func (a *adapter) shortenIndex() {
	const nameOnly = "name-only"
	path := edit.Path{"skillOverrides"}
	a.Part("give Claude Code its skills back, listed by name", "", func() {
		a.RetractDisabledSkills()
		a.Retract(a.settings, func(c edit.Change) bool { return c.Path[0] == path[0] })
		for _, c := range a.OldChanges(a.settings) {
			if slices.Equal(c.Path, path) {
				hidden := wire.ParseObject(c.New)
				for i := range hidden {
					hidden[i].Value = wire.Quote(nameOnly)
				}
				a.settings.Add(path, hidden.JSON())
			}
		}
	})

	overrides := map[string]string{}
	for _, s := range a.Skills() {
		if s.ModelInvocable && a.settings.Get(path.To(s.Alias)...) == nil && a.settings.Get(path.To(s.Name)...) == nil {
			overrides[s.Alias] = nameOnly
			overrides[s.Name] = nameOnly
		}
	}
	if len(a.Skills()) > 0 {
		a.Part("list skills by name alone; the hook brings up their descriptions", "skills are listed by name alone", func() {
			a.settings.Add(path, overrides)
		})
	}
}
