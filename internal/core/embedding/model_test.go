package embedding

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/core/embedding/tinymodel"
	"github.com/skillgate/skillgate/internal/testenv"
)

var topics = []string{"weather forecast cuaca 天气 ##天气 météo", "invoice bill Faktur", "rain", "##coat jacket", "##预报 outlook"}

func quietly(string, int64) func(int) { return func(int) {} }

// pulled returns a folder with a tiny model installed.
func pulled(t testing.TB, kind tinymodel.Kind) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "model")
	if err := Pull(t.Context(), dir, tinymodel.Write(t, t.TempDir(), kind, topics...), quietly); err != nil {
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
	t.Cleanup(func() { m.Close() })
	return m
}

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

func unitOrZero(v []float32) bool {
	return len(v) == dimensions && (dot(v, v) == 0 || math.Abs(dot(v, v)-1) < 1e-5)
}

func TestLikeMeaningsLieClose(t *testing.T) {
	for _, kind := range []tinymodel.Kind{tinymodel.WordPiece, tinymodel.Unigram, tinymodel.Model2Vec} {
		t.Run(string(kind), func(t *testing.T) {
			m := open(t, pulled(t, kind))
			for _, pair := range [][2]string{
				{"weather", "cuaca"},
				{"bill", "faktur"},
				{"raincoat", "rain jacket"},
				{"明日天气预报", "weather outlook"},
			} {
				if cosine := dot(m.Embed(pair[0]), m.Embed(pair[1])); cosine < 0.85 {
					t.Errorf("%q: cosine %.2f", pair, cosine)
				}
			}
			if cosine := dot(m.Embed("weather"), m.Embed("invoice")); cosine > 0.4 {
				t.Errorf("unrelated words: cosine %.2f", cosine)
			}
		})
	}
}

func TestCommonWordsCountForLittle(t *testing.T) {
	for _, kind := range []tinymodel.Kind{tinymodel.WordPiece, tinymodel.Unigram} {
		m := open(t, pulled(t, kind))
		if cosine := dot(m.Embed("qzaa qzab qzac weather"), m.Embed("weather")); cosine < 0.99 {
			t.Errorf("%s: cosine %.3f", kind, cosine)
		}
	}
}

func TestSpellingsOfOneText(t *testing.T) {
	m := open(t, pulled(t, tinymodel.Unigram))
	want := m.Embed("météo bill")
	for _, text := range []string{"MÉTÉO BILL", "météoBill", "météo_bill2", "\ufeffme\u0301te\u0301o,\r\nｂｉｌｌ!", "bill\xffmétéo"} {
		if !slices.Equal(m.Embed(text), want) {
			t.Errorf("%q differs from its plain spelling", text)
		}
	}
	for _, text := range []string{"", "12 + 3", "xyzzy", "[UNK]", strings.Repeat(" ", maxTextBytes) + "bill"} {
		if v := m.Embed(text); dot(v, v) != 0 {
			t.Errorf("%.20q has a vector", text)
		}
	}
}

func TestAnyTextGivesOneVector(t *testing.T) {
	dir := pulled(t, tinymodel.Unigram)
	shared, other := open(t, dir), open(t, dir)
	parts := rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{" ", "rain", "coat", "天气", "\xe5"})))
	testenv.Property(t, func(t *rapid.T) {
		text := strings.Join(parts.Draw(t, "parts"), "")
		var got [4][]float32
		var embedding sync.WaitGroup
		for i := range got {
			embedding.Go(func() { got[i] = shared.Embed(text) })
		}
		embedding.Wait()
		for _, v := range got {
			if !unitOrZero(v) || !slices.Equal(v, other.Embed(text)) {
				t.Fatalf("got %v", v)
			}
		}
	})
}

func TestBulkReadingGivesTheSameVectors(t *testing.T) {
	r := open(t, pulled(t, tinymodel.Unigram)).reader()
	want := r.embed("raincoat 天气预报")
	for range bulkLookups {
		r.embed("bill")
	}
	if r.table == nil || !slices.Equal(r.embed("raincoat 天气预报"), want) {
		t.Error("the table was not read at once, or not alike")
	}
}

func TestIDFollowsTheContent(t *testing.T) {
	id := func(kind tinymodel.Kind) string {
		_, digest, _ := strings.Cut(open(t, pulled(t, kind)).ID(), "@")
		return digest
	}
	if first, again, other := id(tinymodel.Unigram), id(tinymodel.Unigram), id(tinymodel.WordPiece); first != again || first == other {
		t.Errorf("digests %s, %s and %s", first, again, other)
	}
}

func TestDamageIsReported(t *testing.T) {
	dir := pulled(t, tinymodel.WordPiece)
	path := filepath.Join(dir, fileName)
	sound, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	testenv.Property(t, func(t *rapid.T) {
		data, at := slices.Clone(sound), rapid.IntRange(0, len(sound)-1).Draw(t, "at")
		cut := rapid.Bool().Draw(t, "cut")
		if data[at] ^= rapid.ByteMin(1).Draw(t, "bits"); cut {
			data = data[:at]
		}
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		m, err := Open(dir)
		if err == nil {
			defer m.Close()
			if cut || at < blockSize || !unitOrZero(m.Embed("raincoat weather bill")) {
				t.Fatal("a damaged model is in use")
			}
			err = m.Verify()
		}
		if err == nil || !strings.Contains(err.Error(), path) {
			t.Fatalf("got %v", err)
		}
	})
}

func TestFileCutShortWhileOpen(t *testing.T) {
	dir := pulled(t, tinymodel.Unigram)
	m := open(t, dir)
	if err := os.Truncate(filepath.Join(dir, fileName), 0); err != nil {
		t.Fatal(err)
	}
	if v := m.Embed("weather"); dot(v, v) != 0 {
		t.Errorf("got %v", v)
	}
}

// installed returns the folder that SKILLGATE_BENCH_MODEL names, or one with a tiny model.
func installed(b *testing.B) string {
	if dir := os.Getenv("SKILLGATE_BENCH_MODEL"); dir != "" {
		return dir
	}
	return pulled(b, tinymodel.Unigram)
}

const prompt = "Could you please look through the quarterly spreadsheets in our shared drive, reconcile the invoices " +
	"against the bank statement, flag duplicated payments to suppliers, and then draft a short message to the finance " +
	"team that explains the discrepancies you found, with a chart of monthly totals attached before Friday afternoon"

func BenchmarkOpenAndEmbed(b *testing.B) {
	dir := installed(b)
	for b.Loop() {
		m, err := Open(dir)
		if m == nil {
			b.Fatalf("no model: %v", err)
		}
		m.Embed(prompt)
		m.Close()
	}
}

func BenchmarkEmbed(b *testing.B) {
	m := open(b, installed(b))
	for b.Loop() {
		m.Embed(prompt)
	}
}
