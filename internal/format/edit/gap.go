package edit

import (
	"slices"
	"unicode/utf8"
)

// A gapText is a text in which a replacement costs only its distance from the one before.
type gapText struct {
	head []byte // up to the last replacement
	tail []byte // the rest, backwards

	newline string
}

func newGapText(text string) *gapText { return &gapText{head: []byte(text), newline: newline(text)} }

func (t *gapText) String() string { return string(t.upTo(t.len())) }

func (t *gapText) len() int { return len(t.head) + len(t.tail) }

// upTo returns the text before an offset, which holds until the next call.
func (t *gapText) upTo(end int) []byte {
	for len(t.head) < end {
		last := len(t.tail) - 1
		t.head = append(t.head, t.tail[last])
		t.tail = t.tail[:last]
	}
	return t.head[:end]
}

// unsplice takes back a splice that was made at an offset.
func (t *gapText) unsplice(s splice, at int) { t.replace(at, at+len(s.New), s.Old) }

func (t *gapText) replace(start, end int, replacement string) {
	t.upTo(end)
	slices.Reverse(t.head[end:])
	t.tail = append(t.tail, t.head[end:]...)
	t.head = append(t.head[:start], replacement...)
}

// patchReach is how much text on each side a patch is shown. It needs only the blanks and blank lines there.
const patchReach = 256

// apply makes a patch, and returns what it did.
func (t *gapText) apply(p patch) splice {
	text := t.upTo(min(t.len(), p.end+patchReach+utf8.UTFMax))
	from := max(0, p.start-patchReach)
	to := min(len(text), p.end+patchReach)
	for to < len(text) && !utf8.RuneStart(text[to]) {
		to++
	}
	lead := ""
	if from > 0 {
		lead = t.newline // the file's first line says how all end
	}
	near := lead + string(text[from:to])
	origin := from - len(lead)

	s := spliceBetween(near, p.change(near, p.start-origin, p.end-origin))
	s.At += origin
	t.replace(s.At, s.At+len(s.Old), s.New)
	return s
}
