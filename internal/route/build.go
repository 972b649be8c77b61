package route

import (
	"encoding/binary"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// Build returns the stored form of an index of docs, for [Open]. The embedder
// may be nil. Documents past the first 1,048,575 are left out.
func Build(docs []Doc, e Embedder) []byte {
	docs = docs[:min(len(docs), maxDocs)]
	const perWorker = 64 // fewer documents do not repay a worker's own cache of spellings
	shares := make([][]entry, min(runtime.GOMAXPROCS(0), 1+len(docs)/perWorker))
	vectors := make([][]byte, len(shares))
	mass := make([]masses, len(docs))
	var wg sync.WaitGroup
	for w := range shares {
		wg.Go(func() {
			a := newAnalyzer()
			for doc := w * len(docs) / len(shares); doc < (w+1)*len(docs)/len(shares); doc++ {
				shares[w], mass[doc] = a.analyze(shares[w], doc, &docs[doc])
				if e != nil {
					vectors[w] = appendVector(vectors[w], e.Embed(gist(&docs[doc])))
				}
			}
		})
	}
	wg.Wait()

	parts := [sections][]byte{vectorSection: slices.Concat(vectors...)}
	writeTerms(&parts, sortByTerm(slices.Concat(append(shares, lexiconEntries())...)))
	for doc := range docs {
		writeDoc(&parts, &docs[doc], mass[doc])
	}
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

func writeDoc(parts *[sections][]byte, d *Doc, m masses) {
	parts[nameSection] = appendStrings(parts[nameSection], append([]string{d.Name}, d.Aliases...))
	parts[ruleSection] = appendStrings(parts[ruleSection], rulesOf(d))
	record := [recordSize]int{
		recordPriority:        max(math.MinInt32, min(d.Priority, math.MaxInt32)),
		recordNameEnd:         len(parts[nameSection]),
		recordRuleEnd:         len(parts[ruleSection]),
		recordNameMass:        int(100 * m[0]),
		recordDescriptionMass: int(100 * m[1]),
		recordDetailMass:      int(100 * m[3]),
		recordIntentMass:      int(100 * m[2]),
	}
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
