package route

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"
)

// A commonness is how little a word says about a subject, whatever the catalog.
// A catalog of two cannot show that "make" is common and "kubernetes" is not.
type commonness uint8

const (
	rare     commonness = iota // any word that the lexicon lacks
	everyday                   // names a subject, but turns up in many
	vague                      // fits nearly any request
	stop                       // says nothing
)

// worth is what such a word says, where a rare word says 1.
func (c commonness) worth() float64 {
	return [...]float64{rare: 1, everyday: 0.7, vague: 0.15, stop: 0}[c]
}

// traits are what is known of a word before any catalog is seen.
type traits struct {
	commonness commonness
	coding     bool  // it is talk of the code at hand, which needs no tool or skill
	abroad     bool  // it is of another language than English
	sense      uint8 // shared with its synonyms; 0 if it has none
}

const codingBit, abroadBit = 0x80, 0x40

func (t traits) appendTo(b []byte) []byte {
	first := byte(t.commonness)
	if t.coding {
		first |= codingBit
	}
	if t.abroad {
		first |= abroadBit
	}
	return append(b, first, t.sense)
}

func decodeTraits(b []byte) traits {
	return traits{commonness(b[0] &^ (codingBit | abroadBit)), b[0]&codingBit != 0, b[0]&abroadBit != 0, b[1]}
}

var (
	//go:embed lexicon.txt
	lexiconText string
	//go:embed synonyms.txt
	synonymText string
)

// lexiconIndex is an index of no documents. Every other index descends from it,
// and so carries the lexicon in a form that a new process need not parse.
var lexiconIndex = sync.OnceValue(func() *Index {
	known := parseLexicon()
	ix := &Index{starts: make(uint32s, 4*(len(known)+1))}
	for _, t := range slices.Sorted(maps.Keys(known)) {
		ix.terms = appendUint32(ix.terms, t)
		ix.traits = known[t].appendTo(ix.traits)
	}
	return ix
})

func commonnessOf(folded string) commonness {
	_, known := lexiconIndex().find(wordTerm(folded))
	return known.commonness
}

func parseLexicon() map[term]traits {
	headings := map[string]commonness{"everyday": everyday, "vague": vague, "stop": stop}
	known := make(map[term]traits, 2048)
	var heading string
	var abroad bool
	for _, word := range slices.Concat(wordLines(lexiconText)...) {
		if strings.HasPrefix(word, "[") {
			heading, abroad = strings.CutSuffix(strings.Trim(word, "[]"), ",abroad")
			continue
		}
		t := wordTerm(fold(word))
		entry := known[t]
		if heading == "coding" {
			entry.coding = true
		} else {
			entry.commonness = headings[heading]
			entry.abroad = abroad
		}
		known[t] = entry
	}
	for i, synonyms := range wordLines(synonymText) {
		for _, word := range synonyms {
			t := wordTerm(fold(word))
			entry := known[t]
			entry.sense = uint8(i + 1)
			known[t] = entry
		}
	}
	return known
}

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
