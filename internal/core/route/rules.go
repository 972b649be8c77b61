package route

import (
	"bytes"
	"iter"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

// A stored rule is one of these letters, and a folded trigger, glob or name.
const (
	triggerRule     = "t"
	globRule        = "g"
	replacementRule = "r"
)

// rulesOf returns what is said to fire a document, and what is said to replace it.
func rulesOf(d *Doc) []string {
	var rules []string
	for _, trigger := range d.Triggers {
		trigger = foldPhrase(trigger)
		if trigger != "" && extensionGlob(trigger) == "" {
			rules = append(rules, triggerRule+trigger)
		}
	}
	for _, glob := range d.Paths {
		rules = append(rules, globRule+foldPath(glob))
	}
	intent, _ := splitExclusions(head(d.WhenToUse, maxSummary))
	for _, word := range strings.FieldsFunc(fold(intent+" "+strings.Join(d.Triggers, " ")), endsPath) {
		for part := range strings.SplitSeq(strings.TrimRight(word, "."), "/") {
			if glob := extensionGlob(part); glob != "" {
				rules = append(rules, globRule+glob)
			}
		}
	}
	slices.Sort(rules)
	for _, name := range replacementsIn(deprecationNotice(d.Description)) {
		rules = append(rules, replacementRule+name)
	}
	return slices.Compact(rules)
}

// The documents with a glob are under one term, and so are those with a trigger that has no word.
const (
	globTerm            = triggerSeed + 1
	wordlessTriggerTerm = triggerSeed
)

// ruleTerms returns the terms under which a document's rules are found. For a trigger it is its first word.
func ruleTerms(rules []string) (terms []term) {
	for _, rule := range rules {
		if trigger, ok := strings.CutPrefix(rule, triggerRule); ok {
			terms = append(terms, triggerTerms(trigger)[0])
		} else if strings.HasPrefix(rule, globRule) {
			terms = append(terms, globTerm)
		}
	}
	return terms
}

// triggerTerms returns the term of each trigger that could be in a folded text.
func triggerTerms(folded string) (terms []term) {
	for word := range words(folded) {
		terms = append(terms, hash(triggerSeed, word))
	}
	return append(terms, wordlessTriggerTerm)
}

func (ix *Index) rulesOfKind(doc int, kind string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rule := range splitStrings(ix.part(ix.rules, doc, recordRuleEnd)) {
			if rule, ok := bytes.CutPrefix(rule, []byte(kind)); ok && !yield(rule) {
				return
			}
		}
	}
}

func foldPhrase(text string) string { return strings.Join(strings.Fields(fold(text)), " ") }

func foldPath(name string) string {
	return strings.TrimPrefix(strings.ReplaceAll(fold(name), `\`, "/"), "./")
}

// extensionGlob turns ".rs" or "*.rs" into a glob, and anything else into "".
func extensionGlob(word string) string {
	word = strings.TrimPrefix(word, "*")
	if strings.HasPrefix(word, ".") && !strings.Contains(word, " ") && isExtension(path.Ext(word)) {
		return "*" + word
	}
	return ""
}

func isExtension(ext string) bool {
	name := strings.TrimPrefix(ext, ".")
	return len(name) <= 12 && strings.ContainsFunc(name, unicode.IsLetter) &&
		!strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf || !classOf(r).spaced() })
}

// fired returns a candidate for each document under the terms that has a rule
// of this kind that holds. weigh returns 0 for a rule that does not.
func (ix *Index) fired(kind string, terms []term, eligible func(int) bool, weigh func(rule []byte) float64) (found []candidate) {
	var docs []int
	slices.Sort(terms)
	for _, t := range slices.Compact(terms) {
		docs = slices.AppendSeq(docs, ix.docsUnder(t))
	}
	slices.Sort(docs)
	for _, doc := range slices.Compact(docs) {
		c := candidate{doc: doc}
		for rule := range ix.rulesOfKind(doc, kind) {
			if weight := weigh(rule); weight > 0 {
				c.strength += weight
				c.rules = append(c.rules, string(rule))
			}
		}
		if c.strength > 0 && eligible(doc) {
			found = append(found, c)
		}
	}
	return found
}

// triggered returns the documents whose triggers are in text. Each word of a trigger counts.
func (ix *Index) triggered(text string, eligible func(int) bool) []candidate {
	folded := foldPhrase(text)
	searched := []byte(folded)
	return ix.fired(triggerRule, triggerTerms(folded), eligible, func(trigger []byte) float64 {
		if !containsWhole(searched, trigger) {
			return 0
		}
		return float64(1 + bytes.Count(trigger, []byte(" ")))
	})
}

// containsWhole reports whether phrase is in text, and not as part of a longer word.
func containsWhole(text, phrase []byte) bool {
	for from := 0; ; from++ {
		i := bytes.Index(text[from:], phrase)
		if i < 0 {
			return false
		}
		from += i
		if !runTogether(text[:from], phrase) && !runTogether(phrase, text[from+len(phrase):]) {
			return true
		}
	}
}

func runTogether(left, right []byte) bool {
	last, _ := utf8.DecodeLastRune(left)
	first, _ := utf8.DecodeRune(right)
	return (classOf(last).spaced() || last == '_') && (classOf(first).spaced() || first == '_')
}

// globbed returns the skills whose globs match files. Each file counts once.
func (ix *Index) globbed(files []string, eligible func(int) bool) []candidate {
	if len(files) == 0 {
		return nil
	}
	folded := make([]string, min(len(files), maxFiles))
	for i := range folded {
		folded[i] = foldPath(files[i])
	}
	found := ix.fired(globRule, []term{globTerm}, eligible, func(glob []byte) float64 {
		return float64(countMatching(folded, string(glob)))
	})
	for i, c := range found {
		found[i].strength = float64(countMatching(folded, c.rules...))
	}
	return found
}

// countMatching counts the files that match a glob at any depth, since the
// folder that it is relative to is not known here.
func countMatching(files []string, globs ...string) (n int) {
	for _, file := range files {
		if slices.ContainsFunc(globs, func(glob string) bool {
			if strings.HasSuffix(glob, "/") {
				glob += "**"
			}
			return doublestar.MatchUnvalidated("**/"+strings.TrimPrefix(glob, "/"), strings.TrimPrefix(file, "/"))
		}) {
			n++
		}
	}
	return n
}
