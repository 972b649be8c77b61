package edit

import (
	"encoding/json"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// An entry is a member of an object or an item of an array.
type entry struct {
	named bool
	key   string
	name  *hujson.Value // nil unless the member comes from a parsed text
	value *hujson.Value
}

func member(key string, value json.RawMessage) entry {
	tree, _ := hujson.Parse(value) // it comes from a parser or from Marshal
	return entry{named: true, key: key, value: &tree}
}

// nested returns the member that has a value at the end of path.
func nested(path Path, value json.RawMessage) entry {
	for _, key := range slices.Backward(path[1:]) {
		value = join([]entry{member(key, value)})
	}
	return member(path[0], value)
}

func entriesIn(values json.RawMessage) []entry { return entriesOf(member("", values).value) }

func entriesOf(v *hujson.Value) []entry {
	if v == nil {
		return nil
	}
	var entries []entry
	switch v := v.Value.(type) {
	case *hujson.Object:
		for i := range v.Members {
			m := &v.Members[i]
			entries = append(entries, entry{true, m.Name.Value.(hujson.Literal).String(), &m.Name, &m.Value})
		}
	case *hujson.Array:
		for i := range v.Elements {
			entries = append(entries, entry{value: &v.Elements[i]})
		}
	}
	return entries
}

// fromEnd returns the entry of v that has n more after it.
func fromEnd(v *hujson.Value, n int) (e entry, found bool) {
	var tail hujson.Value
	switch v := v.Value.(type) {
	case *hujson.Object:
		tail.Value = &hujson.Object{Members: v.Members[max(0, len(v.Members)-n-1):]}
	case *hujson.Array:
		tail.Value = &hujson.Array{Elements: v.Elements[max(0, len(v.Elements)-n-1):]}
	}
	if entries := entriesOf(&tail); len(entries) > n {
		return entries[0], true
	}
	return entry{}, false
}

// identity tells entries apart: members by key, items by value.
func (e entry) identity() string {
	if e.named {
		return e.key
	}
	return e.canonical()
}

// canonical is the same for entries that say the same.
func (e entry) canonical() string {
	sorted, _ := wire.Marshal(decode(plain(e.value)))
	return e.key + "\x00" + string(sorted)
}

func canonicalSet(entries []entry) map[string]bool {
	set := make(map[string]bool, len(entries))
	for _, e := range entries {
		set[e.canonical()] = true
	}
	return set
}

// indexFrom is the number of members from which an object is worth an index.
const indexFrom = 32

// lookUp is [find] for reading, which may ask for each of an object's thousands of members.
func (d *Doc) lookUp(path Path) *hujson.Value {
	v := &d.tree
	for _, key := range path {
		if object, ok := v.Value.(*hujson.Object); ok && len(object.Members) >= indexFrom {
			v = d.indexed(object, key)
		} else {
			v = find(v, Path{key})
		}
		if v == nil {
			return nil
		}
	}
	return v
}

func (d *Doc) indexed(object *hujson.Object, key string) *hujson.Value {
	if d.indexes == nil {
		d.indexes = map[*hujson.Object]map[string]int{}
	}
	index := d.indexes[object]
	if index == nil {
		index = make(map[string]int, len(object.Members))
		for i, m := range object.Members {
			index[m.Name.Value.(hujson.Literal).String()] = i
		}
		d.indexes[object] = index
	}
	if i, ok := index[key]; ok {
		return &object.Members[i].Value
	}
	return nil
}

// find returns the value at path. Of two equal keys the last counts, as in JavaScript.
func find(v *hujson.Value, path Path) *hujson.Value {
	for _, key := range path {
		object, ok := v.Value.(*hujson.Object)
		if !ok {
			return nil
		}
		i := len(object.Members) - 1
		for i >= 0 && !spells(object.Members[i].Name.Value.(hujson.Literal), key) {
			i--
		}
		if i < 0 {
			return nil
		}
		v = &object.Members[i].Value
	}
	return v
}

func spells(name hujson.Literal, key string) bool {
	if slices.Contains(name, '\\') {
		return name.String() == key
	}
	return string(name[1:len(name)-1]) == key
}

// plain returns v without comments, trailing commas or spacing.
func plain(v *hujson.Value) json.RawMessage {
	clone := v.Clone()
	clone.Minimize()
	return clone.Pack()
}

// join makes an object or array of entries, of which there is at least one.
func join(entries []entry) json.RawMessage {
	brackets := "[]"
	if entries[0].named {
		brackets = "{}"
	}
	out := []byte(brackets[:1])
	for _, e := range entries {
		if e.named {
			out = append(append(out, hujson.String(e.key)...), ':')
		}
		out = append(append(out, plain(e.value)...), ',')
	}
	out[len(out)-1] = brackets[1]
	return out
}
