package route

import (
	"crypto/sha256"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/skillgate/skillgate/internal/platform/parallel"
)

// Changed is the earlier position of a document that an index does not have.
const Changed = -1

// Build returns the stored form of an index of docs, for [Open]. The tools of
// one server belong next to each other. Documents past the first 1,048,575 are left out.
func Build(docs []Doc, _ ...Embedder) []byte {
	return lexiconIndex().Update(slices.Repeat([]int{Changed}, len(docs)), docs)
}

// Rebuild returns what [Build] would, but analyses only the documents that this index lacks.
func (ix *Index) Rebuild(docs []Doc) []byte {
	known := make(map[uint64]int, ix.size())
	for old := range ix.size() {
		known[ix.digest(old)] = old
	}
	from := make([]int, len(docs))
	next := 0
	for doc := range docs {
		from[doc] = Changed
		if old, found := known[digestOf(&docs[doc])]; found && old >= next {
			from[doc] = old
			next = old + 1
		}
	}
	return ix.Update(from, docs)
}

// Update is [Index.Rebuild] for a caller that knows what has changed. from gives
// each document's position in this index, in rising order, or [Changed]. Only
// the changed documents are read.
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
	ix.writeTerms(&parts, moved, sortByTerm(entriesOf(analyses)))

	header := appendUint32(nil, Version)
	for _, part := range parts {
		header = appendUint32(header, len(part))
	}
	return slices.Concat(append([][]byte{header}, parts[:]...)...)
}

// digestOf identifies all that an analysis is made from.
func digestOf(d *Doc) uint64 {
	sum := sha256.New()
	texts := []string{d.Name, d.Server, d.ServerDescription, d.Description, d.WhenToUse, d.Body[:min(len(d.Body), maxDetails)]}
	for _, list := range [][]string{texts, d.Aliases, d.Triggers, d.Paths} {
		for _, text := range list {
			_, _ = io.WriteString(sum, text)
			_, _ = io.WriteString(sum, separator)
		}
		_, _ = io.WriteString(sum, "\x01")
	}
	_, _ = sum.Write(d.Schema)
	_, _ = sum.Write(appendUint32(appendUint32(nil, flagsOf(d)), priorityOf(d)))
	return binary.LittleEndian.Uint64(sum.Sum(nil))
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
		digest: ix.digest(doc),
		names:  ix.part(ix.names, doc, recordNameEnd),
		rules:  ix.part(ix.rules, doc, recordRuleEnd),
	}
	for part := range recordNameEnd {
		a.record[part] = ix.record(doc, part)
	}
	return a
}

func (ix *Index) digest(doc int) uint64 { return binary.LittleEndian.Uint64(ix.digests[8*doc:]) }

func writeDocs(parts *[sections][]byte, analyses []analysis) {
	for _, a := range analyses {
		parts[digestSection] = binary.LittleEndian.AppendUint64(parts[digestSection], a.digest)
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
