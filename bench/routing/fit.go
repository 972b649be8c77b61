package main

import (
	"fmt"
	"log"
	"slices"

	"github.com/skillgate/skillgate/bench/rig"
	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/embedding"
	"github.com/skillgate/skillgate/internal/core/route"
)

// fit prints the weights for internal/route/weights.go, and two checks of them.
func fit(l library, withModel bool) {
	short := l.with("livemcp", "short").half(fitted)
	sets := []set{everyday("requests").half(fitted), short, l.mixed(short)}
	for _, name := range mainSets {
		sets = append(sets, l.set(name))
	}
	var embedder route.Embedder
	if withModel {
		model := rig.Must(embedding.Open(config.ModelDir()))
		if model == nil {
			log.Fatal("run `skillgate model pull` first")
		}
		embedder, sets = model, append(sets, everyday("translated"))
	}
	var examples []example
	for _, s := range sets {
		examples = append(examples, examplesOf(s, everyday("talk").half(fitted).rows, embedder)...)
	}

	weights := likeliest(examples)
	for i, name := range route.Signals() {
		fmt.Printf("\t%.2f, // %s\n", weights[i], name)
	}
	printLeftOut(examples)
	printCalibration(append(examples, pooledExamples(l, embedder)...), weights)
}

// leader returns the chance of an example's best candidate, and whether it is right.
func leader(e example, weights []float64) (chance float64, right bool) {
	each := chances(e, weights)
	if len(each) == 0 {
		return 0, false
	}
	return slices.Max(each), e.right[slices.Index(each, slices.Max(each))]
}

// printLeftOut scores each main set with weights that were fitted without it.
func printLeftOut(examples []example) {
	fmt.Println("\n| left out of the fit | its Hit@1 |\n|---|---|")
	for _, name := range mainSets {
		weights := likeliest(slices.DeleteFunc(slices.Clone(examples), func(e example) bool { return e.set == name }))
		var hits, positives int
		for _, e := range examples {
			if e.set == name && e.group == whole && e.wanted {
				_, right := leader(e, weights)
				positives++
				count(&hits, right)
			}
		}
		fmt.Printf("| %s | %s |\n", name, percent(hits, positives))
	}
}

// printCalibration shows how often a first match of a given score is right.
func printCalibration(examples []example, weights []float64) {
	fmt.Println("\n| catalog | score 0.2 to 0.5 | 0.5 to 0.8 | 0.8 to 0.95 | above |\n|---|---|---|---|---|")
	for _, group := range []string{few, some, whole, pooled} {
		fmt.Printf("| %s |", group)
		for _, bounds := range [][2]float64{{0.2, 0.5}, {0.5, 0.8}, {0.8, 0.95}, {0.95, 1}} {
			var hits, all int
			for _, e := range examples {
				if chance, right := leader(e, weights); e.group == group && chance > bounds[0] && chance <= bounds[1] {
					all++
					count(&hits, right)
				}
			}
			fmt.Printf(" %s |", percent(hits, all))
		}
		fmt.Println()
	}
}
