package edit

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// Each edits the objects at these paths of a JSON document, none of which may
// lie in another. It gives edit each one as a document of its own, so that a
// thousand edits cost what their objects weigh, and not a thousand times the file.
// A path that leads to no object is skipped.
func (d *Doc) Each(paths []Path, edit func(i int, object *Doc)) {
	type place struct {
		i     int
		value *hujson.Value
	}
	var places []place
	for i, path := range paths {
		if v := d.lookUp(path); v != nil && v.Value.Kind() == '{' {
			places = append(places, place{i, v})
		}
	}
	// From the end, so that the offsets of those to come stay true.
	slices.SortFunc(places, func(a, b place) int { return b.value.StartOffset - a.value.StartOffset })

	var pieces []string // of the new text, the last first
	var following string
	end := len(d.text)
	for _, at := range places {
		between := d.text[at.value.EndOffset:end]
		following = firstContext(firstContext(between) + following)
		object, lead := d.part(at.value)
		edit(at.i, object)
		if d.err == nil {
			d.err = object.err
		}
		for _, c := range object.changes {
			c.Path = paths[at.i].To(c.Path...)
			c.Depth += len(paths[at.i])
			c.Splice = c.Splice.inWhole(d.text[:at.value.StartOffset], len(lead), following)
			d.changes = append(d.changes, c)
		}
		edited := object.text[len(lead):]
		pieces = append(pieces, between, edited)
		following = firstContext(edited) + following
		end = at.value.StartOffset
	}
	pieces = append(pieces, d.text[:end])
	slices.Reverse(pieces)
	d.become(strings.Join(pieces, ""))
}

// part returns an object as a document. The lead before it shows the file's line ending, and the object's indentation.
func (d *Doc) part(object *hujson.Value) (part *Doc, lead string) {
	// A file on one line has no indentation to look for.
	const longestLine = 4096
	before := d.text[max(0, object.StartOffset-longestLine):object.StartOffset]
	lead = newline(d.text[:min(len(d.text), longestLine)]) + indentAt(before, len(before))

	part = &Doc{name: d.name, syntax: d.syntax, err: d.err}
	part.text = lead + d.text[object.StartOffset:object.EndOffset]
	part.tree, _ = d.syntax.parse(part.text) // it has been parsed before
	part.unit = indentUnit(d.state)
	return part, lead
}

// RemoveAll deletes the values at these paths, none of which may lie in another.
func (d *Doc) RemoveAll(paths []Path) {
	keys := map[string][]string{} // by the object that has them
	var parents []Path
	for _, path := range paths {
		parent, key := path[:len(path)-1], path[len(path)-1]
		if _, isJSON := d.syntax.(jsonc); !isJSON || len(parent) == 0 {
			d.Remove(path)
			continue
		}
		if keys[parent.id()] == nil {
			parents = append(parents, parent)
		}
		keys[parent.id()] = append(keys[parent.id()], key)
	}
	d.Each(parents, func(i int, object *Doc) {
		for _, key := range keys[parents[i].id()] {
			object.Remove(Path{key})
		}
	})
}

func (p Path) id() string { return strings.Join(p, "\x00") }
