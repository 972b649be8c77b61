package embedding

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"unicode/utf8"
)

// A piece is a word, or a part of one, that the source model has a vector for.
type piece struct {
	text    string
	initial bool    // it begins a word
	token   int     // its row in the source
	weight  float64 // from 0 for the commonest pieces to 1 for the rarest
}

// A piece has half the full weight at this probability, or at this rank where
// the tokenizer records only an order. This is smooth inverse frequency.
const (
	halfWeightProbability = 2e-5
	halfWeightRank        = 300
)

// key returns the piece as Embed looks it up, or "" if it never would.
func (p piece) key() string {
	text := strings.ToLower(p.text)
	switch {
	case text == "", len(text) > maxPieceBytes, strings.ContainsFunc(text, func(r rune) bool { return !isWordRune(r) }):
		return ""
	case p.initial:
		return string(wordStart) + text
	}
	return text
}

// readVocabulary returns the usable pieces of a tokenizer.json, commonest
// first. Of pieces that differ only in case, it keeps the commonest.
func readVocabulary(path string) ([]piece, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	pieces, err := parseTokenizer(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", tokenizerFile, err)
	}
	return pieces, nil
}

func parseTokenizer(data []byte) (pieces []piece, err error) {
	var tokenizer struct {
		Model struct {
			Type   string
			Prefix string `json:"continuing_subword_prefix"`
			Vocab  json.RawMessage
		}
	}
	if err := json.Unmarshal(data, &tokenizer); err != nil {
		return nil, err
	}
	switch model := tokenizer.Model; model.Type {
	case "Unigram":
		pieces, err = unigramPieces(model.Vocab)
	case "WordPiece":
		pieces, err = wordPieces(model.Vocab, model.Prefix)
	default:
		err = fmt.Errorf("the tokenizer's type is %q, and only WordPiece and Unigram are supported", model.Type)
	}
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Compare(a.weight, b.weight) })
	seen := map[string]bool{"": true}
	pieces = slices.DeleteFunc(pieces, func(p piece) bool {
		key := p.key()
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
	if len(pieces) == 0 {
		return nil, errors.New("the vocabulary has no words")
	}
	return pieces, nil
}

// unigramPieces reads a list of pairs: a piece and its log probability.
func unigramPieces(vocabulary json.RawMessage) ([]piece, error) {
	var pairs [][2]any
	if err := json.Unmarshal(vocabulary, &pairs); err != nil {
		return nil, err
	}
	pieces := make([]piece, len(pairs))
	for token, pair := range pairs {
		text, isText := pair[0].(string)
		score, isScore := pair[1].(float64)
		if !isText || !isScore {
			return nil, fmt.Errorf("token %d is not a piece with its score", token)
		}
		text, initial := strings.CutPrefix(text, "▁")
		pieces[token] = piece{text, initial, token, halfWeightProbability / (halfWeightProbability + math.Exp(score))}
	}
	return pieces, nil
}

// wordPieces reads a map from pieces to tokens. The tokens are numbered by
// falling frequency, except that single characters come first.
func wordPieces(vocabulary json.RawMessage, continuation string) ([]piece, error) {
	var tokens map[string]uint32
	if err := json.Unmarshal(vocabulary, &tokens); err != nil {
		return nil, err
	}
	inOrder := func(a, b string) int { return cmp.Or(cmp.Compare(tokens[a], tokens[b]), cmp.Compare(a, b)) }
	var pieces []piece
	rank := 1.0
	for _, spelling := range slices.SortedFunc(maps.Keys(tokens), inOrder) {
		text, continues := strings.CutPrefix(spelling, continuation)
		p := piece{text, !continues, int(tokens[spelling]), rank / (rank + halfWeightRank)}
		if p.key() != "" && utf8.RuneCountInString(text) > 1 {
			rank++
		}
		pieces = append(pieces, p)
	}
	return pieces, nil
}
