package install

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/skill"
)

// An Action is what a change does to a skill's folder.
type Action string

// The actions.
const (
	Added   Action = "added"
	Updated Action = "updated"
	Removed Action = "removed"
)

// A Change is what is to happen to one skill.
type Change struct {
	Name     string // of its folder
	Action   Action
	Skills   []*skill.Skill // the skill, then any in its folder
	Scripts  []string
	Skipped  []string // links that lead out of the source, or nowhere
	Discards []string // files with local edits, which will be lost

	pinned   bool
	old, new contents
	pin      pin
}

// Origin returns where the new version comes from, and its commit if it has one.
func (c Change) Origin() (Source, string) { return c.pin.public(), c.pin.Commit }

// change starts a change from what is installed under a name now.
func (p *Plan) change(name string) (Change, error) {
	old, err := installed(filepath.Join(p.target, name))
	pinned, ok := p.pins[name]
	c := Change{Name: name, Action: Added, pinned: ok, old: old}
	if old != nil {
		c.Action, c.Discards = Updated, differences(pinned.Files, old.digests())
	}
	return c, err
}

// propose adds a change to the plan, unless it would lose the user's work unasked.
func (p *Plan) propose(c Change) error {
	// Also how an install looks that was stopped just before it wrote the lock file.
	if c.new != nil && maps.Equal(c.old.digests(), c.pin.Files) {
		c.Discards = nil
	}
	if len(c.Discards) > 0 && !p.force {
		return c.refusal()
	}
	p.Changes = append(p.Changes, c)
	return nil
}

func (c Change) refusal() error {
	if !c.pinned {
		return fmt.Errorf("what is there was not installed by skillgate add (%s); move it away, or pass --force to discard it", listed(c.Discards))
	}
	return fmt.Errorf("it has local edits (%s); copy them elsewhere, or pass --force to discard them", listed(c.Discards))
}

// Diff returns the unified difference between what is installed and what would be.
func (c Change) Diff() string {
	var diff strings.Builder
	for _, name := range differences(c.old.digests(), c.new.digests()) {
		before, beforeIsText := c.old[name].text()
		after, afterIsText := c.new[name].text()
		name = c.Name + "/" + name
		if beforeIsText && afterIsText && before != after {
			diff.WriteString(udiff.Unified("a/"+name, "b/"+name, before, after))
		} else {
			fmt.Fprintf(&diff, "%s differs, and is binary, empty or too large to show\n", name)
		}
	}
	return diff.String()
}

func (f file) text() (string, bool) {
	if f.digest == "" {
		return "", true
	}
	if info, err := os.Stat(f.path); err != nil || info.Size() > skillfile.MaxSize {
		return "", false
	}
	data, err := os.ReadFile(f.path)
	return string(data), err == nil && !strings.Contains(string(data), "\x00")
}
