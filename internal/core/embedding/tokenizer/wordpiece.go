package tokenizer

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// bertWords splits at white space, and makes each punctuation mark a word.
func bertWords(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := range strings.FieldsSeq(text) {
			for rest != "" {
				end := strings.IndexFunc(rest, isPunctuation)
				if end < 0 {
					end = len(rest)
				} else if end == 0 {
					_, end = utf8.DecodeRuneInString(rest)
				}
				if !yield(rest[:end]) {
					return
				}
				rest = rest[end:]
			}
		}
	}
}

func isPunctuation(r rune) bool {
	return unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r)
}

// appendWordPieces spells a word with the longest pieces that fit. One that cannot be spelt whole is unknown.
func (t *Tokenizer) appendWordPieces(tokens []int, word string) []int {
	if utf8.RuneCountInString(word) > t.MaxWordRunes {
		return append(tokens, t.Unknown)
	}
	spelt := tokens
	for lead := emptyHash; word != ""; lead = emptyHash.extend(t.Continuation) {
		var longest, longestToken int
		for size, token := range t.piecesAt(lead, word) {
			longest, longestToken = size, token
		}
		if longest == 0 {
			return append(tokens, t.Unknown)
		}
		spelt = append(spelt, longestToken)
		word = word[longest:]
	}
	return spelt
}

// piecesAt yields the size and the token of each piece that begins text, shortest first.
// The pieces' keys start with what lead is the hash of.
func (t *Tokenizer) piecesAt(lead hash, text string) iter.Seq2[int, int] {
	return func(yield func(size, token int) bool) {
		key := lead
		for size := 1; size <= min(len(text), t.MaxPieceBytes); size++ {
			key = key.extend(text[size-1 : size])
			if size < len(text) && !utf8.RuneStart(text[size]) {
				continue
			}
			if token, found := t.pieces.get(key); found && !yield(size, token) {
				return
			}
		}
	}
}
