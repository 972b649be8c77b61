package edit

import "slices"

// A gapText is a text in which a replacement costs only its distance from the one before.
type gapText struct {
	head []byte // up to the last replacement
	tail []byte // the rest, backwards
}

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
func (t *gapText) unsplice(s splice, at int) {
	end := at + len(s.New)
	t.upTo(end)
	slices.Reverse(t.head[end:])
	t.tail = append(t.tail, t.head[end:]...)
	t.head = append(t.head[:at], s.Old...)
}
