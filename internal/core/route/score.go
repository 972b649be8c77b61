package route

import (
	"cmp"
	"math"
	"slices"
)

// A candidate is a document that may be the one wanted.
type candidate struct {
	doc      int
	strength float64 // of its match by words, or by rules
	signals  signals
	odds     float64  // log odds against nothing being wanted
	chance   float64  // among its rivals
	rules    []string // the triggers or globs that fired
	named    string   // the word of the query that is its name
	outright string   // why it goes first, whatever the odds
}

// Shortlisted is how many documents are measured in full: this many by words,
// and half as many again by meaning.
const Shortlisted = 16

// clueWeights combine the kinds of clue into one strength, for the shortlist.
var clueWeights = [clueKinds]float64{wordClue: 1, partialClue: 0.3, pairClue: 0.15, senseClue: 0.6}

// strengths scores every document by BM25F.
func (ix *Index) strengths(clues []clue) []float32 {
	scores := make([]float32, ix.size())
	for _, c := range clues {
		weight := float32(c.weight * clueWeights[c.kind])
		for i := range c.postings.len() {
			p := posting(c.postings.at(i))
			scores[p.doc()] += weight * float32(p.impact())
		}
	}
	// Among more equals than the shortlist holds, priority must still get its turn.
	for doc, score := range scores {
		if score > 0 {
			scores[doc] *= 1 + float32(max(-1000, min(ix.priority(doc), 1000)))/1e5
		}
	}
	return scores
}

// shortlist returns the n documents that match best by words, and those that
// are nearest in meaning.
func (r reading) shortlist(n int, eligible func(int) bool) []candidate {
	docs := best(r.strengths, 0, n, eligible)
	for _, doc := range best(r.nearness, unrelated, n/2, eligible) {
		if !slices.Contains(docs, doc) {
			docs = append(docs, doc)
		}
	}
	list := make([]candidate, len(docs))
	for i, doc := range docs {
		list[i].doc = doc
	}
	return list
}

// best returns the n eligible documents with the highest scores above least.
// Ties go to the earlier.
func best(scores []float32, least float32, n int, eligible func(int) bool) []int {
	top := make([]int, 0, min(n, len(scores))+1)
	for doc, score := range scores {
		if score <= least || !eligible(doc) {
			continue
		}
		i := len(top)
		for i > 0 && scores[top[i-1]] < score {
			i--
		}
		if top = slices.Insert(top, i, doc); len(top) >= n {
			top = top[:n]
			least = scores[top[n-1]]
		}
	}
	return top
}

// weigh gives each candidate its odds and its chance, and sorts by them. The
// chances are a softmax over the candidates and one more choice: none of them.
func (ix *Index) weigh(r reading, list []candidate, tier Tier) {
	var strongest, nearest float64
	for i := range list {
		ix.measure(r, &list[i], tier)
		strongest, nearest = max(strongest, list[i].strength), max(nearest, list[i].signals[signalMeaning])
	}
	total, weights := 1.0, ix.weights()
	for i := range list {
		c := &list[i]
		c.signals[signalLead] = c.strength / (strongest + 1e-9)
		c.signals[signalNearest] = nearest - c.signals[signalMeaning]
		c.odds = 0
		for s, value := range c.signals {
			c.odds += weights[s] * value
		}
		total += math.Exp(c.odds)
	}
	for i := range list {
		list[i].chance = math.Exp(list[i].odds) / total
	}
	slices.SortFunc(list, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.odds, a.odds), cmp.Compare(a.doc, b.doc))
	})
}
