package lint

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// strays get in by copying and pasting, and can go without changing any meaning.
var strays = []rune{'\u00AD', '\u200B', '\u2060', '\uFEFF'}

// checkHidden reports characters that a model reads and a reviewer does not see.
func (f *file) checkHidden() {
	number, reported := 0, 0
	for line := range strings.Lines(f.doc.Text) {
		number++
		hidden := hiddenIn(line)
		if len(hidden) == 0 {
			continue
		}
		var names []string
		for _, r := range slices.Compact(slices.Sorted(slices.Values(hidden))) {
			names = append(names, fmt.Sprintf("%U", r))
		}
		p := f.warnf("hidden-unicode", number, "this line has invisible characters (%s), which a model reads all the same; delete them", few(names))
		if !slices.ContainsFunc(hidden, func(r rune) bool { return !slices.Contains(strays, r) }) {
			p.edit = deleteStrays
		}
		reported++
		if reported == maxPerRule {
			return
		}
	}
}

func hiddenIn(line string) (hidden []rune) {
	var previous rune
	for i := 0; i < len(line); {
		if i+8 <= len(line) && isPlainASCII(line[i:i+8]) {
			previous = 0
			i += 8
			continue
		}
		if c := line[i]; ' ' <= c && c < 0x7f || c == '\n' || c == '\t' {
			previous = 0
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(line[i:])
		if r == '🏴' {
			size += flagLength(line[i+size:])
		}
		if isInvisible(r) && !isSpelling(previous, r, line[i+size:]) {
			hidden = append(hidden, r)
		}
		previous = r
		i += size
	}
	return hidden
}

// isPlainASCII tests eight bytes at once for lying between the space and the tilde, as nearly all do.
func isPlainASCII(eight string) bool {
	const ones = 0x0101010101010101
	word := binary.LittleEndian.Uint64([]byte(eight))
	return (word|(word+ones)|(word-' '*ones))&(0x80*ones) == 0
}

func isInvisible(r rune) bool {
	if 0x2010 <= r && r < 0x2028 || 0x2070 <= r && r < 0x3000 {
		return false // punctuation, arrows and box drawing, which are most of what is not ASCII
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

// isSpelling reports whether an invisible character is part of how an emoji or a word is written.
// A previous character in ASCII is given as 0.
func isSpelling(previous, r rune, rest string) bool {
	next, _ := utf8.DecodeRuneInString(rest)
	followsSign := previous != 0 && !isInvisible(previous)
	switch {
	case unicode.Is(unicode.Variation_Selector, r):
		return followsSign || next == '\u20E3' // a keycap
	case r == '\u200C' || r == '\u200D':
		return followsSign || previous == '\uFE0F'
	case r == '\u200E' || r == '\u200F':
		return unicode.In(previous, unicode.Arabic, unicode.Hebrew) || unicode.In(next, unicode.Arabic, unicode.Hebrew)
	}
	return false
}

// flagLength measures the few tag characters that make a black flag the flag of a region.
func flagLength(rest string) int {
	code, _, closed := strings.Cut(rest[:min(len(rest), 32)], "\U000E007F")
	if !closed || strings.ContainsFunc(code, func(r rune) bool { return r < 0xE0030 || r > 0xE007A }) {
		return 0
	}
	return len(code) + len("\U000E007F")
}
