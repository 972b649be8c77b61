package edit

import (
	"bytes"
	"slices"
)

// bulkFrom is the number of changes from which it costs too much to read the file anew for each.
const bulkFrom = 32

// RevertBulk takes back many changes for the cost of reading the file a few times.
// It returns those that it leaves to [Doc.Revert], oldest first: the ones that
// somebody has overtaken, or all if they are few, as Revert restores more of their wording.
func (d *Doc) RevertBulk(changes []Change) (left []Change) {
	if len(changes) < bulkFrom {
		return changes
	}
	return d.revertTogether(changes)
}

func (d *Doc) revertTogether(changes []Change) (left []Change) {
	tree := d.tree.Clone() // edits of the text alter the document's own
	want := &draft{entry: entry{value: &tree}}
	var splices []splice
	for _, c := range slices.Backward(changes) {
		edited, ok := want.revert(c)
		if edited {
			splices = append(splices, c.Splice)
		}
		if !ok {
			left = append(left, c)
		}
	}
	slices.Reverse(left)

	// Prefer the original wording, if it can be found and says the same.
	if text, found := unsplice(d.text, splices); found {
		if now, err := d.syntax.parse(text); err == nil && sameSettings(want.now().value, &now) {
			d.swap(text, &d.tree, now)
			return left
		}
	}
	if _, isTOML := d.syntax.(tomlSyntax); isTOML {
		d.become(followInTOML(d.text, want))
	}
	logged := d.changes
	d.Together(func() { d.follow(nil, want) })
	d.changes = logged // as with Revert, to take a change back is not one
	return left
}

// follow edits the object or array at path until it says what its draft does.
func (d *Doc) follow(path Path, want *draft) {
	var added []entry
	for _, child := range want.inner {
		switch {
		case child.removed && child.named:
			d.Remove(path.To(child.key))
		case child.removed:
			d.Drop(path, child.json())
		case child.added:
			added = append(added, child.now())
		case child.replaced:
			d.Set(path.To(child.key), child.json())
		case child.isOpen():
			d.follow(path.To(child.key), child)
		}
	}
	slices.Reverse(added) // the last to have gone was the first to come back
	atOnce := max(1, len(added))
	if _, isTOML := d.syntax.(tomlSyntax); isTOML {
		atOnce = 1 // each has a place of its own
	}
	for entries := range slices.Chunk(added, atOnce) {
		d.Add(path, join(entries))
	}
}

// followInTOML removes whole statements in one pass, as a table's may be anywhere and so make no patch.
func followInTOML(text string, want *draft) string {
	edited := newGapText(text)
	for _, s := range slices.Backward(statements(text)) {
		target, rest := want.walk(s.path)
		goesWithItsTable := s.nested && len(s.path)-len(rest) < s.table
		if len(rest) > 0 && target.kind() == '{' && !goesWithItsTable {
			edited.apply(cutStatement(s))
		}
	}
	return edited.String()
}

// unsplice takes back splices in a text that has been edited elsewhere since, if it finds them all.
func unsplice(edited string, splices []splice) (string, bool) {
	text := newGapText(edited)
	shift := 0 // by which the last one had moved, and so most likely the next
	misses := 0
	for _, s := range splices {
		at := -1
		for _, around := range s.contexts() {
			at = placeNear(text, s.At+shift, around[0], s.New+around[1])
			if at >= 0 {
				break
			}
			misses++
		}
		// Each miss reads the whole text, and many mean that it has been laid out anew.
		if at < 0 || misses > bulkFrom {
			return "", false
		}
		shift = at - s.At
		text.unsplice(s, at)
	}
	return text.String(), true
}

// placeNear looks ever further from a guess for an offset between two texts. It returns -1 if there is none.
func placeNear(text *gapText, guess int, before, after string) int {
	guess = min(max(guess, 0), text.len())
	wanted := []byte(before + after)
	for reach := 0; reach <= 2*text.len(); reach = 2*reach + 1 {
		from := max(0, guess-reach-len(before))
		to := min(text.len(), guess+reach+len(after))
		if i := bytes.Index(text.upTo(to)[from:], wanted); i >= 0 {
			return from + i + len(before)
		}
	}
	return -1
}
