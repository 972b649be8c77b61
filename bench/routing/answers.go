package main

import (
	"slices"

	"github.com/skillgate/skillgate/internal/core/route"
)

// answer plays a row's conversation, and searches for its query.
func (c indexed) answer(r row, past []route.Use) (a answer) {
	found := c.Search(route.Query{Text: r.Query, Past: past})
	a.ranked = c.idsOf(found.Matches)
	a.weak = found.Weak
	var earlier []route.Wording
	var d route.Decision
	for _, text := range slices.Concat(r.Before, []string{r.Query}) {
		d = c.Route(route.Prompt{Text: text, Earlier: earlier, Past: past})
		if len(d.Wording) > 0 {
			earlier = append(earlier, d.Wording)
		}
		a.last = c.idsOf(d.Matches)
		a.named = append(a.named, a.last...)
	}
	if len(d.Matches) > 0 && d.Matches[0].Clear {
		a.clear = a.last[0]
	}
	return a
}

func (c indexed) score(s set) tally {
	t := tally{name: s.name}
	for _, r := range s.rows {
		t.add(r, c.answer(r, nil))
	}
	return t
}

// scoreWithHistory scores each half of a set's rows with the other half as past use.
func (c indexed) scoreWithHistory(s set) tally {
	t := tally{name: s.name}
	for which := range 2 {
		var past []route.Use
		for _, r := range half(s.rows, 1-which) {
			if doc := slices.IndexFunc(c.ids, func(id string) bool { return slices.Contains(r.Expect, id) }); doc >= 0 {
				past = append(past, route.Use{Kind: c.docs[doc].Kind, Name: c.docs[doc].Name, Wording: c.wording(r.Query), Weight: 1})
			}
		}
		for _, r := range half(s.rows, which) {
			t.add(r, c.answer(r, past))
		}
	}
	return t
}
