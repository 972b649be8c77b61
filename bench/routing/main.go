// Routing measures how well the router finds tools and skills. From the repository's root:
//
//	go run ./bench/routing -data DIR [-model FOLDER] [-fit]
//
// DIR has a folder for each set, with servers/*.json (tools/list results) or
// skills/, and dev.jsonl, whose lines are a [row] each. Without -fit it scores
// the weights that are compiled in. With -fit it fits them anew, prints them as
// Go, and scores each row with weights that were fitted without it.
//
// The public sets are not in this repository, and their labels are their authors':
//
//	toole          HowieHwong/MetaTool (Huang et al.), MIT; model-labelled, then checked
//	bfcl-live      ShishirPatil/gorilla (Yan, Mao et al.), Apache-2.0
//	acebench-zh    chenchen0103/ACEBench (Chen et al.), MIT
//	skills-nvidia  NVIDIA/skills with each skill's own evals, CC-BY-4.0 and Apache-2.0
//	livemcp        icip-cas/LiveMCPBench (Mo et al.), Apache-2.0
//	xsid           mainlp/xsid (van der Goot et al.), CC-BY-SA-4.0; the catalog is model-written
//
// Nor is workday: 420 model-written and model-labelled prompts about 16 real
// servers and 131 real skills. The sets in bench/routing/sets are model-written
// and model-labelled too. All of offhand and translated is fitted on; of the others
// half is, and the rest is scored.
package main

import (
	"flag"
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/bench/rig"
)

func main() {
	var l library
	flag.StringVar(&l.dir, "data", "", "the `folder` of sets")
	flag.StringVar(&l.split, "split", "dev", "which of each set's files of queries to use")
	modelDir := flag.String("model", "", "also rank by meaning, with the encoder in this `folder`")
	refit := flag.Bool("fit", false, "fit the weights")
	flag.Parse()
	if l.dir == "" {
		flag.Usage()
		os.Exit(2)
	}
	l.dir = rig.Must(filepath.Abs(l.dir))
	m := openModel(*modelDir)

	if *refit {
		f := newFitter(l, m)
		printWeights(f.all)
		f.crossValidate(l, m)
		return
	}
	measure(l, m, flag.Args())
}

// measure scores the usual sets, and any others that are named.
func measure(l library, m *model, named []string) {
	score := func(sets ...set) (tallies []tally) {
		for _, s := range sets {
			tallies = append(tallies, load(s, m).score(s))
		}
		return tallies
	}
	var main []tally
	for _, name := range mainSets {
		main = append(main, score(l.set(name))...)
	}
	printMain("The main sets, which the weights are fitted on", main)

	prompts := l.set(promptSet)
	short := l.with("livemcp", "short").half(heldOut)
	unanswerable := l.catalog("skills-nvidia", nil)
	unanswerable.name = "short, on a catalog that has nothing for them"
	for _, r := range short.rows {
		unanswerable.rows = append(unanswerable.rows, row{Query: r.Query})
	}
	others := []set{
		prompts.searches().half(heldOut), l.set("livemcp"), l.set("xsid-en"), l.set("xsid-id"), l.set("xsid-zh"),
		short, l.mixed(short), unanswerable, everyday("requests").half(heldOut),
	}
	for _, s := range []set{prompts, l.catalog("skills-nvidia", nil), l.catalog("livemcp", nil), library{dir: ownSets}.catalog("everyday", nil)} {
		s.name = "ordinary talk on " + s.name
		others = append(others, s.withRows(ordinary(heldOut)))
	}
	for _, name := range named {
		others = append(others, l.set(name), l.set(name).searches())
	}
	printTable("No part of the fit", score(others...)...)
}
