package route

// An entry is a term and one of its postings. Entries sort by term.
type entry uint64

func newEntry(t term, p posting) entry { return entry(t)<<32 | entry(p) }
func (e entry) term() term             { return term(e >> 32) }
func (e entry) posting() posting       { return posting(e) }

// entriesOf gathers the entries of the documents that were analysed anew.
func entriesOf(analyses []analysis) []entry {
	size := 0
	for i := range analyses {
		size += len(analyses[i].entries)
	}
	entries := make([]entry, 0, size)
	for doc := range analyses {
		for _, e := range analyses[doc].entries {
			entries = append(entries, newEntry(e.term(), e.posting().movedTo(doc)))
		}
	}
	return entries
}

// sortByTerm is a radix sort: stable, so that postings stay in the order of
// their documents, and several times faster here than slices.Sort.
func sortByTerm(entries []entry) []entry {
	const bits, mask = 11, 1<<11 - 1
	sorted := make([]entry, len(entries))
	for shift := 32; shift < 64; shift += bits {
		var next [mask + 1]int
		for _, e := range entries {
			next[e>>shift&mask]++
		}
		start := 0
		for digit, count := range next {
			next[digit] = start
			start += count
		}
		for _, e := range entries {
			sorted[next[e>>shift&mask]] = e
			next[e>>shift&mask]++
		}
		entries, sorted = sorted, entries
	}
	return entries
}

// newTermsRoom is about the bytes that the terms of a few new documents add to a section.
const newTermsRoom = 16 << 10

// appendPostings merges, in one pass, the postings that this index keeps with the
// sorted entries of the new documents. It also sets the sections that lead to them.
func (ix *Index) appendPostings(merged []byte, parts *[sections][]byte, moved []int, added []entry) []byte {
	terms := make([]byte, 0, len(ix.terms)+newTermsRoom)
	starts := make([]byte, 0, len(ix.starts)+newTermsRoom)
	allTraits := make([]byte, 0, len(ix.traits)+newTermsRoom)
	first := len(merged)
	for old := 0; old < ix.terms.len() || len(added) > 0; {
		var t term
		var kept postings
		var known traits
		if old < ix.terms.len() && (len(added) == 0 || term(ix.terms.at(old)) <= added[0].term()) {
			t = term(ix.terms.at(old))
			kept, known = ix.termAt(old)
			old++
		} else {
			t = added[0].term()
		}
		n := 0
		for n < len(added) && added[n].term() == t {
			n++
		}

		start := len(merged)
		merged = appendMerged(merged, kept, moved, added[:n])
		added = added[n:]
		if len(merged) > start || known != (traits{}) {
			terms = appendUint32(terms, t)
			starts = appendUint32(starts, (start-first)/4)
			allTraits = known.appendTo(allTraits)
		}
	}
	parts[termSection] = terms
	parts[traitSection] = allTraits
	parts[startSection] = appendUint32(starts, (len(merged)-first)/4)
	return merged
}

// appendMerged appends one term's postings, old and new, in the order of their documents.
func appendMerged(b []byte, kept postings, moved []int, added []entry) []byte {
	for i := range kept.len() {
		p := kept.at(i)
		doc := moved[p.doc()]
		if doc == dropped {
			continue
		}
		for len(added) > 0 && added[0].posting().doc() < doc {
			b = appendUint32(b, added[0].posting())
			added = added[1:]
		}
		b = appendUint32(b, p.movedTo(doc))
	}
	for _, e := range added {
		b = appendUint32(b, e.posting())
	}
	return b
}
