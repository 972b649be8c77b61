package route

import (
	"math"
	"strings"
)

// The signals are what is measured of each candidate. Its log odds against
// nothing being wanted are their weighted sum.
const (
	signalBase         = iota
	signalWords        // BM25F over whole words
	signalLead         // its strength as a share of the strongest candidate's
	signalQuery        // the share of the query's weight that it has
	signalQueryDetails // of that, the share that is only in its body or parameters
	signalName         // the share of its name that the query has
	signalCount        // how many of the words are in its name or description
	signalDetails      // the weight of those that are only in its body or parameters
	signalPairs        // BM25F over neighbouring words
	signalPartial      // over fragments of words
	signalSynonyms     // over words of the same sense
	signalExcluded     // the share of the query that is in a "do not use for" clause
	signalNamed        // the query spells out its name
	signalMeaning      // the cosine of its vector and the query's
	signalAbroad       // the same again, if nearly no word is in the catalog, as in another language
	signalNearest      // how far that is behind the nearest candidate's

	// These allow for what would be matched by chance.
	signalForeign // the share of the query that no entry has, and so none could cover
	signalLongName
	signalLongText
	signalLongDetails // as far as the match rests on them
	signalCrowd
	signalTotal
)

type signals [signalTotal]float64

var signalNames = [signalTotal]string{
	"base", "words", "lead", "query covered", "covered by details alone", "name covered", "words in summary", "words in details",
	"phrases", "word parts", "synonyms", "excluded", "named", "meaning", "meaning without words", "meaning behind the best",
	"words not in the catalog", "name length", "description length", "details length", "catalog size",
}

// Signals returns the names of the signals, in the order of their weights.
func Signals() []string { return signalNames[:] }

func (ix *Index) weights() *signals {
	if len(ix.vectors) > 0 {
		return &meaningWeights
	}
	return &wordWeights
}

// evidence is what a query and one document have in common.
type evidence struct {
	scores                     [clueKinds]float64 // BM25F
	covered, details, excluded float64            // weights of words
	name, count                float64
}

// gather compares a reading with a document, or with its when_to_use alone if tier is Intent.
func (r reading) gather(doc int, tier Tier) (e evidence) {
	var matched string // the latest word that the document has
	for i := range r.clues {
		clue := &r.clues[i]
		p, ok := clue.in(doc)
		if !ok || tier == Intent && p.fields()&inIntent == 0 {
			continue
		}
		e.scores[clue.kind] += clue.weight * p.impact()
		switch {
		case clue.kind == wordClue:
			e.addWord(clue, p.fields())
			matched = clue.text
		case clue.kind == senseClue && clue.text != matched:
			e.cover(clue, p.fields(), 0.5) // a synonym stands in for the word, in part
		}
	}
	return e
}

func (e *evidence) addWord(word *clue, in field) {
	e.cover(word, in, 1)
	switch in {
	case inExclusion:
		e.excluded += word.weight
	case inDetails:
		e.details += word.weight
	default:
		e.count++
	}
}

func (e *evidence) cover(c *clue, in field, share float64) {
	e.covered += share * c.weight
	if in&inName != 0 {
		e.name += share * c.worth
	}
}

// measure takes the signals that do not depend on a candidate's rivals. The
// constants under each share keep one word from counting as a whole match.
func (ix *Index) measure(r reading, c *candidate, tier Tier) {
	e := r.gather(c.doc, tier)
	nameMass, textMass := ix.mass(c.doc, recordNameMass), ix.mass(c.doc, recordIntentMass)
	if tier != Intent {
		textMass += ix.mass(c.doc, recordDescriptionMass)
	}
	c.strength = 0
	for kind, score := range e.scores {
		c.strength += clueWeights[kind] * score
	}
	c.signals = signals{
		signalBase:         1,
		signalWords:        math.Log1p(e.scores[wordClue]),
		signalQuery:        e.covered / (r.mass + 1.7),
		signalQueryDetails: e.details / (r.mass + 1.7),
		signalLongDetails:  math.Log1p(ix.mass(c.doc, recordDetailMass)) * e.details / (e.covered + 0.1),
		signalName:         min(1, e.name/(nameMass+0.5)),
		signalCount:        math.Log1p(e.count),
		signalDetails:      math.Log1p(e.details),
		signalPairs:        math.Log1p(e.scores[pairClue]),
		signalPartial:      math.Log1p(e.scores[partialClue]),
		signalSynonyms:     math.Log1p(e.scores[senseClue]),
		signalExcluded:     e.excluded / (r.mass + 0.5),
		signalForeign:      r.foreign / (r.mass + 0.5),
		signalLongName:     math.Log1p(nameMass),
		signalLongText:     math.Log1p(textMass),
		signalCrowd:        math.Log(float64(ix.size()) + 30),
	}
	if c.named != "" {
		c.signals[signalNamed] = 1
	}
	if r.nearness != nil {
		c.signals[signalMeaning] = float64(r.nearness[c.doc])
		c.signals[signalAbroad] = c.signals[signalMeaning] * math.Pow(c.signals[signalForeign], 8)
	}
}

func (ix *Index) mass(doc, part int) float64 { return float64(ix.record(doc, part)) / 100 }

// explain lists what went into a candidate's odds.
func (ix *Index) explain(r reading, c candidate) []Reason {
	var why []Reason
	if c.outright != "" {
		why = append(why, Reason{Signal: "outright", Detail: c.outright})
	}
	details := [signalTotal]string{signalNamed: c.named}
	for _, clue := range r.clues {
		signal := [clueKinds]int{wordClue: signalWords, pairClue: signalPairs, senseClue: signalSynonyms}[clue.kind]
		if _, ok := clue.in(c.doc); ok && signal != 0 {
			details[signal] = strings.TrimPrefix(details[signal]+", "+clue.text, ", ")
		}
	}
	for s, value := range c.signals {
		if value != 0 {
			why = append(why, Reason{signalNames[s], details[s], value, value * ix.weights()[s]})
		}
	}
	return why
}
