package route

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Search ranks the documents that the model may see against a query.
func (ix *Index) Search(q Query) Results {
	limit := cmp.Or(max(q.Limit, 0), 5)
	text := clip(q.Text)
	r := ix.read(text)
	list := ix.rank(text, r, max(limit, Shortlisted), ix.eligible(q.Kind, q.Skip))
	return Results{
		Matches: ix.matches(r, list[:min(limit, len(list))], Description, q.Explain),
		Unique:  len(list) > 0 && list[0].chance >= uniqueChance,
	}
}

func (ix *Index) eligible(kind Kind, skip func(int) bool) func(int) bool {
	return func(doc int) bool {
		return ix.is(doc, isModelInvocable) && ix.isKind(doc, kind) && (skip == nil || !skip(doc))
	}
}

// rank returns about n candidates, best first.
func (ix *Index) rank(text string, r reading, n int, eligible func(int) bool) []candidate {
	list := r.shortlist(n, eligible)
	include := func(docs []int, name string) {
		for _, doc := range docs[:min(n, len(docs))] {
			i := slices.IndexFunc(list, func(c candidate) bool { return c.doc == doc })
			if i < 0 {
				i, list = len(list), append(list, candidate{doc: doc})
			}
			list[i].named = name
		}
	}
	// In a sentence, only a long name is safely told from other words despite a typo.
	const longName = 10
	typosLeft := 4
	var spelt []int // by their whole catalog names, which no sentence has by chance
	for word := range identifiers(text) {
		allowTypo := len(word) >= longName && typosLeft > 0
		if allowTypo {
			typosLeft--
		}
		docs, _ := ix.meant(word, allowTypo, eligible)
		include(docs, word)
		if strings.Contains(word, "__") && len(docs) == 1 && !slices.Contains(spelt, docs[0]) {
			spelt = append(spelt, docs[0])
		}
	}
	whole := strings.Trim(text, " \t\r\n`\"'")
	exact, typo := ix.meant(whole, strings.Count(whole, " ") < 4, eligible)
	include(exact, whole)

	ix.weigh(r, list, Description)
	switch {
	case typo:
		return onlyNamed(list, exact, "the query is one typo from its name, and from no other")
	case len(exact) > 0:
		return onlyNamed(list, exact, "the query is its name")
	case len(spelt) > 0:
		return onlyNamed(list, spelt, "the query has its catalog name")
	}
	ix.applyPriority(list)
	return list
}

// onlyNamed keeps the documents that the query names, and shares all the chance among them.
func onlyNamed(list []candidate, docs []int, why string) []candidate {
	list = slices.DeleteFunc(list, func(c candidate) bool { return !slices.Contains(docs, c.doc) })
	for i := range list {
		list[i].chance, list[i].outright = 1/float64(len(docs)), why
	}
	return list
}

// nearEqual is the share of the leader's strength that makes a near equal.
const nearEqual = 0.8

// applyPriority moves the one near equal of the highest priority to the front,
// with the chances of them all. A built-in skill outranks only its own kind.
func (ix *Index) applyPriority(list []candidate) {
	var equals []int
	for i, c := range list {
		if i == 0 || c.strength >= nearEqual*list[0].strength && c.named == list[0].named &&
			ix.is(c.doc, isBuiltin) == ix.is(list[0].doc, isBuiltin) {
			equals = append(equals, i)
		}
	}
	priority := func(i int) int { return ix.priority(list[i].doc) }
	slices.SortStableFunc(equals, func(a, b int) int { return cmp.Compare(priority(b), priority(a)) })
	if len(equals) < 2 || priority(equals[0]) == priority(equals[1]) {
		return
	}
	winner := list[equals[0]]
	winner.outright = fmt.Sprintf("priority %d, the highest among near equals", priority(equals[0]))
	for _, i := range equals[1:] {
		winner.chance, list[i].chance = winner.chance+list[i].chance, 0
	}
	copy(list[1:], list[:equals[0]])
	list[0] = winner
}

func (ix *Index) matches(r reading, list []candidate, tier Tier, explain bool) []Match {
	matches := make([]Match, len(list))
	for i, c := range list {
		matches[i] = Match{Doc: c.doc, Score: c.chance, Tier: tier}
		if !explain {
			continue
		}
		matches[i].Why = ix.explain(r, c)
		if len(c.rules) > 0 {
			matches[i].Why = append(matches[i].Why, Reason{Signal: string(tier), Detail: strings.Join(c.rules, ", "), Value: c.strength})
		}
	}
	return matches
}
