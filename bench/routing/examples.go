package main

import (
	"math/rand/v2"
	"slices"

	"github.com/skillgate/skillgate/internal/core/route"
)

// An example is one need of one query: each candidate's signals, and which are right.
type example struct {
	signals     []route.Signals
	right       []bool
	noneIsRight bool
	importance  float64
	source      string // the set that it comes from
	row         int    // and its place there
}

// importance says how much examples count in a fit, by whether they need something.
type importance struct{ needy, idle float64 }

// examples puts a set's rows to a catalog. A need whose answer is no candidate teaches nothing.
func (c indexed) examples(s set, weight importance) (examples []example) {
	for i, r := range s.rows {
		var earlier []route.Wording
		for _, text := range r.Before {
			earlier = append(earlier, c.wording(text))
		}
		measured := c.Measure(route.Prompt{Text: r.Query, Earlier: earlier})
		signals := make([]route.Signals, len(measured))
		for j, m := range measured {
			signals[j] = m.Signals
		}
		among := func(ids []string) (right []bool) {
			for _, m := range measured {
				right = append(right, slices.Contains(ids, c.ids[m.Doc]))
			}
			return right
		}
		if !c.hasAny(r.Expect) {
			examples = append(examples, example{signals, among(r.Fine), true, weight.idle, s.name, i})
		}
		for _, need := range r.needs() {
			if right := among(need); slices.Contains(right, true) {
				examples = append(examples, example{signals, right, false, weight.needy, s.name, i})
			}
		}
	}
	return examples
}

func (c indexed) wording(text string) route.Wording { return c.Search(route.Query{Text: text}).Wording }

// smallExamples puts a set's rows to small random parts of its catalog, so that
// a score means the same at any size.
func (c indexed) smallExamples(s set, m *model, weight importance) (examples []example) {
	random := rand.New(rand.NewPCG(1, 2))
	talk := ordinary(fitted)
	for _, sample := range []struct{ size, trials int }{{2, 60}, {20, 6}} {
		for range sample.trials {
			part := c.part(random.Perm(len(c.docs))[:sample.size], m)
			for i, r := range s.rows {
				if !part.hasAny(r.Expect) {
					continue
				}
				// With each, two that are likely about nothing here: one of the set's own, and ordinary talk.
				other := random.IntN(len(s.rows))
				three := part.examples(s.withRows([]row{r, s.rows[other], talk[random.IntN(len(talk))]}), weight)
				for _, e := range three {
					e.row = []int{i, other, i}[e.row]
					examples = append(examples, e)
				}
			}
		}
	}
	return examples
}

// afterOthers gives each prompt that opens a conversation an unrelated one
// before it, since people change the subject.
func (s set) afterOthers() set {
	rows := slices.Clone(s.rows)
	for i := range rows {
		if len(rows[i].Before) == 0 {
			rows[i].Before = []string{rows[(7*i+3)%len(rows)].Query}
		}
	}
	return s.withRows(rows)
}

// choresAfter returns ordinary work, each piece after one of the set's prompts.
func (s set) choresAfter() set {
	chores := half(ownRows("chores"), fitted)
	for i := range chores {
		chores[i].Before = []string{s.rows[i*len(s.rows)/len(chores)].Query}
	}
	return set{name: "talk", rows: chores}
}

// trainingData returns the examples for the two kinds of weights.
func trainingData(l library, m *model) (rank, hint []example) {
	for _, name := range mainSets {
		s := l.set(name)
		c := load(s, m)
		rank = slices.Concat(rank, c.examples(s, importance{1, 2}), c.smallExamples(s, m, importance{0.3, 0.3}))
		hint = append(hint, c.examples(s, importance{0.025, 0.025})...)
	}

	prompts := l.set(promptSet)
	talk := set{name: "talk", rows: ordinary(fitted)}
	c := load(prompts, m)
	hint = slices.Concat(hint,
		c.examples(prompts, importance{0.5, 0.5}),
		c.examples(prompts.afterOthers(), importance{0.5, 0.5}),
		c.examples(l.offhand(), importance{0.4, 0.4}),
		c.examples(l.offhand().afterOthers(), importance{0.2, 0.2}),
		c.examples(prompts.searches().half(fitted), importance{needy: 0.5}), // as short, plain requests
		c.examples(talk, importance{idle: 0.4}),
		c.examples(prompts.choresAfter(), importance{idle: 0.3}),
		c.smallExamples(prompts, m, importance{0.1, 0.1}))
	rank = slices.Concat(rank,
		c.examples(prompts, importance{0.5, 1}),
		c.examples(prompts.searches().half(fitted), importance{needy: 1}),
		c.examples(talk, importance{idle: 2}))

	requests := everyday("requests").half(fitted)
	requests.rows = append(requests.rows, talk.rows...)
	c = load(requests, m)
	rank = append(rank, c.examples(requests, importance{1, 2})...)
	hint = append(hint, c.examples(requests, importance{0.3, 0.3})...)
	if m != nil {
		// These are all that speak for prompts in another language than the catalog's.
		rank = append(rank, c.examples(everyday("translated"), importance{1.5, 1.5})...)
		hint = append(hint, c.examples(everyday("translated"), importance{0.15, 0.15})...)
	}

	// Searches, and the same put to catalogs that have nothing for them.
	short := l.with("livemcp", "short").half(fitted)
	hint = append(hint, load(short, m).examples(short, importance{needy: 0.25})...)
	searches := prompts.searches().half(fitted).rows
	for _, s := range []set{short, l.mixed(short), l.catalog("skills-nvidia", short.rows), l.catalog("toole", searches), l.catalog("bfcl-live", searches)} {
		s.name = "searches"
		rank = append(rank, load(s, m).examples(s, importance{1, 1})...)
	}
	return rank, hint
}
