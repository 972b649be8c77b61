package tokenizer

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

const bert = `{
	"added_tokens": [{"id": 2, "content": "[SEP]", "special": true}],
	"normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "strip_accents": null, "lowercase": true},
	"pre_tokenizer": {"type": "BertPreTokenizer"},
	"post_processor": {"type": "TemplateProcessing",
		"single": [{"SpecialToken": {"id": "[CLS]"}}, {"Sequence": {"id": "A"}}, {"SpecialToken": {"id": "[SEP]"}}],
		"special_tokens": {"[CLS]": {"ids": [1]}, "[SEP]": {"ids": [2]}}},
	"model": {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 12,
		"vocab": {"[UNK]": 0, "[CLS]": 1, "[SEP]": 2, "cafe": 3, "##s": 4, "ca": 5, "$": 6, "天": 7, "气": 8, "##fe": 9}}}`

const roberta = `{
	"pre_tokenizer": {"type": "ByteLevel"},
	"post_processor": {"type": "RobertaProcessing", "cls": ["<s>", 0], "sep": ["</s>", 1]},
	"model": {"type": "BPE", "merges": ["b c", ["a", "b"], "Ġ a", "Ã ©", "' s", "s a"],
		"vocab": {"a": 2, "b": 3, "c": 4, "Ġ": 5, "ab": 6, "bc": 7, "Ġa": 8, "Ã©": 9, "Ċ": 10, "'s": 11, "1": 12, "sa": 13}}}`

// xlmr has a character map that turns "A" into "ab".
func xlmr() string {
	nodes := make([]uint32, 'A'+2)
	nodes['A'] = 1<<10 | 1<<8 | 'A'
	nodes['A'^1] = 1<<31 | 2
	characters, _ := binary.Append(nil, binary.LittleEndian, append([]uint32{uint32(4 * len(nodes))}, nodes...))
	return fmt.Sprintf(`{
	"added_tokens": [{"id": 1, "content": "</s>", "special": true}],
	"normalizer": {"type": "Sequence", "normalizers": [
		{"type": "Precompiled", "precompiled_charsmap": %q}, {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "}]},
	"pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, {"type": "Metaspace"}]},
	"model": {"type": "Unigram", "unk_id": 0,
		"vocab": [["<unk>", 0], ["</s>", 0], ["▁", -2], ["▁a", -3], ["▁ab", -4], ["bc", -3], ["c", -6]]}}`,
		base64.StdEncoding.EncodeToString(append(characters, "x\x00ab\x00"...)))
}

func compiled(file string) (*Tokenizer, error) {
	var definition Definition
	if err := json.Unmarshal([]byte(file), &definition); err != nil {
		return nil, err
	}
	stored, err := Compile(definition)
	if err != nil {
		return nil, err
	}
	return Open(stored)
}

func TestEncode(t *testing.T) {
	for _, c := range []struct {
		file, text string
		want       []int
	}{
		{bert, "", []int{1, 2}},
		{bert, " CAFÉs\tca\u200bfe ", []int{1, 3, 4, 3, 2}},
		{bert, "ca$天气cafex", []int{1, 5, 6, 7, 8, 0, 2}},
		{bert, "cafesssssssss \xff", []int{1, 0, 2}},
		{bert, "[SEP]", []int{1, 0, 0, 0, 2}},
		{bert, strings.Repeat("cafes ", 99), []int{1, 3, 4, 3, 4, 3, 4, 3, 4, 2}},
		{xlmr(), "abc  ab", []int{3, 5, 4}}, // the likeliest pieces, not the longest
		{xlmr(), "A Ac", []int{4, 3, 5}},
		{xlmr(), "天气c</s>", []int{2, 0, 6, 0}},
		{roberta, "abc ab", []int{0, 2, 7, 5, 6, 1}}, // in the order of the merges
		{roberta, "é  a\n\na", []int{0, 9, 5, 8, 10, 10, 2, 1}},
		{roberta, "a'sa1", []int{0, 2, 11, 2, 12, 1}},
	} {
		tokenizer, err := compiled(c.file)
		if err != nil {
			t.Fatal(err)
		}
		if got := tokenizer.Encode(c.text, 10); !slices.Equal(got, c.want) {
			t.Errorf("%s of %q: got %v, want %v", tokenizer.Method, c.text, got, c.want)
		}
	}
}

func TestWhatIsNotSupportedIsRefused(t *testing.T) {
	for _, c := range []struct{ file, old, new, want string }{
		{bert, `"BertNormalizer"`, `"Prepend"`, `the normalizer "Prepend"`},
		{bert, `"BertPreTokenizer"`, `"Split"`, `the pre-tokenizer "Split"`},
		{bert, `"cafe": 3`, `"cafe": -3`, "must be numbered from 0"},
		{xlmr(), `"Unigram"`, `"BPE"`, "only BERT's WordPiece"},
		{xlmr(), ` {2,}`, `[0-9]`, `the pattern "[0-9]"`},
		{xlmr(), `["c", -6]`, `[-6, "c"]`, "read the vocabulary"},
		{roberta, `"b c"`, `"bc"`, "merge 0 is not a pair"},
	} {
		if _, err := compiled(strings.Replace(c.file, c.old, c.new, 1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s: got %v, want %q", c.new, err, c.want)
		}
	}
}

func FuzzEncode(f *testing.F) {
	for _, file := range []string{bert, xlmr(), roberta} {
		f.Add(file, "A cafe\u0301's  天气\n\xff"+strings.Repeat("é", 300))
	}
	f.Fuzz(func(t *testing.T, file, text string) {
		tokenizer, err := compiled(file)
		if err != nil {
			return
		}
		tokens := tokenizer.Encode(text, 20)
		if len(tokens) > 20 || slices.ContainsFunc(tokens, func(token int) bool { return token < 0 || token >= tokenizer.Size() }) {
			t.Errorf("of %d tokens, got %v", tokenizer.Size(), tokens)
		}
	})
}
