package route

import (
	"bytes"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxName is the longest text, in bytes, that is compared with names.
const maxName = 256

// spellings yields a document's name, and then its aliases.
func (ix *Index) spellings(doc int) iter.Seq[[]byte] {
	return bytes.SplitSeq(bytes.TrimSuffix(ix.part(ix.names, doc, recordNameEnd), []byte(separator)), []byte(separator))
}

// named returns the documents that have this name or alias, in any letter case.
func (ix *Index) named(name string) []int {
	var docs []int
	postings, _ := ix.find(nameTerm(name))
	for i := range postings.len() {
		doc := posting(postings.at(i)).doc()
		for spelling := range ix.spellings(doc) {
			if fold(string(spelling)) == fold(name) {
				docs = append(docs, doc)
				break
			}
		}
	}
	return docs
}

// Lookup finds a document by its exact catalog name, or a skill by an alias.
func (ix *Index) Lookup(name string, kind Kind) (doc int, ok bool) {
	for _, d := range ix.named(name) {
		if !ix.isKind(d, kind) {
			continue
		}
		if ix.Name(d) == name {
			return d, true
		}
		for alias := range ix.spellings(d) {
			if !ok && ix.is(d, isSkill) && string(alias) == name {
				doc, ok = d, true
			}
		}
	}
	return doc, ok
}

// misnamed returns the documents with a name or alias one typo from name.
func (ix *Index) misnamed(name string, eligible func(int) bool) []int {
	var docs []int
	typed := []byte(name)
	for doc := range ix.size() {
		for spelling := range ix.spellings(doc) {
			if oneTypoApart(typed, spelling) && eligible(doc) {
				docs = append(docs, doc)
				break
			}
		}
	}
	return docs
}

// oneTypoApart reports whether inserting, deleting or changing one character,
// or swapping two neighbours, makes a equal b in any letter case.
func oneTypoApart(a, b []byte) bool {
	if len(a)-len(b) > utf8.UTFMax || len(b)-len(a) > utf8.UTFMax {
		return false
	}
	for len(a) > 0 || len(b) > 0 {
		x, i := utf8.DecodeRune(a)
		y, j := utf8.DecodeRune(b)
		if i > 0 && j > 0 && (x == y || unicode.ToLower(x) == unicode.ToLower(y)) {
			a, b = a[i:], b[j:]
			continue
		}
		if bytes.EqualFold(a[i:], b) || bytes.EqualFold(a, b[j:]) || bytes.EqualFold(a[i:], b[j:]) {
			return true
		}
		return i+j <= min(len(a), len(b)) && bytes.EqualFold(a[i+j:], b[i+j:]) &&
			bytes.EqualFold(a[:i], b[j:i+j]) && bytes.EqualFold(a[i:i+j], b[:j])
	}
	return false
}

// meant returns the documents that a text names: exactly, or else the only one
// that is a typo away. An ordinary word is no typo: "next" does not mean "text".
func (ix *Index) meant(text string, allowTypo bool, eligible func(int) bool) (docs []int, typo bool) {
	if text == "" || len(text) > maxName {
		return nil, false
	}
	if docs = ix.named(text); len(docs) > 0 {
		docs = slices.DeleteFunc(docs, func(doc int) bool { return !eligible(doc) })
		if i := slices.IndexFunc(docs, func(doc int) bool { return ix.Name(doc) == text }); i >= 0 {
			return docs[i : i+1], false
		}
		return docs, false
	}
	if _, known := ix.find(wordTerm(fold(text))); !allowTypo || known.band != rare || utf8.RuneCountInString(text) < 3 {
		return nil, false
	}
	if docs = ix.misnamed(text, eligible); len(docs) != 1 {
		return nil, false
	}
	return docs, true
}

// identifiers yields the words of a text that are written as names are, and
// ordinary words are not: read_file, rust-expert, getUser.
func identifiers(text string) iter.Seq[string] {
	const joiners = "_-.:"
	return func(yield func(string) bool) {
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
			return !classOf(r).spaced() && !strings.ContainsRune(joiners, r)
		}) {
			word = strings.Trim(word, joiners)
			_, first := utf8.DecodeRuneInString(word)
			camel := strings.ContainsFunc(word[first:], unicode.IsUpper) && strings.ContainsFunc(word, unicode.IsLower)
			if (camel || strings.ContainsAny(word, joiners)) && !yield(word) {
				return
			}
		}
	}
}

// Nearest returns up to n documents whose names are most like name, best first.
func (ix *Index) Nearest(name string, kind Kind, n int) []int {
	if n <= 0 {
		return nil
	}
	name = head(name, maxName)
	eligible := ix.eligible(kind, nil)
	docs := slices.DeleteFunc(ix.named(name), func(doc int) bool { return !eligible(doc) })
	near := ix.misnamed(name, eligible)
	for _, m := range ix.Search(Query{Text: name, Kind: kind, Limit: n}).Matches {
		near = append(near, m.Doc)
	}
	for _, doc := range near {
		if len(docs) < n && !slices.Contains(docs, doc) {
			docs = append(docs, doc)
		}
	}
	return docs[:min(n, len(docs))]
}
