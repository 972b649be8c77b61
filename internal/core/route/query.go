package route

import (
	"math"
	"strings"

	"github.com/skillgate/skillgate/internal/core/vectors"
)

// maxQuery bounds the work on a pasted log or file. People put their request
// before it or after it, so both ends are read.
const maxQuery = 2048

// clip returns at most about n bytes of a text, from its two ends.
func clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return head(text, n/2) + "\n" + strings.ToValidUTF8(text[len(text)-n/2:], "")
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
	term     term
	kind     clueKind
	text     string
	clause   int
	postings postings
	worth    float64 // in any catalog
	weight   float64 // in this one
}

// A reading is a text, analysed and held against the catalog.
type reading struct {
	text       string
	clues      []clue  // those that some document has
	words      []clue  // all its words
	earlier    []clue  // the words of the conversation's earlier prompts
	mass       float64 // the weight of all its words
	foreign    float64 // of those that no document has
	clauseMass [maxClauses]float64
	style      style

	near     *vectors.Nearness // nil without a model
	memories map[int]memory    // of the documents that were used after a like text
}

// A style is how a text is written, whatever it is about.
type style struct {
	words, codingWords int
	actions            action
	opensWithEdit      bool
	namesFile          bool
	namesCode          bool // it has an identifier
	pointsOutside      bool // to an address, a ticket, a channel or the like
	speaksForTeam      bool
	abroad             bool // it has words of another language than English
	refersBack         bool
}

// rarity is an inverse document frequency, up to 1. The catalog is taken
// to have some unseen documents too, so that a small one proves little.
func (ix *Index) rarity(documents int) float64 {
	const unseen, floor = 15, 0.003
	const least = 0.2 // a word that all entries have still shows that one of them is wanted
	share := float64(max(documents-1, 0)) / (float64(ix.size()) + unseen)
	return max(least, math.Log((share+floor)/(1+floor))/math.Log(floor/(1+floor)))
}

// read analyses a text, and compares it with the catalog's vectors and with past use.
func (ix *Index) read(text string, earlier []Wording, past []Use) *reading {
	r := ix.readWords(text)
	r.earlier = ix.earlierClues(earlier)
	ix.readMeaning(r)
	ix.recall(r, past)
	return r
}

// followsUp reports whether the text leans on the conversation's earlier prompts.
func (r *reading) followsUp() bool {
	const slight, brief = 1.5, 4 // in telling words
	return len(r.earlier) > 0 && (r.mass < slight || r.mass < brief && r.style.refersBack)
}
