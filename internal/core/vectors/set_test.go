package vectors

import (
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/skillgate/skillgate/internal/core/embedding/kernel"
)

// bagOfWords gives each word a direction of its own, and a text the sum of its words'.
type bagOfWords struct {
	width   int
	entries atomic.Int64 // how many it has embedded
}

func (b *bagOfWords) Digest() string { return "bag" }

func (b *bagOfWords) Reads(string) bool { return true }

func (b *bagOfWords) Entry(text string) []float32 {
	b.entries.Add(1)
	return b.Query(text)
}

func (b *bagOfWords) Query(text string) []float32 {
	vector := make([]float32, b.width)
	for word := range strings.FieldsSeq(text) {
		random := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(word))), 0))
		for i := range vector {
			vector[i] += random.Float32() - 0.4 // off center, as real models are
		}
	}
	kernel.Normalize(vector)
	return vector
}

func numbered(n int) []string {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = fmt.Sprintf("a%d b%d c%d", i%50, i%71, i)
	}
	return texts
}

func TestSmallCatalogsTellNearFromFar(t *testing.T) {
	for _, texts := range [][]string{{"weather forecast"}, {"weather forecast", "send invoice"}} {
		set := Build(&bagOfWords{width: 100}, texts)
		near, far := set.Near(set.Embed("weather")).Cosine(0), set.Near(set.Embed("banana")).Cosine(0)
		if near < 0.5 || far > 0.3 || far < -0.3 {
			t.Errorf("among %q, near is %.2f and far is %.2f", texts, near, far)
		}
	}
}

func TestAdvantageFollowsItsDefinition(t *testing.T) {
	model := &bagOfWords{width: 100}
	all := slices.Concat(numbered(9), ballast)
	cosine := func(a, b string) (sum float64) {
		other := model.Query(b)
		for i, value := range model.Query(a) {
			sum += float64(value * other[i])
		}
		return sum
	}
	const query = "a3 b4"
	var average, variance float64
	for _, text := range all {
		average += cosine(query, text) / float64(len(all))
		for _, other := range all {
			variance += (1 - cosine(text, other)) / float64(len(all)*len(all))
		}
	}
	set := Build(model, numbered(9))
	for doc := range set.Len() {
		got, want := set.Near(set.Embed(query)).Advantage(doc), (cosine(query, all[doc])-average)/variance
		if math.Abs(got-want) > 0.01 {
			t.Errorf("entry %d has %.3f, want %.3f", doc, got, want)
		}
	}
}

// prefixed reads entries as E5 does.
type prefixed struct{ *bagOfWords }

func (p prefixed) Entry(text string) []float32 { return p.Query("the passage is this: " + text) }

func TestErrandsAndChoresLieOnEitherSide(t *testing.T) {
	set := Build(prefixed{&bagOfWords{width: 100}}, numbered(9))
	for want, prompts := range map[float64][]string{-0.5: chores, 0.5: errands} {
		var average float64
		for _, prompt := range prompts {
			average += set.Near(set.Embed(prompt)).Errand / float64(len(prompts))
		}
		if math.Abs(average-want) > 0.05 {
			t.Errorf("the average is %.2f, want %.2f", average, want)
		}
	}
}

func TestNothingIsNearToNoVector(t *testing.T) {
	near := Build(&bagOfWords{width: 16}, numbered(3)).Near(nil)
	if best := near.Best(2); best != nil || near.Cosine(1) != 0 {
		t.Errorf("the best are %v", best)
	}
	empty := Build(&bagOfWords{width: 16}, nil)
	if best := empty.Near(empty.Embed("a1")).Best(2); best != nil {
		t.Errorf("the best of no entries are %v", best)
	}
}

func TestBestAgreesWithAFullSort(t *testing.T) {
	for _, size := range []int{3, 500, exactLimit + 500} {
		set := Build(&bagOfWords{width: 192}, append(numbered(size), "a1 b1 c1", "a1 b1 c1"))
		for _, query := range []string{"a1 b1 c1", "a7 b9", "a2 c2 other"} {
			near := set.Near(set.Embed(query))
			all := make([]Match, set.Len())
			for doc := range all {
				all[doc] = Match{doc, near.Cosine(doc)}
			}
			slices.SortFunc(all, nearerFirst)
			if got, want := near.Best(10), all[:min(10, len(all))]; !slices.Equal(got, want) {
				t.Errorf("%q among %d:\n got %v\nwant %v", query, size, got, want)
			}
		}
	}
}

func BenchmarkBest(b *testing.B) {
	for _, size := range []int{1500, 100_000} {
		set := Build(&bagOfWords{width: 384}, numbered(size))
		query := set.Embed("a7 b9")
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				set.Near(query).Best(50)
			}
		})
	}
}
