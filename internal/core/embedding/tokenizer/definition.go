package tokenizer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// A Definition is what matters of a tokenizer.json.
type Definition struct {
	Normalizer    *normalizer
	PreTokenizer  *preTokenizer  `json:"pre_tokenizer"`
	PostProcessor *postProcessor `json:"post_processor"`
	AddedTokens   []addedToken   `json:"added_tokens"`
	Model         model

	Lowercase bool `json:"-"` // whether the model's other files ask for lower case first
}

type model struct {
	Type         string
	Vocab        json.RawMessage
	Merges       []json.RawMessage
	UnknownID    int    `json:"unk_id"`
	UnknownToken string `json:"unk_token"`
	Continuation string `json:"continuing_subword_prefix"`
	MaxWordRunes int    `json:"max_input_chars_per_word"`
}

type addedToken struct {
	ID      int
	Content string
	Special bool
}

// FromVocabulary returns the tokenizer of an older BERT model, which has only a vocab.txt.
func FromVocabulary(lines string, lowercase bool) Definition {
	tokens := map[string]int{}
	for token, line := range strings.Split(strings.TrimRight(lines, "\r\n"), "\n") {
		tokens[strings.TrimSuffix(line, "\r")] = token
	}
	return Definition{
		Normalizer:    &normalizer{Type: "BertNormalizer", CleanText: true, Chinese: true, Lowercase: lowercase},
		PreTokenizer:  &preTokenizer{Type: "BertPreTokenizer"},
		PostProcessor: &postProcessor{Type: "BertProcessing", CLS: scoredPiece{Number: float64(tokens["[CLS]"])}, SEP: scoredPiece{Number: float64(tokens["[SEP]"])}},
		Model:         model{Vocab: wire.Encode(tokens), UnknownToken: "[UNK]", Continuation: "##"},
	}
}

// A scoredPiece is a piece and a number, which tokenizer.json writes as an array of the two.
type scoredPiece struct {
	Text   string
	Number float64
}

func (p *scoredPiece) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &[]any{&p.Text, &p.Number})
}

type normalizer struct {
	Type        string
	Normalizers []normalizer

	CleanText    bool  `json:"clean_text"`
	Chinese      bool  `json:"handle_chinese_chars"`
	StripAccents *bool `json:"strip_accents"`
	Lowercase    bool

	Pattern    struct{ String, Regex string }
	Content    string
	Characters []byte `json:"precompiled_charsmap"`
}

// addTo appends the normalizer's steps to a tokenizer's.
func (n *normalizer) addTo(t *Tokenizer) error {
	add := func(kind string, wanted bool) {
		if wanted {
			t.Steps = append(t.Steps, step{Kind: kind})
		}
	}
	switch n.Type {
	case "Sequence":
		for _, part := range n.Normalizers {
			if err := part.addTo(t); err != nil {
				return err
			}
		}
	case "BertNormalizer":
		strip := n.Lowercase
		if n.StripAccents != nil {
			strip = *n.StripAccents
		}
		add(dropControls, n.CleanText)
		add(spaceOutHan, n.Chinese)
		add("NFD", strip)
		add(stripAccents, strip)
		add(lowercase, n.Lowercase)
	case "NFC", "NFD", "NFKC", "NFKD", lowercase, stripAccents:
		add(n.Type, true)
	case mapCharacters:
		t.characters = n.Characters
		add(n.Type, true)
	case "Nmt":
		add(dropControls, true)
	case "Strip": // every text is trimmed
	case replace:
		switch {
		case n.Pattern.String != "":
			t.Steps = append(t.Steps, step{replace, n.Pattern.String, n.Content})
		case n.Pattern.Regex != " {2,}" && n.Pattern.Regex != `\s+`: // a run of spaces parts words as one does
			return fmt.Errorf("replacing the pattern %q is not supported", n.Pattern.Regex)
		}
	default:
		return fmt.Errorf("the normalizer %q is not supported", n.Type)
	}
	return nil
}

type preTokenizer struct {
	Type          string
	PreTokenizers []preTokenizer
	LeadingSpace  bool `json:"add_prefix_space"`
}

// addTo sets a tokenizer's method. Each method has its own way to find words, and older files name only that.
func (p *preTokenizer) addTo(t *Tokenizer) error {
	switch p.Type {
	case "Sequence":
		for _, part := range p.PreTokenizers {
			if err := part.addTo(t); err != nil {
				return err
			}
		}
	case "WhitespaceSplit": // every method does
	case "BertPreTokenizer":
		t.Method = wordPiece
	case "Metaspace":
		t.Method = unigram
	case "ByteLevel":
		t.Method = bytePairs
		t.LeadingSpace = p.LeadingSpace
	default:
		return fmt.Errorf("the pre-tokenizer %q is not supported", p.Type)
	}
	return nil
}

type postProcessor struct {
	Type       string
	Processors []postProcessor
	CLS, SEP   scoredPiece

	Single        []templateItem
	SpecialTokens map[string]struct{ IDs []int } `json:"special_tokens"`
}

// A templateItem is a special token, or else stands for the text.
type templateItem struct{ SpecialToken *struct{ ID string } }

// addTo sets the tokens that go around every text.
func (p *postProcessor) addTo(t *Tokenizer) error {
	switch p.Type {
	case "Sequence":
		for _, part := range p.Processors {
			if err := part.addTo(t); err != nil {
				return err
			}
		}
	case "ByteLevel": // it changes only offsets
	case "BertProcessing", "RobertaProcessing":
		t.Before = []int{int(p.CLS.Number)}
		t.After = []int{int(p.SEP.Number)}
	case "TemplateProcessing":
		side := &t.Before
		for _, item := range p.Single {
			if item.SpecialToken == nil {
				side = &t.After
			} else {
				*side = slices.Concat(*side, p.SpecialTokens[item.SpecialToken.ID].IDs)
			}
		}
	default:
		return fmt.Errorf("the post-processor %q is not supported", p.Type)
	}
	return nil
}
