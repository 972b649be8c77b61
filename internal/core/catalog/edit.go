package catalog

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/platform/stamp"
	"github.com/skillgate/skillgate/internal/platform/store"
	"github.com/skillgate/skillgate/skill"
)

// An editor follows the commonest change, an edit of a skill's text, by reading
// that skill alone. It gives up on whatever could affect another entry.
type editor struct {
	Sources
	old     *Catalog
	stamps  [][]byte
	entries map[int]Entry // those that were read again, by position
}

// edit returns what build would, if the paths that changed are only such edits.
func (s Sources) edit(old *Catalog, changed []string) (edited sections, ok bool) {
	if len(changed) > maxEdits {
		return edited, false
	}
	e := editor{Sources: s, old: old, stamps: old.stored.items(stampSection), entries: map[int]Entry{}}
	for _, path := range changed {
		position, found := old.standaloneAt(path)
		if !found {
			return edited, false
		}
		if _, done := e.entries[position]; !done && !e.readAgain(position) {
			return edited, false
		}
	}
	return e.result(), true
}

// standaloneAt finds the standalone skill of which path is the file or the folder.
func (c *Catalog) standaloneAt(path string) (position int, found bool) {
	// The skill's record holds the path, which is quicker to see than to decode.
	wanted := []byte(path)
	for i := range c.Skills {
		if !bytes.Contains(c.stored.list(entrySection).At(i), wanted) {
			continue
		}
		if e := c.Entry(i); e.standalone && (e.Skill.Path == path || e.Skill.Dir == path) {
			return i, true
		}
	}
	return 0, false
}

// readAgain reads a skill's folder, and reports whether the rest of the catalog can stay as it is.
func (e *editor) readAgain(position int) bool {
	entry := e.old.Entry(position)
	before := entry.Skill
	found := discover(before.Dir)
	if len(found.skills) != 1 {
		return false
	}
	after := found.skills[0]
	if after.Path != before.Path || after.Name != before.Name || after.ModelInvocable != before.ModelInvocable {
		return false
	}
	known := slices.DeleteFunc(e.old.Problems(), func(p skill.Problem) bool { return !liesIn(before.Dir, p.Path) })
	if !slices.Equal(found.problems, known) || !e.restamp(before.Dir, found.stamps) {
		return false
	}

	after.Plugin, after.PluginRoot, after.Within = before.Plugin, before.PluginRoot, before.Within
	entry.Skill = after
	entry.Description = after.Description
	e.entries[position] = entry
	return true
}

// restamp replaces the stamps in a folder, and reports whether they are of the same paths as before.
func (e *editor) restamp(dir string, stamps [][]byte) bool {
	for i, old := range e.stamps {
		path := stamp.Stamp(old).Path()
		if !liesIn(dir, path) {
			continue
		}
		if len(stamps) == 0 || stamp.Stamp(stamps[0]).Path() != path {
			return false
		}
		e.stamps[i] = stamps[0]
		stamps = stamps[1:]
	}
	return len(stamps) == 0
}

// liesIn reports whether a path that was found by walking from dir or from above it is dir or is in it.
func liesIn(dir, path string) bool {
	rest, found := strings.CutPrefix(path, dir)
	return found && (rest == "" || rest[0] == filepath.Separator)
}

func (e *editor) result() sections {
	result := e.old.stored
	records := result.items(entrySection)
	digests := slices.Clone(result.digests())
	from := make([]int, len(records))
	for i := range from {
		from[i] = i
	}
	docs := make([]route.Doc, len(records))
	for i, entry := range e.entries {
		records[i] = encode(entry.code)
		docs[i] = e.doc(entry, "")
		if digest := e.digestOf(records[i], docs[i]); digest != digests[i] {
			digests[i] = digest
			from[i] = route.Changed
		}
	}

	result[stampSection] = store.Pack(e.stamps)
	if !slices.Contains(from, route.Changed) {
		return result
	}
	result[digestSection] = store.Cast[byte](digests)
	var packing sync.WaitGroup
	packing.Go(func() { result[entrySection] = store.Pack(records) })
	e.index(&result, e.old, from, docs)
	packing.Wait()
	return result
}
