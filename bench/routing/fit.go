package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/route"
)

// chosenWeights are set and not fitted, since no set has deprecated tools or a history.
// Those of past use are a little below the best for the "with history" figures.
var chosenWeights = map[string]float64{"deprecated": -2, "words learned from use": 8.5, "wording like a past use": 1.5}

// Each kind of weights leaves out the signals that did it no good on unseen rows.
var (
	notForRank = []string{
		"clause covered", "words in body", "writes unasked", "server's words", "typical of that server",
		"earlier prompts", "follow-up", "server in earlier prompts",
		"opens with an edit", "names a file", "names code", "points outside the code", "speaks of us",
	}
	notForHint = []string{
		"query not covered", "words in name", "phrases", "synonyms", "excluded", "named", "does what is asked",
		"server named", "details length", "is a skill",
	}
)

// fitSignals fits the weights of all signals but some, starting from a guess.
func fitSignals(examples []example, guess route.Signals, leftOut []string) route.Signals {
	var free []int
	for i, name := range route.SignalNames() {
		if weight, chosen := chosenWeights[name]; chosen {
			guess[i] = weight
		} else if !slices.Contains(leftOut, name) {
			free = append(free, i)
		}
	}
	return likeliest(examples, guess, free)
}

// A fitter holds the examples, and the weights that all of them give.
type fitter struct {
	rank, hint []example
	all        route.Weights
}

func newFitter(l library, m *model) fitter {
	var f fitter
	f.rank, f.hint = trainingData(l, m)
	f.all = f.without(func(example) bool { return false })
	return f
}

// without returns the weights that the other examples give.
func (f fitter) without(leftOut func(example) bool) route.Weights {
	return route.Weights{
		Rank: fitSignals(slices.DeleteFunc(slices.Clone(f.rank), leftOut), f.all.Rank, notForRank),
		Hint: fitSignals(slices.DeleteFunc(slices.Clone(f.hint), leftOut), f.all.Hint, notForHint),
	}
}

// printWeights prints the value of a variable in internal/core/route/weights.go.
func printWeights(w route.Weights) {
	var b strings.Builder
	for i, name := range route.SignalNames() {
		fmt.Fprintf(&b, "\t{%.2f, %.2f}, // %s\n", w.Rank[i], w.Hint[i], name)
	}
	fmt.Println(strings.ReplaceAll(b.String(), "-0.00", "0.00"))
}

// crossValidate scores every row with weights that were fitted without it: a
// main set as a whole, and the prompts a quarter at a time.
func (f fitter) crossValidate(l library, m *model) {
	var sets, withHistory []tally
	for _, name := range mainSets {
		s := l.set(name)
		c := load(s, m)
		c.Index = c.WithWeights(f.without(func(e example) bool { return e.source == name }))
		sets = append(sets, c.score(s, nil))
		withHistory = append(withHistory, c.scoreWithHistory(s))
	}
	printMain("Each set left out of the fit", sets)
	printMain("The same, with the other half of its rows as past use", withHistory)

	const folds = 4
	prompts := l.set(promptSet)
	c := load(prompts, m)
	total := tally{name: prompts.name}
	changed := tally{name: prompts.name + ", after an unrelated prompt"}
	odd := tally{name: "odd"}
	for fold := range folds {
		c.Index = c.WithWeights(f.without(func(e example) bool { return e.source == promptSet && e.row%folds == fold }))
		for i := fold; i < len(prompts.rows); i += folds {
			total.add(prompts.rows[i], c.answer(prompts.rows[i], nil))
			if i%2 == 1 {
				odd.add(prompts.rows[i], c.answer(prompts.rows[i], nil))
			}
			r := prompts.afterOthers().rows[i]
			changed.add(r, c.answer(r, nil))
		}
	}
	printTable("Each quarter left out of the fit", total, odd, changed)
}
