package edit

import (
	"encoding/json"

	"github.com/tailscale/hujson"
)

// A patch is an edit of the text from start to end, which looks only at what is near that.
type patch struct {
	start, end int
	change     func(text string, start, end int) string
	rank       int  // of those with one start, the lowest comes first
	alone      bool // it changes how the next entry of its object or array is put in or taken out
}

// atTheEnd is the rank of a patch that goes after all else in the file.
const atTheEnd = 1

// A patcher plans edits of one text. Its methods report false for one that takes more than a patch.
type patcher interface {
	insert(path Path, container *hujson.Value, entries []entry) (patch, bool)
	replace(path Path, old *hujson.Value, value json.RawMessage) (patch, bool)
	remove(container *hujson.Value, e entry) (patch, bool)
}

func put(start, end int, replacement string) patch {
	return patch{start: start, end: end, change: func(text string, start, end int) string {
		return text[:start] + replacement + text[end:]
	}}
}

func (p patch) applyTo(text string) string { return p.change(text, p.start, p.end) }
