package route

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/internal/platform/parallel"
)

// Build returns the stored form of an index of docs, for [Open]. The embedder
// may be nil. Documents past the first 1,048,575 are left out.
func Build(docs []Doc, e Embedder) []byte { return (&Index{embedder: e}).Rebuild(docs) }

// Rebuild returns what [Build] would with this index's embedder, but takes from
// this index the analysis of every document that has not changed.
func (ix *Index) Rebuild(docs []Doc) []byte {
	docs = docs[:min(len(docs), maxDocs)]
	known, analyses := ix.analyses(), make([]analysis, len(docs))
	analyzers := sync.Pool{New: func() any { return newAnalyzer() }}
	parallel.For(len(docs), func(doc int) {
		sum := digestOf(&docs[doc])
		found, ok := known[sum]
		if !ok {
			a := analyzers.Get().(*analyzer)
			defer analyzers.Put(a)
			if found = a.analyze(&docs[doc]); ix.embedder != nil {
				found.vector = appendVector(nil, ix.embedder.Embed(gist(&docs[doc])))
			}
		}
		found.digest = sum
		analyses[doc] = found
	})

	var parts [sections][]byte
	size := len(lexicon())
	for doc, a := range analyses {
		writeDoc(&parts, &docs[doc], a)
		size += len(a.entries)
	}
	entries := make([]entry, 0, size)
	for doc, a := range analyses {
		for _, e := range a.entries {
			entries = append(entries, e|entry(newPosting(doc, 0, 0)))
		}
	}
	writeTerms(&parts, sortByTerm(append(entries, lexiconEntries()...)))

	header := appendUint32(nil, Version)
	for _, part := range parts {
		header = appendUint32(header, len(part))
	}
	return slices.Concat(append([][]byte{header}, parts[:]...)...)
}

// loreMark is set in place of a document in an entry that gives its term's lore.
const loreMark = maxDocs << 12

func lexiconEntries() []entry {
	var entries []entry
	for t, known := range lexicon() {
		entries = append(entries, newEntry(t, loreMark|posting(known.band)<<8|posting(known.sense)))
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
			next[digit], start = start, start+count
		}
		for _, e := range entries {
			sorted[next[e>>shift&mask]] = e
			next[e>>shift&mask]++
		}
		entries, sorted = sorted, entries
	}
	return entries
}

func writeTerms(parts *[sections][]byte, entries []entry) {
	var terms, starts, lore []byte
	postings := make([]byte, 0, 4*len(entries))
	for i, e := range entries {
		if i == 0 || e.term() != entries[i-1].term() {
			terms = appendUint32(terms, e.term())
			starts = appendUint32(starts, len(postings)/4)
			lore = append(lore, byte(rare), 0)
		}
		if p := posting(e); p >= loreMark {
			copy(lore[len(lore)-2:], []byte{byte((p - loreMark) >> 8), byte(p)})
		} else {
			postings = appendUint32(postings, p)
		}
	}
	parts[termSection], parts[loreSection], parts[postingSection] = terms, lore, postings
	parts[startSection] = appendUint32(starts, len(postings)/4)
}

func writeDoc(parts *[sections][]byte, d *Doc, a analysis) {
	parts[digestSection] = append(parts[digestSection], a.digest[:]...)
	parts[vectorSection] = append(parts[vectorSection], a.vector...)
	parts[nameSection] = appendStrings(parts[nameSection], append([]string{d.Name}, d.Aliases...))
	parts[ruleSection] = appendStrings(parts[ruleSection], rulesOf(d))
	record := [recordSize]int{
		recordPriority: max(math.MinInt32, min(d.Priority, math.MaxInt32)),
		recordNameEnd:  len(parts[nameSection]),
		recordRuleEnd:  len(parts[ruleSection]),
	}
	copy(record[recordNameMass:], a.masses[:])
	for bit, set := range []bool{d.Kind == Skill, d.Builtin, d.UserInvocable, d.ModelInvocable} {
		if set {
			record[recordFlags] |= 1 << bit
		}
	}
	for _, n := range record {
		parts[recordSection] = appendUint32(parts[recordSection], n)
	}
}

func appendStrings(b []byte, texts []string) []byte {
	for _, text := range texts {
		b = append(append(b, strings.ReplaceAll(text, separator, " ")...), separator...)
	}
	return b
}

func appendUint32[N ~int | ~uint32](b []byte, n N) []byte {
	return binary.LittleEndian.AppendUint32(b, uint32(n))
}
