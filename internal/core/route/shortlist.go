package route

import (
	"cmp"
	"iter"
	"maps"
	"slices"
)

// shortlisted is how many documents are measured in full for their words.
// Meaning and past use each add a few.
const shortlisted = 32

// clueWeights combine the kinds of clue into one strength.
var clueWeights = [clueKinds]float64{wordClue: 1, partialClue: 0.3, pairClue: 0.15, senseClue: 0.6}

// maxPostings bounds the work of one query, whatever the size of the catalog.
const maxPostings = 1 << 15

// strengths scores by BM25F the documents that have a clue. It starts with the
// rarest clues, so those that it has no time for are the ones that say least.
// They still count for the shortlisted.
func (ix *Index) strengths(r *reading) map[int]float64 {
	type source struct {
		postings postings
		weight   float64
	}
	var sources []source
	for _, c := range r.clues {
		sources = append(sources, source{c.postings, c.weight * clueWeights[c.kind]})
	}
	for _, c := range r.earlier {
		sources = append(sources, source{c.postings, c.weight / 2})
	}
	slices.SortStableFunc(sources, func(a, b source) int { return cmp.Compare(a.postings.len(), b.postings.len()) })

	scores := map[int]float64{}
	left := maxPostings
	for _, s := range sources {
		n := min(left, s.postings.len())
		for i := range n {
			p := s.postings.at(i)
			scores[p.doc()] += s.weight * p.impact()
		}
		left -= n
	}
	// Among more equals than the shortlist holds, priority must still get its turn.
	for doc := range ix.docsUnder(priorityTerm) {
		if score, found := scores[doc]; found {
			scores[doc] = score * (1 + float64(max(-1000, min(ix.priority(doc), 1000)))/1e5)
		}
	}
	return scores
}

// priorityTerm lists the documents that have a priority.
const priorityTerm = triggerSeed + 2

// shortlist returns the n documents that match best by words, and those that
// are nearest in meaning or in past use.
func (ix *Index) shortlist(r *reading, n int, eligible func(int) bool) []candidate {
	if r.strengths == nil {
		r.strengths = ix.strengths(r)
	}
	docs := best(maps.All(r.strengths), n, eligible)
	docs = append(docs, best(r.nearest(2*n), n/2, eligible)...)
	docs = append(docs, best(r.remembered, n/4, eligible)...)
	slices.Sort(docs)
	var list []candidate
	for _, doc := range slices.Compact(docs) {
		list = append(list, candidate{doc: doc})
	}
	return list
}

// best returns the n eligible documents with the highest scores. Ties go to the earlier.
func best(scores iter.Seq2[int, float64], n int, eligible func(int) bool) []int {
	type scored struct {
		doc   int
		score float64
	}
	higherFirst := func(a, b scored) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.doc, b.doc)) }
	top := make([]scored, 0, n+1)
	for doc, score := range scores {
		next := scored{doc, score}
		if len(top) == n && higherFirst(next, top[n-1]) > 0 || !eligible(doc) {
			continue
		}
		i, _ := slices.BinarySearchFunc(top, next, higherFirst)
		top = slices.Insert(top, i, next)
		top = top[:min(n, len(top))]
	}
	docs := make([]int, len(top))
	for i, s := range top {
		docs[i] = s.doc
	}
	return docs
}
