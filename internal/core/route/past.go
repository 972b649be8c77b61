package route

import "math"

// A Use is a wording that once led to a tool's call or to a skill's loading.
type Use struct {
	Kind    Kind
	Name    string
	Wording Wording
	Weight  float64 // 1 when it is new, and less as it fades
}

// A memory is what past use says of one document, for one text.
type memory struct {
	// Only the words that a document lacks are learned, so use gives it no lead
	// over an unused one that says the same.
	words   []string
	learned float64 // their weight, as far as they have led here and not elsewhere

	likeness float64 // the cosine of the text and the closest wording that led here
}

// recall finds the documents that were used after wordings like the text's.
func (ix *Index) recall(r *reading, past []Use) {
	// A word is half learned after this much use, so that one accident changes little.
	const doubt = 1.5
	// This is added to each wording's squared length, so that one shared word is no likeness.
	const unsaid = 0.3

	if len(past) == 0 {
		return
	}
	places := make(map[term]int, len(r.words))
	length := unsaid
	for i, word := range r.words {
		places[word.term] = i
		length += word.weight * word.weight
	}
	r.memories = map[int]memory{}
	ledTo := map[int][]float64{} // for each document, how often each word led to it
	ledAnywhere := make([]float64, len(r.words))
	var shared []int
	for _, use := range past {
		shared = shared[:0]
		product, useLength := 0.0, unsaid
		for t, weight := range use.Wording.words() {
			useLength += weight * weight
			if i, found := places[t]; found {
				shared = append(shared, i)
				product += weight * r.words[i].weight
			}
		}
		if len(shared) == 0 {
			continue
		}
		doc, found := ix.Lookup(use.Name, use.Kind)
		if !found {
			continue
		}
		likeness := use.Weight * product / math.Sqrt(length*useLength)
		r.memories[doc] = memory{likeness: max(likeness, r.memories[doc].likeness)}
		if ledTo[doc] == nil {
			ledTo[doc] = make([]float64, len(r.words))
		}
		share := use.Weight / math.Sqrt(1+useLength) // each word of a long prompt had less to do with it
		for _, i := range shared {
			ledTo[doc][i] += share
			ledAnywhere[i] += share
		}
	}

	for doc, counts := range ledTo {
		m := r.memories[doc]
		for i, word := range r.words {
			if _, has := word.postings.of(doc); counts[i] > 0 && !has {
				m.words = append(m.words, word.text)
				m.learned += word.weight * counts[i] / (ledAnywhere[i] + doubt)
			}
		}
		r.memories[doc] = m
	}
}

// discountUse has past use count as far as the entries' own words leave the text
// unexplained. It must not decide between two entries that both say what is asked.
func discountUse(list []candidate) {
	unexplained := 1.0
	for _, c := range list {
		unexplained = min(unexplained, 1-c.signals[signalQuery])
	}
	for _, c := range list {
		for _, signal := range []int{signalLearned, signalLearnedShare, signalLikePast} {
			c.signals[signal] *= unexplained * unexplained
		}
	}
}

// remembered yields the documents that past use speaks for, and how strongly.
func (r *reading) remembered(yield func(int, float64) bool) {
	for doc, m := range r.memories {
		if !yield(doc, m.learned+m.likeness) {
			return
		}
	}
}
