package route

import (
	"cmp"
	"slices"
)

// uniqueChance is the score at which a search shows its first match alone.
const uniqueChance = 0.95

// Search ranks the documents that the model may see against a query.
func (ix *Index) Search(q Query) Results {
	limit := cmp.Or(max(q.Limit, 0), 5)
	r := ix.read(clip(q.Text, maxQuery), nil, q.Past)
	r.style.codingWords = 0 // whoever searches wants something, even for work on code
	list := newFilter(ix.offered(q.Kind), q.Skip).apply(func(eligible func(int) bool) []candidate {
		return ix.bestAndNamed(ix.rank(r, max(limit, shortlisted), eligible), limit)
	})
	results := Results{Wording: r.wording()}
	for _, c := range list {
		results.Matches = append(results.Matches, ix.match(r, c, q.Explain))
	}
	results.Unique = len(list) > 0 && list[0].chance >= uniqueChance && !slices.ContainsFunc(list[1:], isNamed)
	return results
}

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

// bestAndNamed keeps every candidate that the query names, and the best of the
// rest up to the limit, unless none of them is likely to fit.
func (ix *Index) bestAndNamed(list []candidate, limit int) (kept []candidate) {
	room := limit
	for _, c := range list {
		if isNamed(c) {
			room--
		}
	}
	if ix.nothingFits(list) {
		room = 0
	}
	for _, c := range list {
		if isNamed(c) {
			kept = append(kept, c)
		} else if room > 0 {
			kept = append(kept, c)
			room--
		}
	}
	return kept
}

// nothingFits reports whether the candidates are strangers to the query. A lost
// hit costs more than a stranger, so little will do, and less where the words
// agree or the catalog is too small to match much by chance.
func (ix *Index) nothingFits(list []candidate) bool {
	const hopeless, doubtful, smallCatalog = 0.003, 0.05, 60
	sharesWords := func(c candidate) bool { return c.signals[signalClause] > 0.28 }
	chance := totalChance(list)
	if slices.ContainsFunc(list, sharesWords) {
		return chance < hopeless
	}
	return chance < doubtful*float64(ix.size())/float64(ix.size()+smallCatalog)
}
