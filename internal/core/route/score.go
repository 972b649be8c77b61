package route

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// A candidate is a document that may be the one wanted.
type candidate struct {
	doc      int
	strength float64  // of its match by words, or by rules
	signals  *Signals // nil if a rule alone put it forward
	weights  *Signals
	odds     float64  // log odds against nothing being wanted
	chance   float64  // among its rivals
	rules    []string // the triggers or globs that fired
	named    string   // the word of the query that is its name
	sure     bool     // that word is not there by chance
	note     string   // why it has its place, whatever the odds
	tier     Tier     // that put it forward
	clear    bool
}

func position(list []candidate, doc int) int {
	return slices.IndexFunc(list, func(c candidate) bool { return c.doc == doc })
}

// candidates returns about n documents that may be wanted, with their signals.
func (ix *Index) candidates(r *reading, n int, eligible func(int) bool) []candidate {
	list := ix.shortlist(r, n, eligible)
	for _, m := range ix.mentions(r.text, eligible) {
		if position(list, m.doc) < 0 {
			list = append(list, candidate{doc: m.doc})
		}
		c := &list[position(list, m.doc)]
		c.named = m.word
		if m.sure != "" {
			c.sure = true
			c.note = m.sure
		}
	}
	ix.measureAll(r, list, Description)
	return list
}

// weigh returns the candidates with their odds and chances, sorted by them. The
// chances are a softmax over the candidates and one more choice: none of them.
func weigh(measured []candidate, weights *Signals) []candidate {
	list := slices.Clone(measured)
	total := 1.0
	for i := range list {
		c := &list[i]
		c.weights = weights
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
	return list
}

// order weighs the candidates, and applies the rules that go before any odds.
func (ix *Index) order(measured []candidate, weights *Signals, eligible func(int) bool) []candidate {
	list := ix.replaceDeprecated(weigh(measured, weights), eligible)
	ix.applyPriority(list)
	return list
}

// surelyNamed returns the candidates that are named beyond doubt. They share all the chance.
func surelyNamed(list []candidate) (named []candidate) {
	for _, c := range list {
		if c.sure {
			named = append(named, c)
		}
	}
	for i := range named {
		named[i].chance = 1 / float64(len(named))
	}
	return named
}

func totalChance(list []candidate) (sum float64) {
	for i := range list {
		sum += list[i].chance
	}
	return sum
}

// nearEqual is the share of the leader's strength that makes a near equal.
const nearEqual = 0.8

// applyPriority moves the one near equal of the highest priority to the front,
// with the chances of them all. A built-in skill outranks only its own kind.
func (ix *Index) applyPriority(list []candidate) {
	var equals []int
	for i, c := range list {
		alike := c.named == list[0].named && ix.is(c.doc, isBuiltin) == ix.is(list[0].doc, isBuiltin)
		if i == 0 || alike && c.strength > 0 && c.strength >= nearEqual*list[0].strength {
			equals = append(equals, i)
		}
	}
	priority := func(i int) int { return ix.priority(list[i].doc) }
	slices.SortStableFunc(equals, func(a, b int) int { return cmp.Compare(priority(b), priority(a)) })
	if len(equals) < 2 || priority(equals[0]) == priority(equals[1]) {
		return
	}
	winner := list[equals[0]]
	winner.note = fmt.Sprintf("priority %d, the highest among near equals", priority(equals[0]))
	for _, i := range equals[1:] {
		winner.chance += list[i].chance
		list[i].chance = 0
	}
	copy(list[1:], list[:equals[0]])
	list[0] = winner
}
