package edit

import (
	"encoding/json"
	"strings"

	"github.com/tailscale/hujson"
)

// A tomlPatcher knows the statements of a text by the ids of their paths.
type tomlPatcher struct {
	text   string
	values map[string]*statement // the keys with their values
	homes  map[string]*statement // by table, the last statement after which a key of it may stand
	inline int                   // how many keys it has put into inline tables
}

func newTOMLPatcher(text string) *tomlPatcher {
	t := &tomlPatcher{text: text, values: map[string]*statement{}, homes: map[string]*statement{}}
	for _, s := range statements(text) {
		if !s.header {
			t.values[s.path.id()] = &s
		}
		for n := s.table; n <= len(s.path) && !s.nested; n++ {
			t.homes[s.path[:n].id()] = &s
		}
	}
	return t
}

// insert adds one entry to the table at path, in the form that the table already has.
func (t *tomlPatcher) insert(path Path, _ *hujson.Value, entries []entry) (patch, bool) {
	if len(entries) > 1 {
		return patch{}, false
	}
	e := entries[0]
	pair := func(table int) string { return tomlKey(path.To(e.key)[table:]) + " = " + tomlValue(e.value) }
	if table := t.inlineTableAround(path); table != nil {
		return t.putFirst(table, pair(len(table.path))), true
	}

	var p patch
	switch home := t.homes[path.id()]; {
	case e.value.Value.Kind() == '{':
		return t.putTable(path.To(e.key), entriesOf(e.value)), true
	case home != nil:
		p = t.putLineAfter(home, pair(home.table))
		p.rank = -len(path) // dotted keys stay with those of their own table
		return p, true
	case len(path) == 0:
		p = put(0, 0, pair(0)+newline(t.text))
	default:
		p = t.putTable(path, entries)
	}
	p.alone = true // it gives the table a home
	return p, true
}

// inlineTableAround returns the innermost inline table that is at path or holds it, or nil.
func (t *tomlPatcher) inlineTableAround(path Path) *statement {
	for n := len(path); n > 0; n-- {
		if s := t.values[path[:n].id()]; s != nil && s.inline {
			return s
		}
	}
	return nil
}

func (t *tomlPatcher) putFirst(table *statement, pair string) patch {
	at := table.valueStart + 1
	if strings.TrimLeft(t.text[at:], whitespace)[0] == '}' {
		p := put(at, at, pair)
		p.alone = true
		return p
	}
	t.inline++
	p := put(at, at, " "+pair+",")
	p.rank = -t.inline
	return p
}

func (t *tomlPatcher) putLineAfter(home *statement, pair string) patch {
	line := indentAt(t.text, home.start) + pair + newline(t.text)
	at := nextLine(t.text, home.end)
	return patch{start: at, end: at, change: func(text string, at, _ int) string {
		return endLine(text[:at]) + line + text[at:]
	}}
}

func (t *tomlPatcher) putTable(path Path, entries []entry) patch {
	return patch{start: len(t.text), end: len(t.text), rank: atTheEnd, change: func(text string, _, _ int) string {
		return appendTable(text, path, entries)
	}}
}

func (t *tomlPatcher) replace(path Path, _ *hujson.Value, value json.RawMessage) (patch, bool) {
	old := t.values[path.id()]
	if old == nil || len(old.comments) > 0 {
		return patch{}, false
	}
	return put(old.valueStart, old.end, tomlValue(member("", value).value)), true
}

// remove has no patch, as a table's statements may be anywhere.
func (*tomlPatcher) remove(*hujson.Value, entry) (patch, bool) { return patch{}, false }
