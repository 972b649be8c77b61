package route

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// typoTerms returns a term for each half of a name. One typo leaves one of them whole.
func typoTerms(name string) []term {
	letters := []rune(strings.ToLower(name))
	return halves(letters, len(letters))
}

// halves returns the terms for the start and the end of letters, cut as in a name
// of this length. The letter between them is in neither, since a swap may span it.
func halves(letters []rune, length int) []term {
	start := letters[:length/2]
	end := letters[len(letters)-max(0, length-length/2-1):]
	return []term{hash(firstHalfSeed+term(length), string(start)), hash(secondHalfSeed+term(length), string(end))}
}

// misnamed returns the documents with a name or alias one typo from name, in order.
func (ix *Index) misnamed(name string, eligible func(int) bool) (docs []int) {
	typed := []byte(name)
	isNear := func(spelling []byte) bool { return oneTypoApart(typed, spelling) }
	letters := []rune(strings.ToLower(name))
	for length := max(0, len(letters)-1); length <= len(letters)+1; length++ {
		for _, half := range halves(letters, length) {
			for doc := range ix.docsUnder(half) {
				if ix.hasSpelling(doc, isNear) && eligible(doc) {
					docs = append(docs, doc)
				}
			}
		}
	}
	slices.Sort(docs)
	return slices.Compact(docs)
}

// mistyped returns the only document whose name is one typo from a text that is
// no name itself. An ordinary word is no typo: "next" does not mean "text".
func (ix *Index) mistyped(text string, eligible func(int) bool) (int, bool) {
	if len(text) > maxName || utf8.RuneCountInString(text) < 3 || len(ix.named(text)) > 0 {
		return 0, false
	}
	if _, known := ix.find(wordTerm(fold(text))); known.commonness != rare {
		return 0, false
	}
	docs := ix.misnamed(text, eligible)
	if len(docs) != 1 {
		return 0, false
	}
	return docs[0], true
}

// oneTypoApart reports whether inserting, deleting or changing one character,
// or swapping two neighbours, makes a equal b in any letter case.
func oneTypoApart(a, b []byte) bool {
	if len(a)-len(b) > utf8.UTFMax || len(b)-len(a) > utf8.UTFMax {
		return false
	}
	for len(a) > 0 || len(b) > 0 {
		x, i := utf8.DecodeRune(a)
		y, j := utf8.DecodeRune(b)
		if i > 0 && j > 0 && (x == y || unicode.ToLower(x) == unicode.ToLower(y)) {
			a, b = a[i:], b[j:]
			continue
		}
		if bytes.EqualFold(a[i:], b) || bytes.EqualFold(a, b[j:]) || bytes.EqualFold(a[i:], b[j:]) {
			return true
		}
		return i+j <= min(len(a), len(b)) && bytes.EqualFold(a[i+j:], b[i+j:]) &&
			bytes.EqualFold(a[:i], b[j:i+j]) && bytes.EqualFold(a[i:i+j], b[:j])
	}
	return false
}
