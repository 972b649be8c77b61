package route

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math"
	"slices"
)

// MaxEarlier is how many of a conversation's earlier prompts are read with a new one.
const MaxEarlier = 3

// A Wording is what may be kept of a prompt or a query: hashes of its words, and
// never its text. It is empty if the text says nothing. JSON holds it as one short string.
type Wording []byte

// A wording has a term and a byte of weight for each of the most telling words.
const (
	maxWordingWords = 32
	wordingWordSize = 5
)

func (r *reading) wording() (w Wording) {
	words := slices.Clone(r.words)
	slices.SortStableFunc(words, func(a, b clue) int { return cmp.Compare(b.weight, a.weight) })
	for _, word := range words[:min(len(words), maxWordingWords)] {
		w = appendUint32(w, word.term)
		w = append(w, byte(math.Ceil(min(1, word.weight)*math.MaxUint8)))
	}
	return w
}

// words yields each word's term and weight.
func (w Wording) words() iter.Seq2[term, float64] {
	return func(yield func(term, float64) bool) {
		for rest := w; len(rest) >= wordingWordSize; rest = rest[wordingWordSize:] {
			if !yield(term(binary.LittleEndian.Uint32(rest)), float64(rest[4])/math.MaxUint8) {
				return
			}
		}
	}
}

// earlierClues returns the words of the last prompts. Each prompt counts for less than the one after it.
func (ix *Index) earlierClues(earlier []Wording) (clues []clue) {
	const fading = 0.7
	seen := map[term]bool{}
	stress := 1.0
	for _, w := range slices.Backward(earlier[max(0, len(earlier)-MaxEarlier):]) {
		for t, weight := range w.words() {
			list, known := ix.find(t)
			if list.len() > 0 && !seen[t] {
				seen[t] = true
				clues = append(clues, clue{term: t, postings: list, worth: stress * known.commonness.worth(), weight: stress * weight})
			}
		}
		stress *= fading
	}
	return clues
}
