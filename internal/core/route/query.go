package route

import (
	"math"
	"sort"
	"strings"
	"unicode"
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
	senseClue // a word of the same meaning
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

// A reading is a text, analysed and held against the catalog.
type reading struct {
	clues     []clue    // those that some document has
	mass      float64   // the weight of all its words
	foreign   float64   // of those that no document has
	strengths []float32 // by document
	nearness  []float32 // by document; nil without a model
}

// rarity is an inverse document frequency, from 0 to 1. The catalog is taken
// to have some unseen documents too, so that a small one proves little.
func (ix *Index) rarity(documents int) float64 {
	const unseen, floor = 15, 0.003
	share := float64(max(documents-1, 0)) / (float64(ix.size()) + unseen)
	return math.Log((share+floor)/(1+floor)) / math.Log(floor/(1+floor))
}

// A reader turns the words of a query into clues.
type reader struct {
	reading
	ix       *Index
	seen     map[term]bool
	count    int     // words so far
	stress   float64 // of the word in hand, for where it stands
	previous term
	prior    string // the text of previous
}

func (ix *Index) read(text string) reading {
	// Words count for less the later they come, as a request leads and its
	// particulars follow, and in a path or an address.
	const fading, inPath = 0.15, 0.6
	r := reader{ix: ix, seen: make(map[term]bool, len(text))}
	for chunk := range strings.FieldsSeq(text) {
		for word, shape := range words(chunk) {
			r.count++
			r.stress = math.Pow(1+float64(r.count)/10, -fading)
			if strings.Contains(chunk, "/") && isASCII(chunk) {
				r.stress *= inPath
			}
			r.word(fold(word), shape)
		}
	}
	r.strengths, r.nearness = ix.strengths(r.clues), ix.nearness(text)
	return r.reading
}

func (r *reader) word(folded string, shape shape) {
	const number, leastSense = 0.35, 0.3
	t := wordTerm(folded)
	switch _, known := r.ix.find(t); {
	case known.band == stop:
	case shape == single:
		r.add(t, partialClue, folded, 1)
	case shape == compound:
		r.add(t, wordClue, folded, known.band.worth())
	case !strings.ContainsFunc(folded, unicode.IsLetter):
		r.add(t, wordClue, folded, known.band.worth()*number)
	default:
		r.add(t, wordClue, folded, known.band.worth())
		if r.previous != 0 {
			r.add(pairTerm(r.previous, t), pairClue, r.prior+" "+folded, 1)
		}
		r.previous, r.prior = t, folded
		if known.sense != 0 {
			r.add(senseTerm(known.sense), senseClue, folded, max(known.band.worth(), leastSense))
		}
		if known.band <= everyday {
			parts := fragments(folded)
			for _, f := range parts {
				r.add(f, partialClue, folded, known.band.worth()/float64(len(parts)))
			}
		}
	}
}

func (r *reader) add(t term, kind clueKind, text string, worth float64) {
	if r.seen[t] {
		return
	}
	r.seen[t] = true
	postings, _ := r.ix.find(t)
	weight := worth * r.stress * r.ix.rarity(postings.len())
	if len(postings) > 0 {
		r.clues = append(r.clues, clue{kind, text, postings, worth, weight})
	}
	if kind == wordClue {
		if r.mass += weight; len(postings) == 0 {
			r.foreign += weight
		}
	}
}
