package route

import (
	"cmp"
	"slices"
)

const (
	uniqueChance = 0.95 // the score at which a search shows its first match alone
	weakChance   = 0.1  // that of all its matches, below which it says that none fits well
)

// Search ranks the documents that the model may see against a query.
func (ix *Index) Search(q Query) Results {
	limit := cmp.Or(max(q.Limit, 0), 5)
	r := ix.read(clip(q.Text, maxQuery), nil, q.Past)
	r.style.codingWords = 0 // whoever searches wants something, even for work on code
	list := newFilter(ix.offered(q.Kind), q.Skip).apply(func(eligible func(int) bool) []candidate {
		return ix.bestAndNamed(r, ix.rank(r, max(limit, shortlisted), eligible), limit)
	})
	results := Results{Unique: isUnique(list), Weak: r.isWeak(list), Wording: r.wording()}
	for _, c := range list {
		results.Matches = append(results.Matches, ix.match(r, c, q.Explain))
	}
	return results
}

// isUnique reports whether the first match makes the others needless. It does
// not if the query names another, or if another's name has as much of the query.
func isUnique(list []candidate) bool {
	if len(list) == 0 || list[0].chance < uniqueChance {
		return false
	}
	inName := list[0].signals[signalNameWords]
	return !slices.ContainsFunc(list[1:], func(c candidate) bool {
		return isNamed(c) || inName > 0 && c.signals[signalNameWords] >= inName
	})
}

// isWeak reports whether the matches are only the nearest that there are. In
// another language, even the right one has a low score.
func (r *reading) isWeak(list []candidate) bool {
	if len(list) == 0 || r.crossesLanguages() {
		return false
	}
	if slices.ContainsFunc(list, func(c candidate) bool { return isNamed(c) || isLearned(c) || hasEveryWord(c) }) {
		return false
	}
	return totalChance(list[:min(len(list), maxMatches)]) < weakChance
}

// crossesLanguages reports whether a text is in another language, and a model can read it.
func (r *reading) crossesLanguages() bool { return r.near != nil && r.style.abroad }

// offered returns a test for the documents of a kind that the model may see.
func (ix *Index) offered(kind Kind) func(int) bool {
	return func(doc int) bool { return ix.is(doc, isModelInvocable) && ix.isKind(doc, kind) }
}

// rank returns about n candidates, best first.
func (ix *Index) rank(r *reading, n int, eligible func(int) bool) []candidate {
	list := ix.order(ix.candidates(r, n, eligible), &ix.weightsFor(r).Rank, eligible)
	if !slices.ContainsFunc(list, func(c candidate) bool { return c.sure }) {
		return list
	}
	list = slices.DeleteFunc(list, func(c candidate) bool { return !isNamed(c) })
	for i := range list {
		list[i].chance = 1 / float64(len(list))
	}
	return list
}

func isNamed(c candidate) bool { return c.named != "" }

func isLearned(c candidate) bool { return c.signals[signalLearnedShare] > 0.1 }

func hasEveryWord(c candidate) bool { return c.signals[signalLacking] < 0.01 }

// farBehind is how much lower than the best match's the log odds of a stranger are.
const farBehind = 12

// bestAndNamed keeps every candidate that the query names, and the best of the
// rest up to the limit, unless none of them is likely to fit.
func (ix *Index) bestAndNamed(r *reading, list []candidate, limit int) (kept []candidate) {
	room := limit
	for _, c := range list {
		if isNamed(c) {
			room--
		}
	}
	someFit := !ix.nothingFits(r, slices.DeleteFunc(slices.Clone(list), isLearned))
	for _, c := range list {
		if isNamed(c) {
			kept = append(kept, c)
		} else if room > 0 && (isLearned(c) || someFit && c.odds > list[0].odds-farBehind && !r.isStranger(c)) {
			kept = append(kept, c)
			room--
		}
	}
	return kept
}

// nothingFits reports whether the candidates are strangers to the query. A lost
// hit costs more than a stranger, so little will do, and less where the words
// agree or the catalog is too small to match much by chance.
func (ix *Index) nothingFits(r *reading, list []candidate) bool {
	const hopeless, doubtful, smallCatalog = 0.003, 0.05, 60
	var covered, clauseCovered float64
	for i := range list {
		covered = max(covered, list[i].signals[signalQuery])
		clauseCovered = max(clauseCovered, list[i].signals[signalClause])
	}
	needed := doubtful
	switch {
	case clauseCovered > 0.28, clauseCovered > 0 && slices.ContainsFunc(list, hasEveryWord), r.crossesLanguages():
		needed = hopeless
	case covered > 0 || r.near != nil: // there is more to go by than parts of words
		needed *= float64(ix.size()) / float64(ix.size()+smallCatalog)
	}
	return totalChance(list) < needed
}

// isStranger reports whether a candidate has nothing but a verb or parts of words
// in common with a short query that has a subject: a chat tool, for "send an sms".
func (r *reading) isStranger(c candidate) bool {
	const short, likely, near = 5, 0.3, 0.15
	isSubject := func(word clue) bool {
		return (word.kind == wordClue || word.kind == senseClue) && word.worth >= everyday.worth() && actionOf(word.text) == 0
	}
	if r.style.words > short || !slices.ContainsFunc(r.words, isSubject) || r.crossesLanguages() {
		return false
	}
	if c.chance >= likely || c.signals[signalAdvantage] >= near {
		return false
	}
	return !slices.ContainsFunc(r.clues, func(word clue) bool {
		_, shared := word.postings.of(c.doc)
		return shared && isSubject(word)
	})
}
