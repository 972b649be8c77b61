package embedding

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/core/embedding/tinymodel"
	"github.com/skillgate/skillgate/internal/testenv"
)

var words = strings.Fields("sun moon star rain wind snow query: passage:")

// pulled installs a model, and returns its folder.
func pulled(t testing.TB, source *tinymodel.Model) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "model")
	if err := Pull(t.Context(), dir, source.Write(t, t.TempDir()), PullOptions{}); err != nil {
		t.Fatal(err)
	}
	return dir
}

func open(t testing.TB, dir string) *Model {
	t.Helper()
	m, err := Open(dir)
	if m == nil {
		t.Fatalf("no model: %v", err)
	}
	t.Cleanup(m.Close)
	return m
}

func TestVectorsMatchTheReference(t *testing.T) {
	for _, c := range []struct {
		kind          tinymodel.Kind
		firstPosition int
		dtype         string
		settings      map[string]any
		pooling       pooling
	}{
		{tinymodel.WordPiece, 0, "F32", map[string]any{}, meanOfAll},
		{tinymodel.Unigram, 2, "BF16", map[string]any{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}, firstToken},
		{tinymodel.Unigram, 2, "F16", map[string]any{"pooling_mode": "max"}, maximumOfAll},
	} {
		source := tinymodel.New(c.kind, 1, words...)
		source.Dtype = c.dtype
		source.Files[poolingFile] = c.settings
		m := open(t, pulled(t, source))

		random := rand.New(rand.NewPCG(3, 4))
		for _, length := range []int{33, 0, 1, 2, 3, 14, 15} { // a pass is used again, for a shorter text
			text, tokens := "", []int{tinymodel.Start}
			for range length {
				word := random.IntN(6)
				text += " " + words[word]
				tokens = append(tokens, tinymodel.FirstWord+word)
			}
			got := m.Entry(text)
			want := reference{source}.embed(append(tokens, tinymodel.End), c.firstPosition, c.pooling)
			if cosine := dot(got, want) / math.Sqrt(dot(want, want)); !(math.Abs(cosine-1) < 0.0005) {
				t.Errorf("%s in %s, %d words: the cosine is %v", c.kind, c.dtype, length, cosine)
			}
			if !slices.Equal(m.embed(text, EntryTokens, 3), got) {
				t.Errorf("%s, %d words: three threads give another vector than one", c.kind, length)
			}
		}
	}
}

func TestOnlyTheStartOfALongTextCounts(t *testing.T) {
	m := open(t, pulled(t, tinymodel.New(tinymodel.Unigram, 1, words...)))
	start := strings.Repeat("sun ", QueryTokens)
	if !slices.Equal(m.Query(start+"moon"), m.Query(start+strings.Repeat("rain ", 1e6))) {
		t.Error("the end of a long query counts")
	}
	if slices.Equal(m.Entry(start+"moon"), m.Entry(start+"rain")) {
		t.Error("an entry is cut as short as a query")
	}
}

func TestPrefixes(t *testing.T) {
	plain := open(t, pulled(t, tinymodel.New(tinymodel.Unigram, 1, words...)))
	declared := tinymodel.New(tinymodel.Unigram, 1, words...)
	declared.Files[promptsFile] = map[string]any{"prompts": map[string]string{"query": "query: ", "document": "passage: "}}
	named := tinymodel.New(tinymodel.Unigram, 1, words...)
	named.Files[configFile]["_name_or_path"] = "acme/multilingual-e5-tiny"

	for _, source := range []*tinymodel.Model{declared, named} {
		m := open(t, pulled(t, source))
		if !slices.Equal(m.Query("sun"), plain.Query("query: sun")) || !slices.Equal(m.Entry("sun"), plain.Entry("passage: sun")) {
			t.Errorf("the prefixes are %q", m.header.Prefixes)
		}
		if m.Digest() == plain.Digest() {
			t.Error("the prefixes are no part of the digest")
		}
	}
}

func TestAModelDoesNotReadAScriptThatItLacks(t *testing.T) {
	m := open(t, pulled(t, tinymodel.New(tinymodel.WordPiece, 1, "sun", "rain", "天")))
	for text, want := range map[string]bool{"sun and hail": true, "天 rain": true, "sun sun rain rain sun ✅": true, "明天下雨": false} {
		if got := m.Reads(text); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestDamageIsFoundAndNeverCrashes(t *testing.T) {
	dir := pulled(t, tinymodel.New(tinymodel.Unigram, 1, words...))
	sound, err := os.ReadFile(Path(dir))
	if err != nil {
		t.Fatal(err)
	}
	_, body, _ := split(sound)
	random := rand.New(rand.NewPCG(5, 6))
	for i := range 150 {
		damaged := slices.Clone(sound)
		at := []int{random.IntN(100), len(sound) - 1 - random.IntN(len(body)), len(sound) - 1 - random.IntN(400)}[i%3]
		damaged[at] ^= 0xff
		if i%10 == 0 {
			damaged = damaged[:at]
		}
		testenv.WriteFile(t, Path(dir), string(damaged))
		m, err := Open(dir)
		if err == nil {
			m.Query("sun moon other")
			err = m.Verify()
			m.Close()
		}
		if err == nil {
			t.Fatalf("damage at byte %d of %d went unnoticed", at, len(sound))
		}
	}
}

func TestAFileCutShortInUseGivesNoVector(t *testing.T) {
	dir := pulled(t, tinymodel.New(tinymodel.Unigram, 1, words...))
	m := open(t, dir)
	if err := os.Truncate(Path(dir), 100); err != nil {
		t.Skip(err) // Windows guards a mapped file
	}
	if vector, err := m.Query("sun"), m.Verify(); vector != nil || !errors.Is(err, errDamaged) {
		t.Errorf("got %v and %v", vector, err)
	}
}

// BenchmarkModel times the model that is installed in the folder $SKILLGATE_BENCH_MODEL.
func BenchmarkModel(b *testing.B) {
	dir := os.Getenv("SKILLGATE_BENCH_MODEL")
	if dir == "" {
		b.Skip("SKILLGATE_BENCH_MODEL is not set")
	}
	const text = "Why does the deploy job fail on main? It passed yesterday and I haven't touched the workflow file."
	warm := open(b, dir)
	for name, embed := range map[string]func(){
		"query": func() { warm.Query(text) },
		"entry": func() { warm.Entry(text) },
		"first": func() {
			m, _ := Open(dir)
			m.Query(text)
			m.Close()
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				embed()
			}
		})
	}
}
