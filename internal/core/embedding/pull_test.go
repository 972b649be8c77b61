package embedding

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/core/embedding/tinymodel"
	"github.com/skillgate/skillgate/internal/testenv"
)

const twoWords = `{"model":{"type":"Unigram","vocab":[["▁sun",-9],["▁moon",-12]]}}`

func weights(name, dtype, shape string, values ...float32) string {
	header := fmt.Sprintf(`{%q:{"dtype":%q,"shape":%s,"data_offsets":[0,%d]}}`, name, dtype, shape, 4*len(values))
	return tinymodel.Safetensors(header, values...)
}

func TestBadSourceLeavesTheInstalledModel(t *testing.T) {
	const name = "word_embeddings.weight"
	sound := weights(name, "F32", "[2,1]", 1, 2)
	dir := pulled(t, tinymodel.Unigram)
	before := open(t, dir).ID()
	for _, c := range []struct{ tokenizer, weights, want string }{
		{`{"model":{"type":"BPE"}}`, sound, `tokenizer.json: the tokenizer's type is "BPE"`},
		{`{"model":`, sound, "tokenizer.json: unexpected end"},
		{`{"model":{"type":"Unigram","vocab":[["a"]]}}`, sound, "token 0 is not a piece with its score"},
		{`{"model":{"type":"Unigram","vocab":[["<s>",0]]}}`, sound, "no words"},
		{twoWords, "", "model.safetensors: not in the safetensors format"},
		{twoWords, "version https://git-lfs.github.com/spec/v1\n", "not in the safetensors format"},
		{twoWords, sound[:len(sound)-1], "damaged"},
		{twoWords, weights("conv.weight", "F32", "[2,1]", 1, 2), "no tensor holds word embeddings"},
		{twoWords, weights(name, "I8", "[2,4]", 1, 2), "only F32"},
		{twoWords, weights(name, "F32", "[2]", 1, 2), "must be a matrix"},
		{twoWords, weights(name, "F32", "[2,4611686018427387904]"), "must be a matrix"},
		{twoWords, weights(name, "F32", "[1,2]", 1, 2), "there are 1 vectors"},
		{twoWords, weights(name, "F32", "[2,1]", 1, float32(math.NaN())), "not finite"},
		{twoWords, weights(name, "F32", "[2,1]", 1, 1), "all alike"},
		{twoWords, weights("embeddings", "F32", "[2,1]", 0, 0), "all alike"},
		{twoWords, tinymodel.Safetensors(`{"embeddings":{},"mapping":{}}`), "not supported"},
	} {
		source := t.TempDir()
		testenv.WriteFile(t, filepath.Join(source, tokenizerFile), c.tokenizer)
		testenv.WriteFile(t, filepath.Join(source, weightsFile), c.weights)
		if err := Pull(t.Context(), dir, source, quietly); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	if after := open(t, dir).ID(); after != before {
		t.Errorf("the model was %s, and is %s", before, after)
	}
}

func TestCancelledPullInstallsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	dir := filepath.Join(t.TempDir(), "model")
	err := Pull(ctx, dir, tinymodel.Write(t, t.TempDir(), tinymodel.Unigram), func(string, int64) func(int) {
		cancel()
		return func(int) {}
	})
	if m, openErr := Open(dir); !errors.Is(err, context.Canceled) || m != nil || openErr != nil {
		t.Errorf("Pull gave %v, and Open %v, %v", err, m, openErr)
	}
}

func FuzzSource(f *testing.F) {
	f.Add(twoWords, weights("word_embeddings.weight", "F32", "[2,2]", 1, 2, 3, 5))
	f.Add(`{"model":{"type":"WordPiece","continuing_subword_prefix":"##","vocab":{"sun":0,"##s":1}}}`, weights("embeddings", "F32", "[2,1]", 1, 2))
	f.Fuzz(func(t *testing.T, tokenizer, weights string) {
		pieces, tokenizerErr := parseTokenizer([]byte(tokenizer))
		table, tableErr := openTable(strings.NewReader(weights), int64(len(weights)))
		if tokenizerErr != nil || tableErr != nil {
			return
		}
		if file, err := distill(t.Context(), "fuzz", pieces, table, quietly); err == nil {
			if err := new(header).decode((*block)(file), int64(len(file))); err != nil {
				t.Fatal(err)
			}
		}
	})
}
