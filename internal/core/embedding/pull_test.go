package embedding

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/core/embedding/tinymodel"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestBadSourceLeavesTheInstalledModel(t *testing.T) {
	type model = *tinymodel.Model
	const lastTensor = "encoder.layer.1.output.dense.weight"
	set := func(file, key string, value any) func(model) {
		return func(m model) { m.Files[file][key] = value }
	}
	sound := tinymodel.New(tinymodel.Unigram, 1, words...)
	weights := string(sound.Safetensors())
	dir := pulled(t, sound)
	before := open(t, dir).ID()

	for _, c := range []struct {
		change        func(model)
		file, content string
		want          string
	}{
		{change: set(configFile, "model_type", "mpnet"), want: `config.json: the model's type is "mpnet"`},
		{change: set(configFile, "hidden_act", "relu"), want: "only GELU"},
		{change: set(configFile, "position_embedding_type", "alibi"), want: "only absolute"},
		{change: set(configFile, "num_attention_heads", 7), want: "do not fit together"},
		{change: set(configFile, "num_hidden_layers", 1e6), want: "the limits are"},
		{change: set(configFile, "vocab_size", 2e6), want: "too short for the model"},
		{change: set(configFile, "vocab_size", 5), want: "the tokenizer has 12 tokens"},
		{change: set(configFile, "intermediate_size", 71), want: "by config.json should have [71]"},
		{change: set(tokenizerFile, "pre_tokenizer", nil), want: "tokenizer.json: only BERT's WordPiece"},
		{change: func(m model) { delete(m.Files, configFile) }, want: "has no config.json"},
		{change: func(m model) { delete(m.Files, tokenizerFile) }, want: "neither tokenizer.json nor vocab.txt"},
		{change: func(m model) { delete(m.Tensors, lastTensor) }, want: "there is no tensor " + lastTensor},
		{change: func(m model) { m.Tensors[lastTensor].Values[9] = float32(math.Inf(1)) }, want: "not finite"},
		{change: func(m model) { m.Dtype = "I32" }, want: "only F32, F16 and BF16"},
		{file: tokenizerFile, content: `{"model":`, want: "tokenizer.json: unexpected end"},
		{file: poolingFile, content: `{"pooling_mode_lasttoken":true}`, want: "pooling by lasttoken is not supported"},
		{file: modulesFile, content: `[{"type":"sentence_transformers.models.Dense"}]`, want: "Dense\" is not supported"},
		{file: modulesFile, content: `[{"type":"sentence_transformers.models.Pooling"}]`, want: "has no 1_Pooling/config.json"},
		{change: set(configFile, "_name_or_path", "e5"), file: poolingFile, content: `{"include_prompt":false}`, want: "leaves out the prefix"},
		{file: weightsFile, content: "version https://git-lfs.github.com/spec/v1\n", want: "model.safetensors: not in the safetensors format"},
		{file: weightsFile, content: weights[:len(weights)-1], want: "cut short"},
	} {
		source := tinymodel.New(tinymodel.Unigram, 1, words...)
		if c.change != nil {
			c.change(source)
		}
		folder := source.Write(t, t.TempDir())
		if c.file != "" {
			testenv.WriteFile(t, filepath.Join(folder, c.file), c.content)
		}
		if err := Pull(t.Context(), dir, folder, PullOptions{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	if after := open(t, dir).ID(); after != before {
		t.Errorf("the model was %s, and is %s", before, after)
	}
}

func TestAnEarlyBERTLoads(t *testing.T) {
	source := tinymodel.New(tinymodel.WordPiece, 1, words...)
	want := open(t, pulled(t, source)).Query("sun moon")

	early := &tinymodel.Model{Dtype: "F32", Tensors: map[string]tinymodel.Tensor{}, Files: source.Files}
	for name, tensor := range source.Tensors {
		early.Tensors["bert."+strings.NewReplacer("Norm.weight", "Norm.gamma", "Norm.bias", "Norm.beta").Replace(name)] = tensor
	}
	delete(early.Files, tokenizerFile)
	folder := early.Write(t, t.TempDir())
	testenv.WriteFile(t, filepath.Join(folder, vocabularyFile), "\ufeff[CLS]\r\n[PAD]\r\n[SEP]\r\n[UNK]\r\nsun\r\nmoon\r\n")
	dir := filepath.Join(t.TempDir(), "model")
	if err := Pull(t.Context(), dir, folder, PullOptions{}); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(open(t, dir).Query("Sun MOON"), want) {
		t.Error("it gives other vectors")
	}
}

func TestCancelledPullInstallsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	dir := filepath.Join(t.TempDir(), "model")
	err := Pull(ctx, dir, tinymodel.Write(t, t.TempDir(), tinymodel.Unigram), PullOptions{Progress: func(string, int64) func(int) {
		return func(int) { cancel() }
	}})
	if _, statErr := os.Stat(Path(dir)); !errors.Is(err, context.Canceled) || statErr == nil {
		t.Errorf("Pull gave %v, and the file %v", err, statErr)
	}
}

func FuzzWeights(f *testing.F) {
	model := tinymodel.New(tinymodel.Unigram, 1, words...)
	model.Dtype = "F16"
	s, err := readSource("fuzz", model.Write(f, f.TempDir()))
	if err != nil {
		f.Fatal(err)
	}
	sound := model.Safetensors()
	headerEnd := bytes.Index(sound, []byte("]}}")) + 3
	f.Add(sound[:headerEnd])
	f.Fuzz(func(t *testing.T, header []byte) {
		file := slices.Concat(header, sound[headerEnd:])
		memory, err := convertWeights(t.Context(), s, io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))), quietly)
		if _, size := lay(s.Shape, nil); err == nil && len(memory) != size {
			t.Errorf("the network has %d bytes, and should have %d", len(memory), size)
		}
	})
}
