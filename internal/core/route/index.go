package route

import (
	"bytes"
	"encoding/binary"
	"errors"
	"iter"
	"sort"

	"github.com/skillgate/skillgate/internal/core/vectors"
)

// The stored form is the version, the size of each section, and the sections.
// A query reads the header, and of the rest only what its terms lead to.
const (
	postingSection = iota // uint32 each
	termSection           // uint32 each: the terms, in order
	traitSection          // two bytes each: what the lexicon says of each term
	startSection          // uint32 each: where each term's postings start, and where the last end
	recordSection         // a record for each document
	nameSection           // strings: each document's server, name and aliases
	ruleSection           // strings: each document's triggers, globs and replacements
	sections

	headerSize = 4 * (1 + sections)
)

// A record is a document's fixed part.
type record [recordSize]uint32

const (
	recordFlags = iota
	recordPriority
	recordAction
	recordNameMass // how much there is to match in each field, in hundredths
	recordDescriptionMass
	recordIntentMass
	recordDetailMass

	// These depend on the other documents.
	recordNameEnd // where its part of nameSection ends
	recordRuleEnd
	recordServerStart // the first tool of its server
	recordServerEnd   // the document after the last
	recordTypical     // see [typicality], in hundredths
	recordSize
)

const (
	isSkill = 1 << iota
	isBuiltin
	isUserInvocable
	isModelInvocable
	isDeprecated
)

// separator ends each string of a document's names and rules.
const separator = "\x00"

// A posting says that a term occurs in a document, in which fields, and how
// much that counts. Postings sort by document.
type posting uint32

const (
	impactBits = 7
	fieldBits  = 5
	docShift   = impactBits + fieldBits
	maxImpact  = 1<<impactBits - 1
	maxDocs    = 1<<(32-docShift) - 1
)

// newPosting returns a posting for document 0.
func newPosting(in field, impact float64) posting {
	return posting(in)<<impactBits | posting(impact*maxImpact+0.5)
}

func (p posting) doc() int                { return int(p >> docShift) }
func (p posting) fields() field           { return field(p >> impactBits & (1<<fieldBits - 1)) }
func (p posting) impact() float64         { return float64(p&maxImpact) * (1.0 / maxImpact) }
func (p posting) movedTo(doc int) posting { return posting(doc)<<docShift | p&(1<<docShift-1) }

// uint32s reads numbers where they lie.
type uint32s []byte

func (u uint32s) len() int        { return len(u) / 4 }
func (u uint32s) at(i int) uint32 { return binary.LittleEndian.Uint32(u[4*i:]) }

// postings are those of one term.
type postings uint32s

func (l postings) len() int         { return uint32s(l).len() }
func (l postings) at(i int) posting { return posting(uint32s(l).at(i)) }

func (l postings) first(n int) postings { return l[:4*n] }
func (l postings) after(n int) postings { return l[4*n:] }

// before counts the postings of the documents that come before doc.
func (l postings) before(doc int) int {
	return sort.Search(l.len(), func(i int) bool { return l.at(i).doc() >= doc })
}

// of returns a document's posting.
func (l postings) of(doc int) (posting, bool) {
	i := l.before(doc)
	if i == l.len() || l.at(i).doc() != doc {
		return 0, false
	}
	return l.at(i), true
}

// An Index answers queries. It is immutable and safe for concurrent use.
type Index struct {
	terms, starts, records         uint32s
	traits, postings, names, rules []byte

	meaning func() *vectors.Set // nil to rank by words alone
	weights *Weights            // nil for those that were fitted
}

// Open reads what [Build] made, in place: data must not change afterwards. It
// checks the layout but not the content.
func Open(data []byte) (*Index, error) {
	if len(data) < headerSize || uint32s(data).at(0) != Version {
		return nil, errors.New("the index is of another version")
	}
	var parts [sections][]byte
	rest := data[headerSize:]
	for i := range parts {
		size := uint32s(data).at(1 + i)
		if uint64(size) > uint64(len(rest)) {
			return nil, errors.New("the index is cut short")
		}
		parts[i], rest = rest[:size], rest[size:]
	}
	return &Index{
		terms:    parts[termSection],
		traits:   parts[traitSection],
		starts:   parts[startSection],
		postings: parts[postingSection],
		records:  parts[recordSection],
		names:    parts[nameSection],
		rules:    parts[ruleSection],
	}, nil
}

// find returns a term's postings, and what the lexicon says of it.
func (ix *Index) find(t term) (postings, traits) {
	i := sort.Search(ix.terms.len(), func(i int) bool { return term(ix.terms.at(i)) >= t })
	if i == ix.terms.len() || term(ix.terms.at(i)) != t {
		return nil, traits{}
	}
	return ix.termAt(i)
}

func (ix *Index) termAt(i int) (postings, traits) {
	return ix.postings[4*ix.starts.at(i) : 4*ix.starts.at(i+1)], decodeTraits(ix.traits[2*i:])
}

// docsUnder yields the documents that have a term.
func (ix *Index) docsUnder(t term) iter.Seq[int] {
	list, _ := ix.find(t)
	return func(yield func(int) bool) {
		for i := range list.len() {
			if !yield(list.at(i).doc()) {
				return
			}
		}
	}
}

func (ix *Index) size() int { return ix.records.len() / recordSize }

func (ix *Index) record(doc, part int) uint32 { return ix.records.at(doc*recordSize + part) }

// hundredths reads a part of a record that is a fraction.
func (ix *Index) hundredths(doc, part int) float64 { return float64(ix.record(doc, part)) / 100 }

func (ix *Index) is(doc int, flag uint32) bool { return ix.record(doc, recordFlags)&flag != 0 }

func (ix *Index) priority(doc int) int { return int(int32(ix.record(doc, recordPriority))) }

func (ix *Index) isKind(doc int, kind Kind) bool {
	return kind == "" || ix.is(doc, isSkill) == (kind == Skill)
}

// part returns a document's share of a section of strings.
func (ix *Index) part(section []byte, doc, end int) []byte {
	var start uint32
	if doc > 0 {
		start = ix.record(doc-1, end)
	}
	return section[start:ix.record(doc, end)]
}

// splitStrings yields the strings of a part.
func splitStrings(part []byte) iter.Seq[[]byte] {
	return bytes.SplitSeq(bytes.TrimSuffix(part, []byte(separator)), []byte(separator))
}
