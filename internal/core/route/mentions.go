package route

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A mention is a document's name in a text.
type mention struct {
	doc  int
	word string
	sure string // why it cannot be there by chance, if so
}

// mentions returns the eligible documents that a text names.
func (ix *Index) mentions(text string, eligible func(int) bool) []mention {
	whole := strings.Trim(text, " \t\r\n`\"'")
	if found := ix.mentionsOf(whole, "the query is its name", eligible); len(found) > 0 {
		return found
	}
	if strings.Count(whole, " ") < 4 {
		if doc, ok := ix.mistyped(whole, eligible); ok {
			m := mention{doc: doc, word: whole}
			// "create branch" is near create_branch, but as words it may mean git_create_branch too.
			if !strings.Contains(whole, " ") || strings.Contains(ix.Name(doc), " ") {
				m.sure = "the query is one typo from its name, and from no other"
			} else if ix.is(doc, isDeprecated) {
				return nil
			}
			return []mention{m}
		}
	}
	if found := ix.listedNames(whole, eligible); len(found) > 0 {
		return found
	}
	return slices.Concat(ix.calledByKind(text, eligible), ix.namesInSentence(text, eligible))
}

// mentionsOf returns a mention of each document that a word is the exact name of.
func (ix *Index) mentionsOf(word, sure string, eligible func(int) bool) (found []mention) {
	if word == "" || len(word) > maxName {
		return nil
	}
	docs := ix.named(word)
	if len(docs) == 0 {
		docs = ix.qualified(word)
	}
	for _, doc := range docs {
		if !eligible(doc) {
			continue
		}
		if ix.Name(doc) == word {
			return []mention{{doc, word, sure}}
		}
		if len(found) < maxNamesakes {
			found = append(found, mention{doc, word, sure})
		}
	}
	return found
}

// maxNamesakes is how many servers' tools one name can bring.
const maxNamesakes = 16

// listedNames reads a text that is nothing but names. Plain words alone are a phrase, and no list.
func (ix *Index) listedNames(text string, eligible func(int) bool) (found []mention) {
	list := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;|`\"'", r) })
	if !slices.ContainsFunc(list, isIdentifier) {
		return nil
	}
	for _, word := range list {
		named := ix.mentionsOf(word, "the query lists its name", eligible)
		if len(named) == 0 {
			return nil
		}
		found = append(found, named...)
	}
	return found
}

// namesInSentence finds the names that are written as ordinary words are not.
func (ix *Index) namesInSentence(text string, eligible func(int) bool) (found []mention) {
	// Only a long name with joiners is safely told from other words, and from code, despite a typo.
	const longName = 10
	typosLeft := 4
	for word := range identifiers(withoutRefusals(text)) {
		named := ix.mentionsOf(word, "", eligible)
		if len(named) == 0 && len(word) >= longName && strings.ContainsAny(word, "_-") && typosLeft > 0 {
			typosLeft--
			if doc, ok := ix.mistyped(word, eligible); ok {
				named = []mention{{doc: doc, word: word}}
			}
		}
		if len(named) == 1 && (strings.Contains(word, "__") || ix.isWithServer(word)) {
			named[0].sure = "the query has its full name"
		}
		found = append(found, named...)
	}
	return found
}

// isWithServer reports whether a word is a tool's name with its server's, and
// too long to be a piece of code such as time.sleep.
func (ix *Index) isWithServer(word string) bool {
	return len(nameWords(word)) > 2 && len(ix.qualified(word)) > 0
}

// calledByKind finds "use the brainstorming skill", "the code review skill" and "run the tool fetch".
func (ix *Index) calledByKind(text string, eligible func(int) bool) (found []mention) {
	const longestName = 6 // in words
	for _, clause := range clauses(strings.ToLower(text)) {
		for i := range clause {
			clause[i] = strings.Trim(clause[i], punctuation)
		}
		asks := slices.ContainsFunc(clause, func(word string) bool { return isAmong(word, askingWords) })
		for i, word := range clause {
			kind := Kind(word)
			if kind != Skill && kind != Tool || !asks || isRefusal(clause) {
				continue
			}
			var names []string
			for start := max(0, i-longestName); start < i; start++ {
				names = append(names, strings.Join(clause[start:i], "-"), strings.Join(clause[start:i], "_"))
			}
			names = append(names, clause[i+1:min(i+2, len(clause))]...)
			found = append(found, ix.firstNamed(names, kind, eligible)...)
		}
	}
	return found
}

const askingWords = " use using with via run load try apply follow invoke call activate "

func (ix *Index) firstNamed(names []string, kind Kind, eligible func(int) bool) []mention {
	for _, name := range names {
		found := ix.mentionsOf(name, "the query asks for this "+string(kind), func(doc int) bool { return ix.isKind(doc, kind) && eligible(doc) })
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

const nameJoiners = "_-.:/"

// identifiers yields the words of a text that are written as names are, and
// ordinary words are not: read_file, rust-expert, getUser.
func identifiers(text string) iter.Seq[string] {
	endsName := func(r rune) bool { return !classOf(r).spaced() && !strings.ContainsRune(nameJoiners, r) }
	return func(yield func(string) bool) {
		for word := range strings.FieldsFuncSeq(text, endsName) {
			word = strings.Trim(word, nameJoiners)
			parts := []string{word}
			if strings.Contains(word, "/") {
				parts = append(parts, strings.Split(word, "/")...)
			}
			for _, part := range parts {
				if isIdentifier(part) && !yield(part) {
					return
				}
			}
		}
	}
}

func isIdentifier(word string) bool {
	return isCamelCase(word) || strings.ContainsAny(word, nameJoiners)
}

func isCamelCase(word string) bool {
	_, first := utf8.DecodeRuneInString(word)
	return strings.ContainsFunc(word[first:], unicode.IsUpper) && strings.ContainsFunc(word, unicode.IsLower)
}
