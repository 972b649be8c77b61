package edit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// An Op is a kind of change.
type Op string

const (
	// Set replaced Old with New. Either is nil where there was or is no value.
	Set Op = "set"
	// Add put the members or items of New into an object or array.
	Add Op = "add"
	// Drop took the members or items of Old out of an object or array.
	Drop Op = "drop"
)

// A Change is one edit, with all that is needed to revert it. It is stored as JSON.
type Change struct {
	Op     Op              `json:"op"`
	Path   Path            `json:"path"`
	Old    json.RawMessage `json:"old,omitempty"`
	New    json.RawMessage `json:"new,omitempty"`
	Depth  int             `json:"depth"` // how many keys of Path existed before
	Splice splice          `json:"splice"`
}

// log makes an edit and, if it altered the text, records it.
func (d *Doc) log(c Change, edit func()) {
	if d.err != nil {
		return
	}
	before := d.text
	c.Depth = d.depth(c.Path)
	edit()
	if d.text != before {
		c.Splice = spliceBetween(before, d.text)
		d.changes = append(d.changes, c)
	}
}

// Redo makes changes in another version of the text that they were made in. It stops
// at the first that replaced a value which is another one here, and returns that change's path.
func (d *Doc) Redo(changes []Change) (overtaken Path) {
	want := &draft{entry: entry{value: &d.tree}}
	d.Together(func() {
		for _, c := range changes {
			if _, ok := want.revert(c.opposite()); !ok {
				overtaken = c.Path
				return
			}
			d.edit(c)
		}
	})
	return overtaken
}

// Revert takes c back, as far as it is still there. It reports false if
// somebody has since put another value in its place, which it leaves.
func (d *Doc) Revert(c Change) bool {
	edited := d.text
	switch current := d.Get(c.Path...); {
	case c.Op == Add:
		d.drop(c.Path, c.New)
	case c.Op == Drop:
		d.add(c.Path, c.Old)
	case wire.Equal(current, c.Old):
	case !wire.Equal(current, c.New):
		return false
	case c.Old == nil:
		d.remove(c.Path)
	default:
		d.set(c.Path, c.Old)
	}
	if d.text == edited {
		return true
	}
	d.prune(c)

	// The settings are right now. Prefer the original wording of them.
	for _, at := range c.Splice.places(edited) {
		text := edited[:at] + c.Splice.Old + edited[at+len(c.Splice.New):]
		if text == d.text {
			break
		}
		if old, now, err := d.syntax.reparse(&d.state, text); err == nil && sameSettings(old, &now) {
			d.swap(text, old, now)
			break
		}
	}
	return true
}

// prune removes the objects and arrays that c created and that are empty again.
func (d *Doc) prune(c Change) {
	for n := len(c.Path); n > c.Depth; n-- {
		if value := string(d.Get(c.Path[:n]...)); value == "{}" || value == "[]" {
			d.remove(c.Path[:n])
		}
	}
}

// sameSettings reports whether two values say the same. It overlooks empty
// tables, which TOML often leaves implicit, and order, which only the text remembers.
func sameSettings(a, b *hujson.Value) bool {
	none := &hujson.Value{Value: &hujson.Object{}}
	a, b = cmp.Or(a, none), cmp.Or(b, none)
	switch {
	case a.Value.Kind() != b.Value.Kind():
		return false
	case bytes.Equal(a.Pack(), b.Pack()): // as most of a large file is
		return true
	case a.Value.Kind() == '[':
		return slices.Equal(canonicals(a), canonicals(b))
	case a.Value.Kind() != '{':
		return wire.Equal(plain(a), plain(b))
	}
	pairs := map[string][2]*hujson.Value{}
	for side, object := range []*hujson.Value{a, b} {
		for _, e := range entriesOf(object) {
			pair := pairs[e.key]
			pair[side] = e.value
			pairs[e.key] = pair
		}
	}
	for _, pair := range pairs {
		if !sameSettings(pair[0], pair[1]) {
			return false
		}
	}
	return true
}

func canonicals(array *hujson.Value) []string {
	var items []string
	for _, e := range entriesOf(array) {
		items = append(items, e.canonical())
	}
	slices.Sort(items)
	return items
}

// Retract is like [Doc.Revert], but is logged as a change of its own.
func (d *Doc) Retract(c Change) { d.log(c.opposite(), func() { d.Revert(c) }) }

func (c Change) opposite() Change {
	opposite := Change{Op: Set, Path: c.Path, Old: c.New, New: c.Old, Depth: len(c.Path)}
	switch c.Op {
	case Add:
		opposite.Op = Drop
	case Drop:
		opposite.Op = Add
	}
	return opposite
}
