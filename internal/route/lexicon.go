package route

import (
	_ "embed"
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

//go:embed lexicon.txt
var lexiconText string

// lexicon is read only by Build, which stores it in the index.
var lexicon = sync.OnceValue(func() map[term]band {
	headings := map[string]band{"[stop]": stop, "[vague]": vague, "[everyday]": everyday}
	bands := make(map[term]band, 2048)
	var current band
	for line := range strings.Lines(lexiconText) {
		line, _, _ = strings.Cut(line, "#")
		for word := range strings.FieldsSeq(line) {
			if b, ok := headings[word]; ok {
				current = b
			} else {
				bands[wordTerm(fold(word))] = current
			}
		}
	}
	return bands
})
