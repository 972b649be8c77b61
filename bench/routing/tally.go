package main

import (
	"fmt"
	"slices"
)

// An answer is what the router made of one row.
type answer struct {
	ranked []string // by a search for the query
	weak   bool     // that search said that nothing fits well
	named  []string // for any prompt of the conversation
	last   []string // for the query
	clear  string   // what was activated or recommended, if anything
}

// A share counts how often something held.
type share struct{ held, of int }

func (s *share) count(holds bool) {
	s.of++
	if holds {
		s.held++
	}
}

func (s share) percent() float64 { return 100 * float64(s.held) / float64(s.of) }

func (s share) String() string {
	if s.of == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f", s.percent())
}

// A tally counts the answers to a set.
type tally struct {
	name                                     string
	first, topFive, reach, clear, clearRight share // of the rows that need something
	noise, clearWrongly, saysSo              share // of those that do not
}

func (t *tally) add(r row, a answer) {
	if len(r.Expect) == 0 {
		t.noise.count(slices.ContainsFunc(a.last, func(id string) bool { return !slices.Contains(r.Fine, id) }))
		t.clearWrongly.count(a.clear != "" && !slices.Contains(r.Fine, a.clear))
		t.saysSo.count(len(a.ranked) == 0 || a.weak)
		return
	}
	place := slices.IndexFunc(a.ranked, func(id string) bool { return slices.Contains(r.Expect, id) })
	t.first.count(place == 0)
	t.topFive.count(place >= 0 && place < 5)
	for _, need := range r.needs() {
		t.reach.count(slices.ContainsFunc(need, func(id string) bool { return slices.Contains(a.named, id) }))
	}
	t.clear.count(a.clear != "")
	if a.clear != "" {
		t.clearRight.count(slices.Contains(r.Expect, a.clear))
	}
}

func printTable(title string, tallies ...tally) {
	fmt.Printf("\n%s, in percent:\n\n", title)
	fmt.Println("| set | Hit@1 | Hit@5 | reach | clear | of those, right | needing nothing: noise | clear | a search says so |")
	fmt.Println("|---|---|---|---|---|---|---|---|---|")
	for _, t := range tallies {
		fmt.Printf("| %s | %s | %s | %s | %s | %s | %s | %s | %s |\n",
			t.name, t.first, t.topFive, t.reach, t.clear, t.clearRight, t.noise, t.clearWrongly, t.saysSo)
	}
}

// printMain prints the table of the main sets, and the figures that sum it up.
func printMain(title string, tallies []tally) {
	printTable(title, tallies...)
	var first, reach float64
	var right share
	for _, t := range tallies {
		first += t.first.percent() / float64(len(tallies))
		reach += t.reach.percent() / float64(len(tallies))
		right.held += t.clearRight.held
		right.of += t.clearRight.of
	}
	fmt.Printf("\nMean Hit@1 %.1f, mean reach %.1f. Of all clear matches, %s are right.\n", first, reach, right)
}
