package tokenizer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// unknownPenalty is how far below the rarest piece SentencePiece scores an unknown character.
const unknownPenalty = 10

// Compile returns a tokenizer's stored form, for [Open].
func Compile(d Definition) (store.Blobs, error) {
	t := new(Tokenizer)
	if err := t.addSettings(d); err != nil {
		return nil, err
	}
	read := t.readWordPieces
	switch t.Method {
	case unigram:
		read = t.readScoredPieces
	case bytePairs:
		read = t.readBytePairs
	}
	tokens, err := read(d.Model)
	if err != nil {
		return nil, fmt.Errorf("read the vocabulary: %w", err)
	}
	if err := t.addPieces(tokens, d.AddedTokens); err != nil {
		return nil, err
	}

	sections := make([][]byte, sectionCount)
	sections[settingsSection] = wire.Encode(t.settings)
	sections[pieceSection] = store.Cast[byte](t.pieces)
	sections[scoreSection] = store.Cast[byte](t.scores)
	sections[mergeSection] = store.Cast[byte](t.merges)
	sections[characterSection] = t.characters
	return store.Pack(sections), nil
}

func (t *Tokenizer) addSettings(d Definition) error {
	var errs []error
	if d.Lowercase {
		t.Steps = []step{{Kind: lowercase}}
	}
	if d.Normalizer != nil {
		errs = append(errs, d.Normalizer.addTo(t))
	}
	if d.PreTokenizer != nil {
		errs = append(errs, d.PreTokenizer.addTo(t))
	}
	if d.PostProcessor != nil {
		errs = append(errs, d.PostProcessor.addTo(t))
	}
	if t.Method == "" || cmp.Or(d.Model.Type, t.Method) != t.Method {
		errs = append(errs, errors.New("only BERT's WordPiece, SentencePiece's Unigram and byte-level BPE are supported"))
	}
	return cmp.Or(errs...)
}

func (t *Tokenizer) readWordPieces(m model) (tokens map[string]int, err error) {
	if err := json.Unmarshal(m.Vocab, &tokens); err != nil {
		return nil, err
	}
	t.Unknown = tokens[m.UnknownToken]
	t.Continuation = m.Continuation
	t.MaxWordRunes = cmp.Or(m.MaxWordRunes, 100)
	return tokens, nil
}

func (t *Tokenizer) readScoredPieces(m model) (map[string]int, error) {
	var pieces []scoredPiece
	if err := json.Unmarshal(m.Vocab, &pieces); err != nil {
		return nil, err
	}
	t.Unknown = m.UnknownID
	tokens := make(map[string]int, len(pieces))
	for token, piece := range pieces {
		tokens[piece.Text] = token
		t.scores = append(t.scores, float32(piece.Number))
		t.UnknownScore = min(t.UnknownScore, piece.Number-unknownPenalty)
	}
	return tokens, nil
}

func (t *Tokenizer) readBytePairs(m model) (map[string]int, error) {
	var spelt map[string]int
	if err := json.Unmarshal(m.Vocab, &spelt); err != nil {
		return nil, err
	}
	alphabet := byteAlphabet()
	toBytes := func(piece string) string {
		var bytes []byte
		for _, r := range piece {
			bytes = append(bytes, alphabet[r])
		}
		return string(bytes)
	}
	tokens := make(map[string]int, len(spelt))
	for _, piece := range slices.Sorted(maps.Keys(spelt)) {
		tokens[toBytes(piece)] = spelt[piece]
	}

	t.merges = newTable(len(m.Merges))
	for turn, merge := range m.Merges {
		var pair []string
		if json.Unmarshal(merge, &pair) != nil {
			pair = strings.Split(wire.Text(merge), " ") // the older form
		}
		if len(pair) != 2 || turn >= MaxTokens {
			return nil, fmt.Errorf("merge %d is not a pair of pieces", turn)
		}
		t.merges.set(pairHash(toBytes(pair[0]), toBytes(pair[1])), turn)
	}
	return tokens, nil
}

func (t *Tokenizer) addPieces(tokens map[string]int, added []addedToken) error {
	if len(tokens) == 0 {
		return errors.New("the vocabulary is empty")
	}
	for _, token := range added {
		if token.Special {
			delete(tokens, token.Content)
		} else {
			tokens[token.Content] = token.ID
		}
	}
	all := slices.Concat(slices.Collect(maps.Values(tokens)), t.Before, t.After, []int{t.Unknown})
	if slices.Min(all) < 0 || slices.Max(all) >= MaxTokens {
		return fmt.Errorf("tokens must be numbered from 0 to %d", MaxTokens-1)
	}
	t.Tokens = slices.Max(all) + 1

	// In order, so that the same source gives the same bytes.
	t.pieces = newTable(len(tokens))
	for _, piece := range slices.Sorted(maps.Keys(tokens)) {
		t.pieces.set(emptyHash.extend(piece), tokens[piece])
		t.MaxPieceBytes = max(t.MaxPieceBytes, len(piece))
	}
	return nil
}
