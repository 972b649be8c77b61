package route

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

// A band is how much a word says about a subject, whatever the catalog. A
// catalog of two cannot show that "make" is common and "kubernetes" is not.
type band uint8

const (
	rare     band = iota // any word that the lexicon lacks
	everyday             // names a subject, but turns up in many
	vague                // fits nearly any request
	stop                 // says nothing
)

// worth is what a word of this band says, where a rare word says 1.
func (b band) worth() float64 {
	return [...]float64{rare: 1, everyday: 0.7, vague: 0.15, stop: 0}[b]
}

// lore is what is known of a word before any catalog is seen.
type lore struct {
	band  band
	sense uint8 // shared with its synonyms; 0 if it has none
}

var (
	//go:embed lexicon.txt
	bandText string
	//go:embed synonyms.txt
	synonymText string
)

// lexicon is read only by Build, which stores it in the index.
var lexicon = sync.OnceValue(func() map[term]lore {
	known := make(map[term]lore, 2048)
	headings := map[string]band{"[stop]": stop, "[vague]": vague, "[everyday]": everyday}
	var current band
	for _, word := range slices.Concat(wordLines(bandText)...) {
		if b, ok := headings[word]; ok {
			current = b
		} else {
			known[wordTerm(fold(word))] = lore{band: current}
		}
	}
	for i, synonyms := range wordLines(synonymText) {
		for _, word := range synonyms {
			t := wordTerm(fold(word))
			known[t] = lore{known[t].band, uint8(i + 1)}
		}
	}
	return known
})

// wordLines returns the words of each line that has any outside a comment.
func wordLines(text string) (lines [][]string) {
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		if fields := strings.Fields(line); len(fields) > 0 {
			lines = append(lines, fields)
		}
	}
	return lines
}
