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

// A Wording is what may be kept of a prompt or a query: hashes of its words and,
// with a model, its vector, but never its text. It is empty if the text says
// nothing. JSON holds it as one short string.
type Wording []byte

// A wording is a count of words, each word's term and weight, and then the vector, if any.
const (
	maxWordingWords = 32
	wordingWordSize = 5
)

func (r *reading) wording() Wording {
	words := slices.Clone(r.words)
	if len(words) == 0 {
		return nil
	}
	slices.SortStableFunc(words, func(a, b clue) int { return cmp.Compare(b.weight, a.weight) })
	words = words[:min(len(words), maxWordingWords)]
	w := Wording{byte(len(words))}
	for _, word := range words {
		w = appendUint32(w, word.term)
		w = append(w, byte(math.Ceil(min(1, word.weight)*math.MaxUint8)))
	}
	return appendVector(w, r.vector)
}

// split returns the two parts of a wording, or nothing if it is damaged.
func (w Wording) split() (words, vector []byte) {
	if len(w) == 0 || len(w) < 1+int(w[0])*wordingWordSize {
		return nil, nil
	}
	end := 1 + int(w[0])*wordingWordSize
	return w[1:end], w[end:]
}

// words yields each word's term and weight.
func (w Wording) words() iter.Seq2[term, float64] {
	return func(yield func(term, float64) bool) {
		words, _ := w.split()
		for word := range slices.Chunk(words, wordingWordSize) {
			if !yield(term(binary.LittleEndian.Uint32(word)), float64(word[4])/math.MaxUint8) {
				return
			}
		}
	}
}

// earlierClues returns the words of the last prompts. Each prompt counts for less than the one after it.
func (ix *Index) earlierClues(earlier []Wording) (clues []clue) {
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
		stress *= 0.7
	}
	return clues
}
