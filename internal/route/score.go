package route

import (
	"cmp"
	"math"
	"slices"
	"strings"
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

// The signals are what is measured of each candidate.
const (
	signalBase = iota
	signalWords
	signalLead
	signalQuery
	signalName
	signalSummary
	signalPairs
	signalPartial
	signalExcluded
	signalNamed
	signalLength
	signalCount
)

type signals [signalCount]float64

var signalNames = [signalCount]string{
	"base", "words", "lead", "query covered", "name covered", "description covered",
	"phrases", "word parts", "excluded", "named", "query length",
}

var wordWeights = signals{-8.5, 3, 4, 3, 1.5, 1.5, 1, 1, -1, 5, -0.3}

// shortlisted is how many documents are measured in full.
const shortlisted = 16

var clueWeights = [clueKinds]float64{wordClue: 1, partialClue: T("wPartial", 0.5), pairClue: T("wPair", 0.3)}

// shortlist returns the n documents that match best by BM25F, best first.
func (ix *Index) shortlist(r reading, n int, eligible func(int) bool) []candidate {
	scores := make([]float32, ix.size())
	for _, c := range r.clues {
		weight := float32(c.weight * clueWeights[c.kind])
		for i := range c.postings.len() {
			p := posting(c.postings.at(i))
			scores[p.doc()] += weight * float32(p.impact())
		}
	}
	var list []candidate
	for _, doc := range best(scores, n, eligible) {
		list = append(list, candidate{doc: doc, strength: float64(scores[doc])})
	}
	return list
}

// best returns the n eligible documents with the highest positive scores.
// Ties go to the earlier.
func best(scores []float32, n int, eligible func(int) bool) []int {
	top := make([]int, 0, min(n, len(scores))+1)
	var least float32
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

// measure takes a candidate's signals, from its intent alone if tier is Intent.
func (ix *Index) measure(r reading, c *candidate, tier Tier) {
	var sums [clueKinds]float64
	var covered, name, summary, excluded float64
	for i := range r.clues {
		clue := &r.clues[i]
		p, ok := clue.in(c.doc)
		if !ok || tier == Intent && p.fields()&inIntent == 0 {
			continue
		}
		sums[clue.kind] += clue.weight * p.impact()
		if clue.kind != wordClue {
			continue
		}
		if p.fields() == inExclusion {
			excluded += clue.weight
		} else if p.fields() != inDetails {
			covered += clue.weight
		}
		if p.fields()&inName != 0 {
			name += clue.worth
		}
		if p.fields()&(inDescription|inIntent) != 0 {
			summary += clue.worth
		}
	}
	summaryMass := ix.mass(c.doc, recordIntentMass)
	if tier != Intent {
		summaryMass += ix.mass(c.doc, recordDescriptionMass)
	}
	c.strength = 0
	for kind, sum := range sums {
		c.strength += clueWeights[kind] * sum
	}
	c.signals = signals{
		signalBase:     1,
		signalWords:    math.Log1p(sums[wordClue]),
		signalQuery:    covered / (r.mass + 0.5),
		signalName:     min(1, name/(ix.mass(c.doc, recordNameMass)+0.5)),
		signalSummary:  min(1, summary/(summaryMass+1)),
		signalPairs:    math.Log1p(sums[pairClue]),
		signalPartial:  math.Log1p(sums[partialClue]),
		signalExcluded: excluded / (r.mass + 0.5),
		signalLength:   math.Log1p(r.mass),
	}
	if c.named != "" {
		c.signals[signalNamed] = 1
	}
}

func (ix *Index) mass(doc, part int) float64 { return float64(ix.record(doc, part)) / 100 }

// weigh gives each candidate its odds and its chance, and sorts by them. The
// chances are a softmax over the candidates and one more choice: none of them.
func (ix *Index) weigh(r reading, list []candidate, tier Tier) {
	var strongest float64
	for i := range list {
		ix.measure(r, &list[i], tier)
		strongest = max(strongest, list[i].strength)
	}
	total := 1.0
	for i := range list {
		c := &list[i]
		c.signals[signalLead] = c.strength / (strongest + 1e-9)
		c.odds = 0
		for s, value := range c.signals {
			c.odds += wordWeights[s] * value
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

// explain lists what went into a candidate's odds.
func (ix *Index) explain(r reading, c candidate) []Reason {
	var why []Reason
	if c.outright != "" {
		why = append(why, Reason{Signal: "outright", Detail: c.outright})
	}
	details := [signalCount]string{signalNamed: c.named}
	for _, clue := range r.clues {
		if _, ok := clue.in(c.doc); ok && clue.kind == wordClue {
			details[signalWords] = strings.TrimSpace(details[signalWords] + " " + clue.text)
		}
	}
	for s, value := range c.signals {
		if value != 0 {
			why = append(why, Reason{signalNames[s], details[s], value, value * wordWeights[s]})
		}
	}
	return why
}
