package route

import (
	"crypto/sha256"
	"fmt"
)

// An analysis is the costly part of indexing a document, and depends on no other.
type analysis struct {
	digest  digest
	entries []entry // as if it were document 0
	masses  [recordSize - recordNameMass]int
	vector  []byte
}

// A digest identifies all that an analysis is made from.
type digest [12]byte

func digestOf(d *Doc) digest {
	sum := sha256.New()
	fmt.Fprintf(sum, "%s %q %q %q %q", d.Kind, d.Name, d.Aliases, d.Server, d.Triggers)
	for _, text := range []string{d.ServerDescription, d.Description, d.WhenToUse, head(d.Body, maxDetails)} {
		fmt.Fprint(sum, text, separator) // through fmt's own buffer, which spares a copy on the heap
	}
	sum.Write(d.Schema)
	return digest(sum.Sum(nil))
}

// analyses turns the index back into the analyses that it was built from.
func (ix *Index) analyses() map[digest]analysis {
	sizes := make([]int, ix.size())
	for i := range ix.postings.len() {
		sizes[posting(ix.postings.at(i)).doc()]++
	}
	entries := make([][]entry, ix.size())
	for doc, size := range sizes {
		entries[doc] = make([]entry, 0, size)
	}
	for t := range ix.terms.len() {
		for i := ix.starts.at(t); i < ix.starts.at(t+1); i++ {
			p := posting(ix.postings.at(int(i)))
			entries[p.doc()] = append(entries[p.doc()], newEntry(term(ix.terms.at(t)), p-newPosting(p.doc(), 0, 0)))
		}
	}

	known := make(map[digest]analysis, ix.size())
	for doc := range ix.size() {
		width := len(ix.vectors) / ix.size()
		a := analysis{entries: entries[doc], vector: ix.vectors[doc*width:][:width]}
		for i := range a.masses {
			a.masses[i] = int(ix.record(doc, recordNameMass+i))
		}
		known[digest(ix.digests[doc*len(digest{}):])] = a
	}
	return known
}
