package edit

import (
	"encoding/json"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// A draft is a value apart from its text, so that an edit costs only what it
// touches. It remembers how it has come to differ from the text.
type draft struct {
	entry
	added, removed, replaced bool

	// Its entries, once one has been asked for.
	inner      []*draft
	byIdentity map[string][]*draft // several, where the text has duplicates
}

func (n *draft) kind() hujson.Kind { return n.value.Value.Kind() }

func (n *draft) isOpen() bool { return n.byIdentity != nil }

func (n *draft) open() {
	if n.isOpen() {
		return
	}
	n.byIdentity = map[string][]*draft{}
	for _, e := range entriesOf(n.value) {
		n.append(&draft{entry: e})
	}
}

func (n *draft) append(child *draft) {
	identity := child.identity()
	n.inner = append(n.inner, child)
	n.byIdentity[identity] = append(n.byIdentity[identity], child)
}

func (n *draft) child(identity string) *draft {
	n.open()
	if all := n.byIdentity[identity]; len(all) > 0 {
		return all[len(all)-1]
	}
	return nil
}

func (n *draft) remove(identity string) {
	for _, child := range n.byIdentity[identity] {
		child.removed = true
	}
	delete(n.byIdentity, identity)
}

// walk follows path as far as it leads, and returns the keys that remain.
func (n *draft) walk(path Path) (reached *draft, rest Path) {
	for len(path) > 0 && n.kind() == '{' && n.child(path[0]) != nil {
		n = n.child(path[0])
		path = path[1:]
	}
	return n, path
}

// now returns the entry as it has become.
func (n *draft) now() entry {
	if !n.isOpen() {
		return n.entry
	}
	var entries []entry
	for _, child := range n.inner {
		if !child.removed {
			entries = append(entries, child.now())
		}
	}
	e := n.entry
	switch {
	case len(entries) > 0:
		e.value = member("", join(entries)).value
	case n.kind() == '{':
		e.value = &hujson.Value{Value: &hujson.Object{}}
	case n.kind() == '[':
		e.value = &hujson.Value{Value: &hujson.Array{}}
	}
	return e
}

func (n *draft) json() json.RawMessage { return plain(n.now().value) }

// revert is [Doc.Revert] for a draft. It also reports false where that would fail.
func (n *draft) revert(c Change) (edited, ok bool) {
	target, rest := n.walk(c.Path)
	var current json.RawMessage
	if len(rest) == 0 && c.Op == Set {
		current = target.json()
	}
	switch {
	case c.Op == Add:
		edited = len(rest) == 0 && target.drop(c.New)
	case c.Op == Drop && len(rest) == 0:
		if target.kind() != hujson.Kind(c.Old[0]) {
			return false, false
		}
		edited = target.add(c.Old)
	case c.Op == Set && wire.Equal(current, c.Old):
	case c.Op == Set && !wire.Equal(current, c.New), len(rest) > 0 && target.kind() != '{':
		return false, false
	default:
		n.set(c.Path, c.Old)
		edited = true
	}
	if edited {
		n.prune(c)
	}
	return edited, true
}

// set puts a value at path, or with nil removes the one that is there.
func (n *draft) set(path Path, value json.RawMessage) {
	switch target, rest := n.walk(path); {
	case value == nil:
		parent, _ := n.walk(path[:len(path)-1])
		parent.remove(target.key)
	case len(rest) == 0:
		*target = draft{entry: member(target.key, value), added: target.added, replaced: true}
	default:
		target.append(&draft{entry: nested(rest, value), added: true})
	}
}

func (n *draft) add(values json.RawMessage) (edited bool) {
	for _, e := range entriesIn(values) {
		if n.child(e.identity()) == nil {
			n.append(&draft{entry: e, added: true})
			edited = true
		}
	}
	return edited
}

func (n *draft) drop(values json.RawMessage) (edited bool) {
	for _, e := range entriesIn(values) {
		if child := n.child(e.identity()); child != nil && child.now().canonical() == e.canonical() {
			n.remove(e.identity())
			edited = true
		}
	}
	return edited
}

func (n *draft) prune(c Change) {
	for depth := len(c.Path); depth > c.Depth; depth-- {
		target, rest := n.walk(c.Path[:depth])
		target.open()
		if len(rest) == 0 && len(target.byIdentity) == 0 && slices.Contains([]hujson.Kind{'{', '['}, target.kind()) {
			n.set(c.Path[:depth], nil)
		}
	}
}
