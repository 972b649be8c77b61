package install

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/internal/platform/store"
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

// A Change is what is to happen to one skill or plugin.
type Change struct {
	Name      string // of its folder
	Action    Action
	Plugin    string         // its name and version, if it is one
	MovedFrom string         // its earlier path in the source
	Skills    []*skill.Skill // the skill, then any in its folder
	Servers   []ServerChange
	Scripts   []string
	LeftOut   []string // what does not arrive, each with the reason
	Needs     []string // files that its instructions name, and that will be missing
	Warnings  []string
	Discards  []string // files with local edits, which will be lost

	pinned    bool
	asPinned  bool     // the installed files are those that are pinned
	usersOwn  []string // files that the user has made executable
	needsData bool
	old, new  contents
	pin       pin
}

// Origin returns where the new version comes from, and its commit if it has one.
func (c Change) Origin() (Source, string) { return c.pin.public(), c.pin.Commit }

func (c *Change) leaveOut(what, reason string) { c.LeftOut = append(c.LeftOut, what+": "+reason) }

// change starts a change from what is installed under a name now.
func (p *Plan) change(name string) (Change, error) {
	dir := filepath.Join(p.target, name)
	old, err := installed(dir)
	pinned, isPinned := p.pins[name]
	c := Change{Name: name, Action: Added, pinned: isPinned, old: old}
	if err != nil || old == nil {
		return c, err
	}
	c.Action = Updated
	differing := old.unlike(pinned.Files)
	c.asPinned = len(differing) == 0

	given, unedited := readReceipt(old)
	if !unedited {
		c.Discards = withoutGitsDoing(dir, old, differing)
		given.Executable = pinned.Executable
	}
	if !unedited && c.asPinned {
		writeReceipt(old, pinned.Executable)
	}
	c.usersOwn = slices.DeleteFunc(old.executables(), func(name string) bool { return slices.Contains(given.Executable, name) })
	return c, nil
}

// modesDiffer reports whether the installed files would change if just these, and the user's own, were executable.
func (c Change) modesDiffer(executable []string) bool {
	for name, f := range c.old {
		if hasModes && f.executable != (slices.Contains(executable, name) || slices.Contains(c.usersOwn, name)) {
			return true
		}
	}
	return false
}

// propose adds a change to the plan, unless it would lose the user's work unasked.
func (p *Plan) propose(c Change) error {
	// An edit that the new version has too is not lost. That is also how an
	// install looks that was stopped just before it wrote the lock file.
	c.Discards = slices.DeleteFunc(c.Discards, func(name string) bool {
		before, wasThere := c.old[name]
		after, willBe := c.new[name]
		if wasThere && willBe {
			return before.matches(after.digest)
		}
		_, isFile := p.pins[c.Name].Files[name]
		return isFile && c.new != nil && !wasThere && !willBe
	})
	if len(c.Discards) > 0 && !p.force {
		return c.refusal()
	}
	for _, name := range c.usersOwn {
		if f, ok := c.new[name]; ok {
			f.executable = true
			c.new[name] = f
		}
	}
	p.Changes = append(p.Changes, c)
	p.proposed[c.Name] = c.pin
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
	for _, name := range c.old.unlike(c.new.digests()) {
		before, beforeIsText := c.old[name].text()
		after, afterIsText := c.new[name].text()
		name = c.Name + "/" + name
		if beforeIsText && afterIsText && before != after {
			diff.WriteString(udiff.Unified("a/"+name, "b/"+name, before, after))
		} else {
			fmt.Fprintf(&diff, "%s differs, and is binary, empty or too large to show\n", name)
		}
	}
	for _, name := range c.new.names() {
		before, wasThere := c.old[name]
		after := c.new[name]
		if wasThere && before.digest != after.digest && before.matches(after.digest) {
			fmt.Fprintf(&diff, "%s/%s gets other line ends\n", c.Name, name)
		}
		switch {
		case !wasThere || !hasModes || before.executable == after.executable:
		case after.executable:
			fmt.Fprintf(&diff, "%s/%s becomes executable\n", c.Name, name)
		default:
			fmt.Fprintf(&diff, "%s/%s is no longer executable\n", c.Name, name)
		}
	}
	return diff.String()
}

// text returns a file's text with \n line ends. A file that is not there has none.
func (f file) text() (string, bool) {
	if f.digest == "" {
		return "", true
	}
	data, err := store.ReadFile(f.path, skillfile.MaxSize)
	return string(bytes.ReplaceAll(data, crlf, lf)), err == nil && isText(data)
}
