package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/route"
)

// These weights are chosen and not fitted, since no set has deprecated tools or a
// history, or asks for a built-in skill. For ranking, those of past use are a little below
// the best for the figures with history. For hints, three uses are enough for a word to be learned.
var (
	chosenForRank = map[string]float64{"deprecated": -2, "built in": -3, "words learned from use": 11, "query covered by use": 11, "wording like a past use": 1.5}
	chosenForHint = map[string]float64{"deprecated": -2, "built in": -3, "words learned from use": 10, "query covered by use": 11, "wording like a past use": 1.5}
)

// Each kind of weights leaves out the signals that did it no good on unseen rows.
var (
	notForRank = []string{
		"meaning of a skill", "clause covered", "words in body", "writes unasked", "server's words", "typical of that server",
		"earlier prompts", "follow-up", "server in earlier prompts",
		"opens with an edit", "names a file", "names code", "points outside the code", "speaks of us", "reads like an errand",
	}
	notForHint = []string{
		"query not covered", "words in name", "phrases", "synonyms", "excluded", "named", "does what is asked",
		"server named", "details length", "is a skill",
	}
)

// fitSignals fits the weights of all signals but some, starting from a guess.
func fitSignals(examples []example, guess route.Signals, leftOut []string, chosen map[string]float64) route.Signals {
	var free []int
	for i, name := range route.SignalNames() {
		if weight, found := chosen[name]; found {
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
	f := fitter{all: route.Weights{HintChance: route.WordHintChance}}
	if m != nil {
		f.all.HintChance = route.MeaningHintChance
	}
	f.rank, f.hint = trainingData(l, m)
	f.all = f.without(func(example) bool { return false })
	return f
}

// without returns the weights that the other examples give.
func (f fitter) without(leftOut func(example) bool) route.Weights {
	return route.Weights{
		Rank: fitSignals(slices.DeleteFunc(slices.Clone(f.rank), leftOut), f.all.Rank, notForRank, chosenForRank),
		Hint: fitSignals(slices.DeleteFunc(slices.Clone(f.hint), leftOut), f.all.Hint, notForHint, chosenForHint),

		HintChance: f.all.HintChance,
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

// crossValidate scores every row with weights that were fitted without it.
func (f fitter) crossValidate(l library, m *model) {
	const folds = 4
	var weights [folds]route.Weights
	for fold := range weights {
		weights[fold] = f.without(func(e example) bool { return e.row%folds == fold })
	}
	byQuarters := func(c indexed, s set) tally {
		t := tally{name: s.name}
		for i, r := range s.rows {
			c.Index = c.WithWeights(weights[i%folds])
			t.add(r, c.answer(r, nil))
		}
		return t
	}

	var quarters, whole, withHistory []tally
	for _, name := range mainSets {
		s := l.set(name)
		c := load(s, m)
		quarters = append(quarters, byQuarters(c, s))
		c.Index = c.WithWeights(f.without(func(e example) bool { return e.source == name }))
		whole = append(whole, c.score(s))
		withHistory = append(withHistory, c.scoreWithHistory(s))
	}
	printMain("Each quarter of the rows left out of the fit", quarters)
	printMain("Each whole set left out", whole)
	printMain("The same, with the other half of its rows as past use", withHistory)

	prompts := l.set(promptSet)
	c := load(prompts, m)
	changed := prompts.afterOthers()
	changed.name += ", after an unrelated prompt"
	printTable("Each quarter of the prompts left out", byQuarters(c, prompts), byQuarters(c, changed), byQuarters(c, l.offhand()))

	var thresholds []tally
	for percent := 56; percent <= 68; percent += 2 {
		for fold := range weights {
			weights[fold].HintChance = float64(percent) / 100
		}
		prompts.name = fmt.Sprintf("hints from 0.%d", percent)
		thresholds = append(thresholds, byQuarters(c, prompts))
	}
	printTable("The same at other thresholds", thresholds...)
}
