package route

import "slices"

// maxMatches is how many entries a decision names, the clear one included.
const maxMatches = 5

// A line costs little and a miss much, so hints need far less than a clear match.
// What costs is to speak up at all when nothing is wanted.
// The first two are set for the same share of needless hints.
const (
	WordHintChance    = 0.64 // that one of the hints is wanted
	MeaningHintChance = 0.62 // the same, with a model
	lineChance        = 0.04 // that each is, if the likelier ones are not
)

// withHints adds to what the tiers found the hints that there is room for.
// Beside a clear match, those are the ones for another part of the request.
func (r *reading) withHints(found, hints []candidate) (chosen []candidate) {
	if len(found) > 0 && found[0].clear {
		hints = slices.DeleteFunc(hints, func(c candidate) bool { return !r.addsTo(c.doc, found[0].doc) })
	}
	for _, c := range slices.Concat(found, hints) {
		if len(chosen) < maxMatches && position(chosen, c.doc) < 0 {
			chosen = append(chosen, c)
		}
	}
	return chosen
}

// worthALine returns the likeliest candidates, if together they are likely enough.
// A request may have several parts, so each is judged with the likelier ones set aside.
func worthALine(likely []candidate, needed float64) (hints []candidate) {
	n := min(len(likely), maxMatches)
	for n < len(likely) && likely[n].odds == likely[n-1].odds {
		n++ // many equals are as good a sign as five
	}
	shown := likely[:n]
	// The rest count by half: they show that something is wanted, though it may be missed.
	if totalChance(shown)+totalChance(likely[n:])/2 < needed {
		return nil
	}
	left := 1.0
	for _, c := range shown {
		if c.chance > 0 && (c.chance >= lineChance*left || c.odds == likely[0].odds) {
			hints = append(hints, c)
		}
		left -= c.chance
	}
	return hints
}

// addsTo reports whether a document speaks of a telling word of the text that another does not.
func (r *reading) addsTo(doc, other int) bool {
	return slices.ContainsFunc(r.words, func(word clue) bool {
		own, _ := word.postings.of(doc)
		others, _ := word.postings.of(other)
		return word.worth >= everyday.worth() && own.fields()&inSummary != 0 && others.fields()&inSummary == 0
	})
}
