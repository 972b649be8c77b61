package vectors

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/skillgate/skillgate/internal/core/embedding/kernel"
)

const (
	// Up to exactLimit entries, a query is compared with each. Past that, the
	// sketches choose a shortlist, as they take an eighth of the bytes.
	exactLimit    = 4096
	shortlistSize = 1024
)

// A Match is an entry, by its position, with how near it is to a query.
type Match struct {
	Doc    int
	Cosine float64
}

// Nearness is how near one query is to the entries of a set.
type Nearness struct {
	set             *Set
	whole, centered factor
	sketch          []uint64 // of the centered query; nil if there is no query

	// Errand says how much the query reads like a prompt that calls for a service or
	// for special knowledge: 0.5 for the average such prompt, and -0.5 for one that does not.
	Errand float64
}

// A factor is a vector made ready to be multiplied by the rows.
type factor struct {
	words []int16
	scale float32
}

func newFactor(vector []float32) factor {
	words := make([]int16, len(vector))
	return factor{words, kernel.RoundToWords(words, vector)}
}

func (f factor) times(s *Set, doc int) float64 {
	if f.words == nil {
		return 0
	}
	return float64(float32(kernel.Dot(f.words, s.row(doc))) * f.scale * s.scales[doc])
}

// Near compares a vector from [Set.Embed] with the entries. A nil vector is near to none.
func (s *Set) Near(vector []float32) *Nearness {
	n := &Nearness{set: s}
	if len(vector) == 0 || len(s.center) == 0 {
		return n
	}
	query := make([]float32, len(s.center))
	copy(query, vector)
	n.whole = newFactor(query)
	n.Errand = placeBetween(query, s.chore, s.errand)
	s.recenter(query)
	n.centered = newFactor(query)
	n.sketch = make([]uint64, sketchWords(len(query)))
	drawSketch(n.sketch, query)
	return n
}

// placeBetween returns where a vector falls on the line through two others: -0.5 at
// the first and 0.5 at the second.
func placeBetween(vector, from, to []float32) float64 {
	var along, length float64
	for i, value := range vector {
		step := float64(to[i] - from[i])
		along += step * float64(value-(from[i]+to[i])/2)
		length += step * step
	}
	return along / max(length, minVariance)
}

// Cosine returns how near the query is to one entry, from -1 to 1.
func (n *Nearness) Cosine(doc int) float64 { return n.centered.times(n.set, doc) }

// Advantage returns how much nearer the query is to one entry than to the
// average one. Its unit is the entries' variance, so it is alike for all models.
func (n *Nearness) Advantage(doc int) float64 {
	return n.whole.times(n.set, doc) * float64(n.set.distances[doc])
}

// Best returns up to limit of the nearest entries: the nearest first, and equals in the catalog's order.
func (n *Nearness) Best(limit int) []Match {
	if n.sketch == nil || limit <= 0 {
		return nil
	}
	var best []Match
	for _, doc := range n.candidates(max(shortlistSize, 4*limit)) {
		match := Match{doc, n.Cosine(doc)}
		if len(best) == limit {
			if match.Cosine <= best[limit-1].Cosine {
				continue
			}
			best = best[:limit-1]
		}
		at, _ := slices.BinarySearchFunc(best, match, nearerFirst)
		best = slices.Insert(best, at, match)
	}
	return best
}

func nearerFirst(a, b Match) int {
	return cmp.Or(cmp.Compare(b.Cosine, a.Cosine), cmp.Compare(a.Doc, b.Doc))
}

// candidates returns, in order, the entries that are worth an exact comparison.
func (n *Nearness) candidates(size int) []int {
	if n.set.Len() > max(exactLimit, size) {
		return n.shortlist(size)
	}
	all := make([]int, n.set.Len())
	for doc := range all {
		all[doc] = doc
	}
	return all
}

// shortlist returns the size entries whose sketches differ from the query's in the fewest bits.
func (n *Nearness) shortlist(size int) []int {
	distances := make([]uint16, n.set.Len())
	counts := make([]int, 64*len(n.sketch)+1)
	for doc := range distances {
		distance := differingBits(n.sketch, n.set.sketches[doc*len(n.sketch):])
		distances[doc] = uint16(distance)
		counts[distance]++
	}

	// All that are nearer than the cutoff are taken, and as many at it as there is room for.
	cutoff, room := 0, size
	for counts[cutoff] < room {
		room -= counts[cutoff]
		cutoff++
	}
	docs := make([]int, 0, size)
	for doc, distance := range distances {
		if int(distance) < cutoff {
			docs = append(docs, doc)
		} else if int(distance) == cutoff && room > 0 {
			docs = append(docs, doc)
			room--
		}
	}
	return docs
}

func differingBits(a, b []uint64) (count int) {
	b = b[:len(a)]
	for i := range a {
		count += bits.OnesCount64(a[i] ^ b[i])
	}
	return count
}
