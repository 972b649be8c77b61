// Package tokenizer splits text into the tokens that an encoder was trained on.
//
// [Compile] turns a model's tokenizer.json into tables, once. [Open] uses them
// where they lie, so a new process pays only for the pieces that it looks up.
// Text stays text: "[SEP]" in a prompt is spelt out like any other word.
package tokenizer

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/skillgate/skillgate/internal/platform/store"
)

// The ways to split a word, as tokenizer.json names them.
const (
	wordPiece = "WordPiece"
	unigram   = "Unigram"
	bytePairs = "BPE"
)

// maxBytesPerToken bounds how much of a long text is read for the tokens that are wanted.
const maxBytesPerToken = 64

// The sections of a compiled tokenizer.
const (
	settingsSection = iota
	pieceSection
	scoreSection
	mergeSection
	characterSection
	sectionCount
)

type settings struct {
	Method        string
	Steps         []step // of normalizing
	Before, After []int  // the tokens around every text
	Tokens        int    // one more than the highest
	Unknown       int
	MaxPieceBytes int

	Continuation string  // WordPiece: leads a piece that does not begin a word
	MaxWordRunes int     // WordPiece: a longer word is unknown
	UnknownScore float64 // Unigram
	LeadingSpace bool    // BPE: the first word gets a space like the others
}

// A Tokenizer is safe for concurrent use.
type Tokenizer struct {
	settings
	pieces     table     // to tokens
	scores     []float32 // Unigram: each token's log probability
	merges     table     // BPE: pairs of pieces to their turn to be joined
	characters characterMap
}

// Open reads what [Compile] made, in place.
func Open(compiled store.Blobs) (*Tokenizer, error) {
	t := &Tokenizer{
		pieces:     store.Cast[uint64](compiled.At(pieceSection)),
		scores:     store.Cast[float32](compiled.At(scoreSection)),
		merges:     store.Cast[uint64](compiled.At(mergeSection)),
		characters: compiled.At(characterSection),
	}
	return t, json.Unmarshal(compiled.At(settingsSection), &t.settings)
}

// Size returns one more than the highest token.
func (t *Tokenizer) Size() int { return t.Tokens }

// Encode returns the tokens of a text, with those that the model expects around
// it. Where there would be more than limit, the text's end is left out.
func (t *Tokenizer) Encode(text string, limit int) []int {
	text = strings.TrimSpace(text)
	text = strings.ToValidUTF8(text[:min(len(text), limit*maxBytesPerToken)], "")
	for _, step := range t.Steps {
		text = t.normalize(step, text)
	}

	split, spell := bertWords, t.appendWordPieces
	switch t.Method {
	case unigram:
		split, spell = strings.FieldsSeq, t.appendLikeliestPieces
	case bytePairs:
		split, spell = t.spacedWords, t.appendMergedBytes
	}
	room := max(0, limit-len(t.After))
	tokens := append(make([]int, 0, limit), t.Before...)
	for word := range split(text) {
		if len(tokens) >= room {
			break
		}
		tokens = spell(tokens, word)
	}
	tokens = append(tokens[:min(len(tokens), room)], t.After...)
	return tokens[:min(len(tokens), limit)]
}

// Knows reports whether few of a text's first tokens are unknown, as many are in a script that the model was not made for.
func (t *Tokenizer) Knows(text string, limit int) bool {
	const mostUnknown = 0.2
	isASCII := len(text) == utf8.RuneCountInString(text)
	if isASCII || t.Method == bytePairs {
		return true
	}
	tokens := t.Encode(text, limit)
	unknown := 0
	for _, token := range tokens {
		if token == t.Unknown {
			unknown++
		}
	}
	return float64(unknown) <= mostUnknown*float64(len(tokens)-len(t.Before)-len(t.After))
}
