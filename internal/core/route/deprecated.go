package route

import (
	"slices"
	"strings"
	"unicode"
)

// deprecationNotice returns a description from where it says that its own tool
// or skill is deprecated, or "". Talk of deprecated packages or parameters is no notice.
func deprecationNotice(description string) string {
	const word = "deprecated"
	description = head(description, maxSummary)
	lowered := asciiLower(description)
	at := strings.Index(lowered, word)
	if at < 0 {
		return ""
	}
	before := strings.TrimRight(lowered[:at], " ")
	after := strings.TrimLeft(lowered[at+len(word):], " ")
	sentence := strings.Fields(before[strings.LastIndexAny(before, ".!:\n[(")+1:])
	sentence = slices.DeleteFunc(sentence, func(word string) bool {
		return !strings.ContainsFunc(word, unicode.IsLetter) || isAmong(word, " this tool skill function endpoint it is now has been ")
	})
	next := after[:max(0, strings.IndexFunc(after+" ", func(r rune) bool { return !unicode.IsLetter(r) }))]
	if len(sentence) > 0 || next != "" && !isAmong(next, " use please in since as and ") {
		return ""
	}
	return description[at:]
}

// replacementsIn returns what may be the names of tools or skills in a notice.
func replacementsIn(notice string) []string {
	names := slices.Collect(identifiers(notice))
	if _, rest, found := strings.Cut(asciiLower(notice), "use "); found {
		name, _, _ := strings.Cut(strings.TrimPrefix(rest, "the "), " ")
		names = append(names, strings.Trim(name, "`'\".,"))
	}
	return names
}

// replacement returns the document that a deprecated one says to use in its place.
func (ix *Index) replacement(doc int, eligible func(int) bool) (int, bool) {
	if !ix.is(doc, isDeprecated) {
		return 0, false
	}
	for name := range ix.rulesOfKind(doc, replacementRule) {
		for _, other := range ix.named(string(name)) {
			if ix.server(other) == ix.server(doc) && !ix.is(other, isDeprecated) && eligible(other) {
				return other, true
			}
		}
	}
	return 0, false
}

// replaceDeprecated gives each deprecated candidate's place to its replacement,
// unless the query names it. The list is sorted, so the better place is kept.
func (ix *Index) replaceDeprecated(list []candidate, eligible func(int) bool) []candidate {
	kept := make([]candidate, 0, len(list))
	for _, c := range list {
		if other, found := ix.replacement(c.doc, eligible); found && c.named == "" {
			c.note = "it replaces " + ix.Name(c.doc) + ", which is deprecated"
			c.doc = other
		}
		if i := position(kept, c.doc); i < 0 {
			kept = append(kept, c)
		} else if c.named != "" {
			kept[i].named = c.named
		}
	}
	return kept
}
