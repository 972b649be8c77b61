package tokenizer

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxMergedBytes cuts an endless word into parts, as merging takes the square of a word's length.
const maxMergedBytes = 512

// spacedWords splits text as GPT-2 does: into runs of one class of character, each with the space before it.
func (t *Tokenizer) spacedWords(text string) iter.Seq[string] {
	if t.LeadingSpace && text != "" {
		text = " " + text
	}
	return func(yield func(string) bool) {
		for rest := text; rest != ""; {
			end := wordEnd(rest[:min(len(rest), maxMergedBytes)])
			if !yield(rest[:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

type class int

const (
	letter class = iota
	number
	space
	other
)

func classOf(r rune) class {
	switch {
	case unicode.IsLetter(r):
		return letter
	case unicode.IsNumber(r):
		return number
	case unicode.IsSpace(r):
		return space
	}
	return other
}

func wordEnd(text string) int {
	for _, ending := range []string{"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"} {
		if strings.HasPrefix(text, ending) {
			return len(ending)
		}
	}
	body := strings.TrimPrefix(text, " ")
	first, _ := utf8.DecodeRuneInString(body)
	run := classOf(first)
	end := len(text) - len(strings.TrimLeftFunc(body, func(r rune) bool { return classOf(r) == run }))
	if run == space && end < len(text) {
		// The last of several spaces is left for the next word.
		if _, size := utf8.DecodeLastRuneInString(text[:end]); size < end {
			return end - size
		}
	}
	return end
}

// appendMergedBytes starts from a word's bytes, and joins neighbours in the order that training did.
func (t *Tokenizer) appendMergedBytes(tokens []int, word string) []int {
	cuts := make([]int, len(word)+1) // where each piece starts, and the last ends
	for i := range cuts {
		cuts[i] = i
	}
	for {
		next, earliest := 0, MaxTokens
		for i := 1; i < len(cuts)-1; i++ {
			turn, found := t.merges.get(pairHash(word[cuts[i-1]:cuts[i]], word[cuts[i]:cuts[i+1]]))
			if found && turn < earliest {
				next, earliest = i, turn
			}
		}
		if next == 0 {
			break
		}
		cuts = slices.Delete(cuts, next, next+1)
	}
	for i := range len(cuts) - 1 {
		if token, found := t.pieces.get(emptyHash.extend(word[cuts[i]:cuts[i+1]])); found {
			tokens = append(tokens, token)
		}
	}
	return tokens
}

func pairHash(left, right string) hash {
	return emptyHash.extend(string(rune(len(left)))).extend(left).extend(right)
}

// byteAlphabet maps the characters of a byte-level vocabulary to the bytes that they stand for.
// A visible Latin-1 character is itself, and the other bytes are numbered from U+0100.
func byteAlphabet() map[rune]byte {
	alphabet := map[rune]byte{}
	standIn := rune(0x100)
	for r := range rune(0x100) {
		if r != ' ' && unicode.IsPrint(r) {
			alphabet[r] = byte(r)
		} else {
			alphabet[standIn] = byte(r)
			standIn++
		}
	}
	return alphabet
}
