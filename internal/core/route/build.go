package route

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/skillgate/skillgate/internal/platform/parallel"
)

// Changed is the earlier position of a document that an index does not have.
const Changed = -1

// Build returns the stored form of an index of docs, for [Open]. The tools of
// one server belong next to each other. Documents past the first 1,048,575 are left out.
func Build(docs []Doc) []byte {
	return lexiconIndex().Update(slices.Repeat([]int{Changed}, len(docs)), docs)
}

// Update returns what [Build] would, but reads only the documents that have
// changed. from gives each one's position in this index, in rising order, or [Changed].
func (ix *Index) Update(from []int, docs []Doc) []byte {
	analyses := make([]analysis, min(len(docs), maxDocs))
	moved := slices.Repeat([]int{dropped}, ix.size())
	var changed []int
	for doc := range analyses {
		if old := from[doc]; old == Changed {
			changed = append(changed, doc)
		} else {
			moved[old] = doc
			analyses[doc] = ix.analysis(old)
		}
	}
	analyzers := sync.Pool{New: func() any { return newAnalyzer(ix) }}
	parallel.For(len(changed), func(i int) {
		a := analyzers.Get().(*analyzer)
		defer analyzers.Put(a)
		a.analyze(&docs[changed[i]], &analyses[changed[i]])
	})
	describeServers(analyses)

	var parts [sections][]byte
	writeDocs(&parts, analyses)
	added := sortByTerm(entriesOf(analyses))

	// The postings are most of an index, so they are written in place, with room for the rest behind them.
	size := headerSize + len(ix.postings) + 4*len(added) + len(ix.terms) + len(ix.traits) + len(ix.starts) + 3*newTermsRoom
	for _, part := range parts {
		size += len(part)
	}
	out := make([]byte, headerSize, size)
	out = ix.appendPostings(out, &parts, moved, added)
	parts[postingSection] = out[headerSize:]

	header := appendUint32(nil, Version)
	for _, part := range parts {
		header = appendUint32(header, len(part))
	}
	copy(out, header)
	for _, part := range parts[postingSection+1:] {
		out = append(out, part...)
	}
	return out
}

func priorityOf(d *Doc) uint32 { return uint32(max(math.MinInt32, min(d.Priority, math.MaxInt32))) }

func flagsOf(d *Doc) (flags uint32) {
	for bit, set := range [...]bool{d.Kind == Skill, d.Builtin, d.UserInvocable, d.ModelInvocable} {
		if set {
			flags |= 1 << bit
		}
	}
	return flags
}

// dropped is the new position of a document that is gone or has changed.
const dropped = -1

// analysis returns a document's analysis, all but its entries, which stay in the postings.
func (ix *Index) analysis(doc int) analysis {
	a := analysis{
		names: ix.part(ix.names, doc, recordNameEnd),
		rules: ix.part(ix.rules, doc, recordRuleEnd),
	}
	for part := range recordSize {
		a.record[part] = ix.record(doc, part)
	}
	return a
}

func writeDocs(parts *[sections][]byte, analyses []analysis) {
	for _, a := range analyses {
		parts[nameSection] = append(parts[nameSection], a.names...)
		parts[ruleSection] = append(parts[ruleSection], a.rules...)
		a.record[recordNameEnd] = uint32(len(parts[nameSection]))
		a.record[recordRuleEnd] = uint32(len(parts[ruleSection]))
		for _, n := range a.record {
			parts[recordSection] = appendUint32(parts[recordSection], n)
		}
	}
}

func appendUint32[N ~int | ~uint32](b []byte, n N) []byte {
	return binary.LittleEndian.AppendUint32(b, uint32(n))
}
