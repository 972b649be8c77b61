package main

import (
	"fmt"
	"slices"
)

// An answer is what the router made of one row.
type answer struct {
	ranked []string // by search
	fired  string   // what it activated or recommended, if anything
	silent bool     // the outcome was none
}

// A tally counts answers.
type tally struct {
	positives, first, topFive, fired, firedRight int
	negatives, falseFires, silent                int
}

func (t *tally) add(r row, a answer) {
	right := func(id string) bool { return slices.Contains(r.Expect, id) }
	if len(r.Expect) == 0 {
		t.negatives++
		count(&t.falseFires, a.fired != "")
		count(&t.silent, a.silent)
		return
	}
	t.positives++
	place := slices.IndexFunc(a.ranked, right)
	count(&t.first, place == 0)
	count(&t.topFive, place >= 0 && place < 5)
	count(&t.fired, a.fired != "")
	count(&t.firedRight, right(a.fired))
}

func count(counter *int, holds bool) {
	if holds {
		*counter++
	}
}

func printHeader() {
	fmt.Println("| set | Hit@1 | Hit@5 | positives that fire | of those, right | negatives that fire | negatives that get `none` |")
	fmt.Println("|---|---|---|---|---|---|---|")
}

func (t *tally) print(name string) {
	fmt.Printf("| %s | %s | %s | %s | %s | %s | %s |\n", name, percent(t.first, t.positives), percent(t.topFive, t.positives),
		percent(t.fired, t.positives), percent(t.firedRight, t.fired), percent(t.falseFires, t.negatives), percent(t.silent, t.negatives))
}

func percent(n, of int) string {
	if of == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f", 100*float64(n)/float64(of))
}
