package route

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

// A stored rule is one of these letters, and a folded trigger or glob.
const (
	triggerRule = "t"
	globRule    = "g"
)

// rulesOf returns what a skill's author says should fire it.
func rulesOf(d *Doc) []string {
	var rules []string
	for _, trigger := range d.Triggers {
		if trigger = foldPhrase(trigger); trigger != "" && extensionGlob(trigger) == "" {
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
	return slices.Compact(rules)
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

func endsPath(r rune) bool {
	return !classOf(r).spaced() && !strings.ContainsRune(`._-/\~*+`, r)
}

// maxFiles is as many of a prompt's files as are looked at.
const maxFiles = 64

// FilesIn returns the file names that a prompt mentions, each once, in order.
func FilesIn(prompt string) []string {
	var files []string
	for chunk := range strings.FieldsSeq(prompt) {
		if !strings.Contains(chunk, ".") || strings.Contains(chunk, "://") {
			continue
		}
		for _, name := range pathsIn(chunk) {
			abbreviation := len(name) == 3 && (strings.EqualFold(name, "e.g") || strings.EqualFold(name, "i.e"))
			if isExtension(path.Ext(name)) && !abbreviation && !slices.Contains(files, name) {
				if files = append(files, name); len(files) == maxFiles {
					return files
				}
			}
		}
	}
	return files
}

// pathsIn cuts the quotes, brackets and line numbers from around paths.
func pathsIn(chunk string) []string {
	paths := strings.FieldsFunc(chunk, endsPath)
	for i, name := range paths {
		if at := strings.Index(chunk, ":"+name); i > 0 && len(paths[i-1]) == 1 && at > 0 && name[0] == '\\' {
			name = chunk[at-1:at+1] + name // C:\src\main.rs
		}
		paths[i] = strings.TrimRight(name, ".*")
	}
	return paths
}

// fired returns a match for each document with a rule of this kind that holds,
// best first. weigh returns 0 for a rule that does not.
func (ix *Index) fired(kind string, eligible func(int) bool, weigh func(rule []byte) float64) []candidate {
	var found []candidate
	for doc := 0; len(ix.rules) > 0 && doc < ix.size(); doc++ {
		rules := ix.part(ix.rules, doc, recordRuleEnd)
		if len(rules) == 0 || !eligible(doc) {
			continue
		}
		c := candidate{doc: doc}
		for rule := range bytes.SplitSeq(rules, []byte(separator)) {
			if rule, ok := bytes.CutPrefix(rule, []byte(kind)); ok {
				if weight := weigh(rule); weight > 0 {
					c.strength += weight
					c.rules = append(c.rules, string(rule))
				}
			}
		}
		if c.strength > 0 {
			found = append(found, c)
		}
	}
	return found
}

// triggered returns the skills whose triggers are in text. Each word of a trigger counts.
func (ix *Index) triggered(text string, eligible func(int) bool) []candidate {
	folded := []byte(foldPhrase(text))
	return ix.fired(triggerRule, eligible, func(trigger []byte) float64 {
		if !containsWhole(folded, trigger) {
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
	found := ix.fired(globRule, eligible, func(glob []byte) float64 {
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
