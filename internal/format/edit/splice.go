package edit

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// A splice is a change as text: at offset At, between Before and After, Old became New.
type splice struct {
	At     int    `json:"at"`
	Before string `json:"before"`
	Old    string `json:"old"`
	New    string `json:"new"`
	After  string `json:"after"`
}

// contextSize is how much text on each side of a splice helps to find it again.
const contextSize = 32

func spliceBetween(before, after string) splice {
	start := 0
	for start < min(len(before), len(after)) && before[start] == after[start] {
		start++
	}
	start = runeStart(before, start)
	tail := 0
	for tail < min(len(before), len(after))-start && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	for tail > 0 && !utf8.RuneStart(before[len(before)-tail]) {
		tail--
	}
	end := len(before) - tail
	return splice{
		At:     start,
		Before: lastContext(before[:start]),
		Old:    before[start:end],
		New:    after[start : len(after)-tail],
		After:  firstContext(before[end:]),
	}
}

// runeStart moves i back to a character's first byte: JSON cannot store half of one.
func runeStart(text string, i int) int {
	for i > 0 && i < len(text) && !utf8.RuneStart(text[i]) {
		i--
	}
	return i
}

// places returns the offsets in text at which the splice may have been made, the likeliest first.
func (s splice) places(text string) []int {
	var places []int
	if from := s.At - len(s.Before); from >= 0 && from <= len(text) && strings.HasPrefix(text[from:], s.Before+s.New+s.After) {
		places = append(places, s.At)
	}
	for _, around := range s.contexts() {
		if i := strings.Index(text, around[0]+s.New+around[1]); i >= 0 {
			places = append(places, i+len(around[0]))
		}
	}
	return places
}

// contexts returns the texts before and after it by which a splice is known, the surest first.
func (s splice) contexts() [][2]string {
	return [][2]string{{s.Before, s.After}, {s.Before, ""}, {"", s.After}}
}

func firstContext(text string) string { return text[:runeStart(text, min(len(text), contextSize))] }

func lastContext(text string) string { return text[runeStart(text, max(0, len(text)-contextSize)):] }

// Rewind returns the text that changes were made in, given exactly the text that
// they led to. Unlike [Doc.Revert] it need not parse, and so is quick for thousands.
func Rewind(data []byte, changes []Change) []byte {
	start := len(data) - len(bytes.TrimPrefix(data, []byte(byteOrderMark)))
	text := &gapText{head: bytes.Clone(data)}
	for _, c := range slices.Backward(changes) {
		text.unsplice(c.Splice, start+c.Splice.At)
	}
	return text.upTo(text.len())
}
