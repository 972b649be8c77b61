package route

import (
	"encoding/binary"
	"errors"
	"sort"
	"strings"
)

// The stored form is the version, the size of each section, and the sections.
const (
	termSection    = iota // uint32 each: the terms, in order
	loreSection           // two bytes each: the band and the sense of each term
	startSection          // uint32 each: where each term's postings start, and where the last end
	postingSection        // uint32 each
	recordSection         // a record for each document
	nameSection           // strings: each document's name and aliases
	ruleSection           // strings: each document's triggers and globs
	vectorSection         // a vector for each document, or nothing
	digestSection         // a digest of each document
	sections

	headerSize = 4 * (1 + sections)
)

// A record is a document's fixed part, as stored.
const (
	recordFlags = iota
	recordPriority
	recordNameEnd // where its part of nameSection ends
	recordRuleEnd
	recordNameMass // how much there is to match in each field, in hundredths
	recordDescriptionMass
	recordIntentMass
	recordDetailMass
	recordSize
)

const (
	isSkill = 1 << iota
	isBuiltin
	isUserInvocable
	isModelInvocable
)

// separator ends each string of a document's names and rules.
const separator = "\x00"

// A posting says that a term occurs in a document, in which fields, and how
// much that counts. Postings sort by document.
type posting uint32

// maxDocs is as many documents as a posting can tell apart. The next number marks lore.
const maxDocs = 1<<20 - 1

func newPosting(doc int, in field, impact float64) posting {
	return posting(doc)<<12 | posting(in)<<8 | posting(impact*255+0.5)
}

func (p posting) doc() int        { return int(p >> 12) }
func (p posting) fields() field   { return field(p >> 8 & 0xf) }
func (p posting) impact() float64 { return float64(p&0xff) * (1.0 / 255) }

// uint32s reads numbers where they lie.
type uint32s []byte

func (u uint32s) len() int        { return len(u) / 4 }
func (u uint32s) at(i int) uint32 { return binary.LittleEndian.Uint32(u[4*i:]) }

// An Index answers queries. It is immutable and safe for concurrent use.
type Index struct {
	terms, starts, postings, records     uint32s
	lore, names, rules, vectors, digests []byte
	embedder                             Embedder
}

// Open reads what [Build] made, in place: data must not change afterwards. It
// checks the layout but not the content, for which a store keeps a checksum.
// The embedder must be the one given to Build.
func Open(data []byte, e Embedder) (*Index, error) {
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
	if len(parts[vectorSection]) > 0 && e == nil {
		return nil, errors.New("the index was built with a model")
	}
	return &Index{
		terms: parts[termSection], lore: parts[loreSection], starts: parts[startSection],
		postings: parts[postingSection], records: parts[recordSection],
		names: parts[nameSection], rules: parts[ruleSection], vectors: parts[vectorSection], digests: parts[digestSection],
		embedder: e,
	}, nil
}

// find returns a term's postings and lore.
func (ix *Index) find(t term) (uint32s, lore) {
	i := sort.Search(ix.terms.len(), func(i int) bool { return term(ix.terms.at(i)) >= t })
	if i == ix.terms.len() || term(ix.terms.at(i)) != t {
		return nil, lore{}
	}
	return ix.postings[4*ix.starts.at(i) : 4*ix.starts.at(i+1)], lore{band(ix.lore[2*i]), ix.lore[2*i+1]}
}

func (ix *Index) size() int { return ix.records.len() / recordSize }

func (ix *Index) record(doc, part int) uint32 { return ix.records.at(doc*recordSize + part) }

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

// Name returns a document's catalog name.
func (ix *Index) Name(doc int) string {
	name, _, _ := strings.Cut(string(ix.part(ix.names, doc, recordNameEnd)), separator)
	return name
}
