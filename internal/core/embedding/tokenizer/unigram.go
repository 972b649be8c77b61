package tokenizer

import (
	"slices"
	"unicode/utf8"
)

// wordStart is how SentencePiece writes the space before a word.
const wordStart = "▁"

// A spelling is the likeliest way found to spell a word up to some point.
type spelling struct {
	score float64
	size  int // of its last piece, or 0 if none is found yet
	token int
}

// appendLikeliestPieces spells a word with the pieces whose scores have the highest sum.
func (t *Tokenizer) appendLikeliestPieces(tokens []int, word string) []int {
	word = wordStart + word
	best := make([]spelling, len(word)+1)
	for start := range word {
		offer := func(size, token int, score float64) {
			score += best[start].score
			if known := &best[start+size]; known.size == 0 || score > known.score {
				*known = spelling{score, size, token}
			}
		}
		// Any piece for the character outscores this.
		_, characterSize := utf8.DecodeRuneInString(word[start:])
		offer(characterSize, t.Unknown, t.UnknownScore)
		for size, token := range t.piecesAt(emptyHash, word[start:]) {
			if token < len(t.scores) {
				offer(size, token, float64(t.scores[token]))
			}
		}
	}

	var pieces []int
	for end := len(word); end > 0; end -= best[end].size {
		pieces = append(pieces, best[end].token)
	}
	slices.Reverse(pieces)
	bothUnknown := func(a, b int) bool { return a == t.Unknown && b == t.Unknown }
	return append(tokens, slices.CompactFunc(pieces, bothUnknown)...)
}
