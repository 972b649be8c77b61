// Package edit changes JSON, JSONC and TOML files that belong to somebody else.
//
// An edit touches only the bytes that it must and keeps every comment. It is
// logged as a [Change], which can be reverted later: to the same bytes if the
// text around it is as it was, and to the same settings if it is not.
package edit

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/skillgate/skillgate/internal/format/wire"
)

const byteOrderMark = "\ufeff"

// A Path leads from the top of a document to one value, key by key.
type Path []string

// To returns the path that continues p with keys.
func (p Path) To(keys ...string) Path { return slices.Concat(p, keys) }

// A syntax knows how one file format is written.
type syntax interface {
	// parse returns the settings in text as a JSON object.
	parse(text string) (hujson.Value, error)
	// reparse returns a value of s that holds all that differs in text, and what text has in its place.
	reparse(s *state, text string) (old *hujson.Value, now hujson.Value, err error)
	// insert adds entries to the object or array at path.
	insert(s state, path Path, entries []entry) string
	// replace swaps the value at path.
	replace(s state, path Path, value json.RawMessage) string
	// remove deletes the unwanted entries of the object or array at path.
	remove(s state, path Path, unwanted func(entry) bool) string
	// patcher reads s once, for any number of edits.
	patcher(s state) patcher
}

// A state is a text together with what it says.
type state struct {
	text string
	tree hujson.Value
}

// A Doc is the text of a settings file. Its methods never touch the disk.
type Doc struct {
	state
	name    string
	syntax  syntax
	bom     string
	changes []Change
	queue   []Change // not nil during Together
	err     error
	indexes map[*hujson.Object]map[string]int // of large objects, until the next edit

	removesLineComments bool
}

// Parse reads data as TOML if name ends in .toml, and as JSONC otherwise. An
// error gives the line and the cause but not the text, which may be a secret.
func Parse(name string, data []byte) (*Doc, error) {
	d := &Doc{name: name, syntax: jsonc{}}
	if filepath.Ext(name) == ".toml" {
		d.syntax = tomlSyntax{}
	}
	text, marked := strings.CutPrefix(string(data), byteOrderMark)
	if marked {
		d.bom = byteOrderMark
	}
	tree, err := d.syntax.parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	d.state = state{text: text, tree: tree}
	return d, nil
}

// Bytes returns the text with the edits so far.
func (d *Doc) Bytes() []byte { return []byte(d.bom + d.text) }

// Changes returns the edits so far, oldest first.
func (d *Doc) Changes() []Change { return d.changes }

// Err returns why an edit failed. Edits after a failure do nothing.
func (d *Doc) Err() error { return d.err }

// Get returns the value at path as plain JSON, or nil if there is none.
func (d *Doc) Get(path ...string) json.RawMessage {
	if v := d.lookUp(path); v != nil {
		return plain(v)
	}
	return nil
}

// Keys returns the keys of the object at path, in the order of a JSON file.
func (d *Doc) Keys(path ...string) []string {
	var keys []string
	seen := map[string]bool{}
	for _, e := range entriesOf(d.lookUp(path)) {
		if e.named && !seen[e.key] {
			keys = append(keys, e.key)
			seen[e.key] = true
		}
	}
	return keys
}

// Value returns the value at path, or the zero T if it is missing or no T.
func Value[T any](d *Doc, path ...string) T {
	var v, zero T
	if json.Unmarshal(d.Get(path...), &v) != nil {
		return zero
	}
	return v
}

// Set makes value the value at path, creating the objects that lead to it.
func (d *Doc) Set(path Path, value any) { d.edit(Change{Op: Set, Path: path, New: d.marshal(value)}) }

// Remove deletes the value at path. Comments inside it stay in the file.
func (d *Doc) Remove(path Path) { d.edit(Change{Op: Set, Path: path}) }

// Add puts the members of an object, or the items of an array, into the one at
// path, leaving out the keys and items that are already there.
func (d *Doc) Add(path Path, values any) {
	if data := d.marshal(values); len(entriesIn(data)) > 0 {
		d.edit(Change{Op: Add, Path: path, New: data})
	}
}

// Drop takes an item out of the array at path.
func (d *Doc) Drop(path Path, item json.RawMessage) { d.DropAll(path, []any{item}) }

// DropAll is the opposite of [Doc.Add]. It leaves a member whose value is another by now.
func (d *Doc) DropAll(path Path, values any) {
	if data := d.marshal(values); len(entriesIn(data)) > 0 {
		d.edit(Change{Op: Drop, Path: path, Old: data})
	}
}

// edit makes and logs as much of a change as is still to be made.
func (d *Doc) edit(c Change) {
	switch {
	case d.queue != nil:
		d.queue = append(d.queue, c)
	case c.Op == Add:
		if missing := d.missing(c.Path, c.New); len(missing) > 0 {
			c.New = join(missing)
			d.log(c, func() { d.add(c.Path, c.New) })
		}
	case c.Op == Drop:
		if found := d.present(c.Path, c.Old); len(found) > 0 {
			c.Old = join(found)
			d.log(c, func() { d.drop(c.Path, c.Old) })
		}
	case c.New == nil:
		c.Old = d.Get(c.Path...)
		d.log(c, func() { d.remove(c.Path) })
	default:
		c.Old = d.Get(c.Path...)
		d.log(c, func() { d.set(c.Path, c.New) })
	}
}

func (d *Doc) present(path Path, values json.RawMessage) []entry {
	there := canonicalSet(entriesOf(d.lookUp(path)))
	return slices.DeleteFunc(entriesIn(values), func(e entry) bool { return !there[e.canonical()] })
}

func (d *Doc) missing(path Path, values json.RawMessage) []entry {
	present := map[string]bool{}
	for _, e := range entriesOf(find(&d.tree, path)) {
		present[e.identity()] = true
	}
	return slices.DeleteFunc(entriesIn(values), func(e entry) bool { return present[e.identity()] })
}

func (d *Doc) add(path Path, values json.RawMessage) {
	target := find(&d.tree, path)
	missing := d.missing(path, values)
	switch {
	case target == nil:
		d.set(path, values)
	case target.Value.Kind() != hujson.Kind(values[0]):
		d.fail(path)
	case len(missing) > 0:
		d.become(d.syntax.insert(d.state, path, missing))
	}
}

func (d *Doc) drop(path Path, values json.RawMessage) {
	unwanted := canonicalSet(entriesIn(values))
	d.removeWhere(path, func(e entry) bool { return unwanted[e.canonical()] })
}

func (d *Doc) set(path Path, value json.RawMessage) {
	switch found := d.depth(path); {
	case found == len(path):
		if !wire.Equal(d.Get(path...), value) {
			d.become(d.syntax.replace(d.state, path, value))
		}
	case find(&d.tree, path[:found]).Value.Kind() != '{':
		d.fail(path[:found])
	default:
		d.become(d.syntax.insert(d.state, path[:found], []entry{nested(path[found:], value)}))
	}
}

func (d *Doc) remove(path Path) {
	parent, key := path[:len(path)-1], path[len(path)-1]
	d.removeWhere(parent, func(e entry) bool { return e.named && e.key == key })
}

func (d *Doc) removeWhere(path Path, unwanted func(entry) bool) {
	if d.removesLineComments {
		d.become(withoutLineComments(d.state, path, unwanted))
	}
	d.become(d.syntax.remove(d.state, path, unwanted))
}

// depth returns how many keys of path exist.
func (d *Doc) depth(path Path) int {
	n := len(path)
	for find(&d.tree, path[:n]) == nil {
		n--
	}
	return n
}

func (d *Doc) become(text string) {
	if text == d.text {
		return
	}
	old, now, err := d.syntax.reparse(&d.state, text)
	if err != nil {
		d.err = fmt.Errorf("%s: an edit would break the file: %w", d.name, err)
		return
	}
	d.swap(text, old, now)
}

// swap takes on a text in which one value of the tree has become another.
func (d *Doc) swap(text string, old *hujson.Value, now hujson.Value) {
	d.text = text
	*old = now
	d.indexes = nil
	if old != &d.tree {
		d.tree.UpdateOffsets()
	}
}

func (d *Doc) fail(path Path) {
	d.err = fmt.Errorf("%s: %q holds a value of an unexpected type", d.name, strings.Join(path, "."))
}

func (d *Doc) marshal(value any) json.RawMessage {
	data, err := wire.Marshal(value)
	if err != nil {
		d.err = fmt.Errorf("%s: %w", d.name, err)
	}
	return data
}

func decode(data json.RawMessage) any {
	var v any
	_ = json.Unmarshal(data, &v) // it comes from a parser or from Marshal
	return v
}
