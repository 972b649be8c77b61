package embedding

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/skillgate/skillgate/internal/core/embedding/tokenizer"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// The files of a model, as Transformers and Sentence Transformers save them.
const (
	configFile          = "config.json"
	weightsFile         = "model.safetensors"
	tokenizerFile       = "tokenizer.json"
	vocabularyFile      = "vocab.txt" // in place of tokenizer.json, with the next
	tokenizerConfigFile = "tokenizer_config.json"
	modulesFile         = "modules.json"
	poolingFile         = "1_Pooling/config.json"
	sentenceConfigFile  = "sentence_bert_config.json"
	promptsFile         = "config_sentence_transformers.json"
)

// Limits on a source model. The largest in common use have a quarter of each.
const (
	maxWidth         = 4096
	maxWideWidth     = 16384
	maxLayers        = 96
	maxTextFileBytes = 64 << 20
)

// A source is a model as it is published, read but for its weights.
type source struct {
	name, folder string
	config       config
	behaviour
	firstPosition int // the row of the position table that a text starts at
	tokenizer     store.Blobs
}

type config struct {
	Name        string  `json:"_name_or_path"`
	Type        string  `json:"model_type"`
	Activation  string  `json:"hidden_act"`
	Positioning string  `json:"position_embedding_type"`
	Tokens      int     `json:"vocab_size"`
	TokenTypes  int     `json:"type_vocab_size"`
	Positions   int     `json:"max_position_embeddings"`
	Padding     int     `json:"pad_token_id"`
	Layers      int     `json:"num_hidden_layers"`
	Heads       int     `json:"num_attention_heads"`
	Width       int     `json:"hidden_size"`
	WideWidth   int     `json:"intermediate_size"`
	Epsilon     float32 `json:"layer_norm_eps"`
}

func readSource(name, folder string) (*source, error) {
	s := &source{name: name, folder: folder}
	for _, read := range []func() error{s.readConfig, s.checkModules, s.readPrefixes, s.readPooling, s.readTokenizer} {
		if err := read(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *source) read(name string) ([]byte, error) {
	data, err := store.ReadFile(filepath.Join(s.folder, name), maxTextFileBytes)
	return plain.Decode(data), err
}

func (s *source) has(name string) bool {
	_, err := os.Stat(filepath.Join(s.folder, name))
	return !errors.Is(err, fs.ErrNotExist)
}

// decode reads a JSON file into v, if the model has that file.
func (s *source) decode(name string, v any) error {
	if !s.has(name) {
		return nil
	}
	data, err := s.read(name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (s *source) readConfig() error {
	if !s.has(configFile) {
		return fmt.Errorf("the model has no %s", configFile)
	}
	c := &s.config
	*c = config{Type: "bert", Activation: "gelu", Positioning: "absolute", TokenTypes: 2, Padding: 1, Epsilon: 1e-12}
	if err := s.decode(configFile, c); err != nil {
		return err
	}
	if c.Type != "bert" {
		s.firstPosition = c.Padding + 1
	}
	s.Shape = shape{
		Tokens: c.Tokens, Positions: min(EntryTokens, c.Positions-s.firstPosition), Layers: c.Layers, Heads: c.Heads,
		Width: c.Width, WideWidth: c.WideWidth, Epsilon: c.Epsilon,
	}
	if err := c.check(s.firstPosition); err != nil {
		return fmt.Errorf("%s: %w", configFile, err)
	}
	return nil
}

func (c *config) check(firstPosition int) error {
	switch {
	case !slices.Contains([]string{"bert", "roberta", "xlm-roberta", "camembert"}, c.Type):
		return fmt.Errorf("the model's type is %q, and only BERT, RoBERTa and XLM-R encoders are supported", c.Type)
	case !strings.HasPrefix(c.Activation, "gelu"):
		return fmt.Errorf("the activation is %q, and only GELU is supported", c.Activation)
	case c.Positioning != "absolute":
		return fmt.Errorf("positions are %q, and only absolute ones are supported", c.Positioning)
	case min(c.Tokens, c.TokenTypes, c.Layers, c.Heads, c.Width, c.WideWidth, firstPosition+1, c.Positions-firstPosition) < 1, c.Width%c.Heads != 0:
		return errors.New("the sizes are missing, or do not fit together")
	case c.Tokens > tokenizer.MaxTokens, c.Layers > maxLayers, c.Width > maxWidth, c.WideWidth > maxWideWidth:
		return fmt.Errorf("the limits are %d tokens, %d layers, and widths of %d and %d", tokenizer.MaxTokens, maxLayers, maxWidth, maxWideWidth)
	}
	return nil
}

// checkModules refuses a model that does more to its vectors than pool them.
func (s *source) checkModules() error {
	var modules []struct{ Type string }
	if err := s.decode(modulesFile, &modules); err != nil {
		return err
	}
	for _, module := range modules {
		kind := strings.TrimPrefix(path.Ext(module.Type), ".")
		if !slices.Contains([]string{"Transformer", "Pooling", "Normalize"}, kind) {
			return fmt.Errorf("%s: the module %q is not supported", modulesFile, module.Type)
		}
		if kind == "Pooling" && !s.has(poolingFile) {
			return fmt.Errorf("the model has no %s, which %s calls for", poolingFile, modulesFile)
		}
	}
	return nil
}

func (s *source) readPooling() error {
	var settings map[string]any
	if err := s.decode(poolingFile, &settings); err != nil {
		return err
	}
	var modes []string
	for key, value := range settings {
		if mode, found := strings.CutPrefix(key, "pooling_mode_"); found && value == true {
			modes = append(modes, mode)
		} else if key == "pooling_mode" {
			modes = append(modes, fmt.Sprint(value))
		}
	}
	slices.Sort(modes)
	switch mode := strings.Join(modes, " and "); mode {
	case "cls", "cls_token":
		s.Pooling = firstToken
	case "max", "max_tokens":
		s.Pooling = maximumOfAll
	case "", "mean", "mean_tokens", "mean_sqrt_len_tokens":
		s.Pooling = meanOfAll
	default:
		return fmt.Errorf("%s: pooling by %s is not supported", poolingFile, mode)
	}
	if settings["include_prompt"] == false && s.Pooling != firstToken && s.Prefixes != (Prefixes{}) {
		return fmt.Errorf("%s: pooling that leaves out the prefix is not supported", poolingFile)
	}
	return nil
}

func (s *source) readTokenizer() error {
	definition, err := s.readTokenizerDefinition()
	if err != nil {
		return err
	}
	var sentences struct {
		Lowercase bool `json:"do_lower_case"`
		MaxTokens int  `json:"max_seq_length"`
	}
	if err := s.decode(sentenceConfigFile, &sentences); err != nil {
		return err
	}
	if sentences.MaxTokens > 0 {
		s.Shape.Positions = min(s.Shape.Positions, sentences.MaxTokens)
	}
	definition.Lowercase = sentences.Lowercase

	s.tokenizer, err = tokenizer.Compile(definition)
	if err != nil {
		return fmt.Errorf("%s: %w", tokenizerFile, err)
	}
	compiled, err := tokenizer.Open(s.tokenizer)
	if err == nil && compiled.Size() > s.Shape.Tokens {
		return fmt.Errorf("the tokenizer has %d tokens, and %s only %d", compiled.Size(), configFile, s.Shape.Tokens)
	}
	return err
}

func (s *source) readTokenizerDefinition() (definition tokenizer.Definition, err error) {
	if s.has(tokenizerFile) {
		err = s.decode(tokenizerFile, &definition)
		return definition, err
	}
	if !s.has(vocabularyFile) {
		return definition, fmt.Errorf("the model has neither %s nor %s", tokenizerFile, vocabularyFile)
	}
	settings := struct {
		Lowercase bool `json:"do_lower_case"`
	}{Lowercase: true}
	if err := s.decode(tokenizerConfigFile, &settings); err != nil {
		return definition, err
	}
	lines, err := s.read(vocabularyFile)
	return tokenizer.FromVocabulary(string(lines), settings.Lowercase), err
}

func (s *source) readPrefixes() error {
	var file struct {
		Prompts map[string]string
		Default string `json:"default_prompt_name"`
	}
	if err := s.decode(promptsFile, &file); err != nil {
		return err
	}
	prompts := file.Prompts
	s.Prefixes = Prefixes{
		Query: cmp.Or(prompts["query"], prompts[file.Default]),
		Entry: cmp.Or(prompts["document"], prompts["passage"], prompts["corpus"], prompts[file.Default]),
	}
	// The E5 family says only in prose that it needs these.
	if s.Prefixes == (Prefixes{}) && isE5(s.name+" "+s.config.Name) {
		s.Prefixes = Prefixes{Query: "query: ", Entry: "passage: "}
	}
	return nil
}

func isE5(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.Contains(words, "e5") && !slices.Contains(words, "instruct")
}
