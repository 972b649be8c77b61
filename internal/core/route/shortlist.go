package route

import (
	"cmp"
	"iter"
	"slices"
)

// shortlisted is how many documents are measured in full for their words.
// Meaning and past use each add a few.
const shortlisted = 32

// clueWeights combine the kinds of clue into one strength.
var clueWeights = [clueKinds]float64{wordClue: 1, partialClue: 0.3, pairClue: 0.15, senseClue: 0.6}

// maxPostings bounds the work of one query, whatever the size of the catalog.
const maxPostings = 1 << 15

// A source is the postings of a clue that are still to be read, and what they count for.
type source struct {
	postings postings
	weight   float64
}

// sources returns the rarest clues, as many as there is time for. The others
// say least, and still count for the documents that are shortlisted.
func (r *reading) sources() (sources []source) {
	for _, c := range r.clues {
		sources = append(sources, source{c.postings, c.weight * clueWeights[c.kind]})
	}
	for _, c := range r.earlier {
		sources = append(sources, source{c.postings, c.weight / 2})
	}
	slices.SortStableFunc(sources, func(a, b source) int { return cmp.Compare(a.postings.len(), b.postings.len()) })
	left := maxPostings
	for i, s := range sources {
		if s.postings.len() > left {
			sources[i].postings = s.postings.first(left)
			return sources[:i+1]
		}
		left -= s.postings.len()
	}
	return sources
}

// strengths yields the BM25F score of each document that has a clue. It sums a
// window of documents at a time, and skips the stretches that have none.
func (ix *Index) strengths(r *reading) iter.Seq2[int, float64] {
	const window = 256
	return func(yield func(int, float64) bool) {
		sources := r.sources()
		prioritized, _ := ix.find(priorityTerm)
		for start := firstDoc(sources); start < maxDocs; start = firstDoc(sources) {
			var scores [window]float64
			for i := range sources {
				sources[i].addTo(scores[:], start)
			}
			// Among more equals than the shortlist holds, priority must still get its turn.
			for i := prioritized.before(start); i < prioritized.len() && prioritized.at(i).doc() < start+window; i++ {
				doc := prioritized.at(i).doc()
				scores[doc-start] *= 1 + float64(max(-1000, min(ix.priority(doc), 1000)))/1e5
			}
			for i, score := range &scores {
				if score > 0 && !yield(start+i, score) {
					return
				}
			}
		}
	}
}

// firstDoc returns the first document that any source has left, or maxDocs.
func firstDoc(sources []source) int {
	first := maxDocs
	for _, s := range sources {
		if s.postings.len() > 0 {
			first = min(first, s.postings.at(0).doc())
		}
	}
	return first
}

// addTo uses up the postings of the documents that have a place in scores, which begins at start.
func (s *source) addTo(scores []float64, start int) {
	n := 0
	for ; n < s.postings.len(); n++ {
		p := s.postings.at(n)
		if p.doc()-start >= len(scores) {
			break
		}
		scores[p.doc()-start] += s.weight * p.impact()
	}
	s.postings = s.postings.after(n)
}

// priorityTerm lists the documents that have a priority.
const priorityTerm = triggerSeed + 2

// shortlist returns the n documents that match best by words, and those that
// are nearest in meaning or in past use.
func (ix *Index) shortlist(r *reading, n int, eligible func(int) bool) []candidate {
	docs := best(ix.strengths(r), n, eligible)
	docs = append(docs, best(r.nearest(2*n), n/2, eligible)...)
	docs = append(docs, best(r.remembered, n/4, eligible)...)
	slices.Sort(docs)
	docs = slices.Compact(docs)
	list := make([]candidate, len(docs))
	for i, doc := range docs {
		list[i].doc = doc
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
		if len(top) == n && (score < top[n-1].score || higherFirst(next, top[n-1]) > 0) || !eligible(doc) {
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
