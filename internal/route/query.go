package route

import (
	"math"
	"sort"
	"strings"
)

// maxQuery bounds the work on a pasted log or file. People put their request
// before it or after it, so both ends are read.
const maxQuery = 2048

func clip(text string) string {
	if len(text) <= maxQuery {
		return text
	}
	return head(text, maxQuery/2) + "\n" + strings.ToValidUTF8(text[len(text)-maxQuery/2:], "")
}

// A clueKind is one of the ways in which a text can resemble a document.
type clueKind uint8

const (
	wordClue    clueKind = iota
	partialClue          // a fragment of a word, or a single unspaced character
	pairClue
	clueKinds
)

// A clue is a term of the query.
type clue struct {
	kind     clueKind
	text     string
	postings uint32s
	worth    float64 // in any catalog
	weight   float64 // in this one
}

// in returns the clue's posting for a document.
func (c *clue) in(doc int) (posting, bool) {
	n := c.postings.len()
	i := sort.Search(n, func(i int) bool { return posting(c.postings.at(i)).doc() >= doc })
	if i == n || posting(c.postings.at(i)).doc() != doc {
		return 0, false
	}
	return posting(c.postings.at(i)), true
}

// A reading is a text, analysed.
type reading struct {
	clues []clue  // those that some document has
	mass  float64 // the weight of all its words, known or not
}

// worth is what a word of this band says, where a rare word says 1.
func (b band) worth() float64 {
	return [...]float64{rare: 1, everyday: T("everyday", 0.7), vague: T("vague", 0.35), stop: 0}[b]
}

// rarity is an inverse document frequency, from 0 to 1. The catalog is taken
// to have some unseen documents too, so that a small one proves little.
func (ix *Index) rarity(documents int) float64 {
	unseen, floor := T("unseen", 30), T("floor", 0.002)
	share := float64(max(documents-1, 0)) / (float64(ix.size()) + unseen)
	return math.Log((share+floor)/(1+floor)) / math.Log(floor/(1+floor))
}

func (ix *Index) read(text string) reading {
	var r reading
	seen := make(map[term]bool, len(text))
	add := func(t term, kind clueKind, text string, worth float64) {
		if seen[t] {
			return
		}
		seen[t] = true
		postings, _ := ix.find(t)
		weight := worth * ix.rarity(postings.len())
		if kind == wordClue {
			r.mass += weight
		}
		if len(postings) > 0 {
			r.clues = append(r.clues, clue{kind, text, postings, worth, weight})
		}
	}
	var previous term
	for text, shape := range words(text) {
		folded := fold(text)
		t := wordTerm(folded)
		_, b := ix.find(t)
		switch {
		case b == stop:
		case shape == single:
			add(t, partialClue, folded, T("single", 0.3))
		case shape == compound:
			add(t, wordClue, folded, b.worth())
		default:
			add(t, wordClue, folded, b.worth())
			if previous != 0 {
				add(pairTerm(previous, t), pairClue, folded, 1)
			}
			previous = t
			if b == rare {
				parts := fragments(folded)
				for _, f := range parts {
					add(f, partialClue, folded, 1/math.Pow(float64(len(parts)), T("fragPow", 1)))
				}
			}
		}
	}
	return r
}
