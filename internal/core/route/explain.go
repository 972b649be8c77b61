package route

import (
	"cmp"
	"fmt"
	"strings"
)

func (ix *Index) match(r *reading, c candidate, explain bool) Match {
	m := Match{Doc: c.doc, Score: c.chance, Tier: cmp.Or(c.tier, Description), Clear: c.clear}
	if explain {
		m.Why = reasons(r, c)
	}
	return m
}

// reasons lists what went into a candidate's odds, or the rules that fired.
func reasons(r *reading, c candidate) (why []Reason) {
	if c.note != "" {
		why = append(why, Reason{Signal: "outright", Detail: c.note})
	}
	if len(c.rules) > 0 {
		if shared := r.shared(wordClue, c.doc); len(shared) > 0 {
			why = append(why, Reason{Signal: signalNames[signalWords], Detail: strings.Join(shared, ", ")})
		}
		return append(why, Reason{Signal: string(c.tier), Detail: strings.Join(c.rules, ", "), Value: c.strength})
	}
	if c.signals == nil {
		return why
	}
	details := [signalTotal]string{
		signalNamed:    c.named,
		signalWords:    strings.Join(r.shared(wordClue, c.doc), ", "),
		signalPairs:    strings.Join(r.shared(pairClue, c.doc), ", "),
		signalLearned:  strings.Join(r.memories[c.doc].words, ", "),
		signalSynonyms: strings.Join(r.shared(senseClue, c.doc), ", "),
	}
	for s, value := range c.signals {
		if value != 0 && c.weights[s] != 0 {
			why = append(why, Reason{signalNames[s], details[s], value, value * c.weights[s]})
		}
	}
	return why
}

// shared returns the text of each clue of a kind that a document has.
func (r *reading) shared(kind clueKind, doc int) (texts []string) {
	for _, c := range r.clues {
		if _, found := c.postings.of(doc); found && c.kind == kind {
			texts = append(texts, c.text)
		}
	}
	return texts
}

// misses returns the likeliest candidates that were not chosen.
func (ix *Index) misses(r *reading, likely, chosen []candidate, skips func(int) bool) (missed []Miss) {
	const most = 3
	for _, c := range likely {
		if len(missed) == most {
			break
		}
		if position(chosen, c.doc) < 0 && !skips(c.doc) {
			missed = append(missed, Miss{ix.match(r, c, true), r.overlap(c.doc) + "; " + r.obstacle(c, len(chosen))})
		}
	}
	return missed
}

// overlap says what a prompt and a document have in common, and what they do not.
func (r *reading) overlap(doc int) string {
	var summary, details, excluded, lacking []string
	for _, word := range r.words {
		p, found := word.postings.of(doc)
		switch {
		case word.worth < everyday.worth():
		case !found:
			lacking = append(lacking, word.text)
		case p.fields()&inSummary != 0:
			summary = append(summary, word.text)
		case p.fields() == inExclusion:
			excluded = append(excluded, word.text)
		default:
			details = append(details, word.text)
		}
	}
	var parts []string
	say := func(format string, words []string) {
		const most = 4
		if len(words) > 0 {
			parts = append(parts, fmt.Sprintf(format, `"`+strings.Join(words[:min(most, len(words))], `", "`)+`"`))
		}
	}
	say("its name or description has %s", summary)
	say("only its body or parameters have %s", details)
	say("it says that it is not for %s", excluded)
	if len(parts) == 0 {
		return "it shares no telling word with the prompt"
	}
	say("it lacks %s", lacking)
	return strings.Join(parts, "; ")
}

// obstacle says why that was not enough.
func (r *reading) obstacle(c candidate, chosen int) string {
	switch {
	case chosen == maxMatches:
		return "five others fit better"
	case chosen > 0:
		return "those that are named fit far better"
	case c.signals[signalCoding]*c.weights[signalCoding] < -0.5, c.signals[signalErrand]*c.weights[signalErrand] < -0.5:
		return "the prompt reads as ordinary work on the code at hand"
	}
	return "that is too little to be worth a line"
}
