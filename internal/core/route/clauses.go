package route

import (
	"slices"
	"strings"
	"unicode"
)

// maxClauses is how many parts of a request are told apart. The last takes all the rest.
const maxClauses = 8

// punctuation is what clings to a word in a sentence.
const punctuation = ".,;:!?()[]{}<>\"'`*“”‘’"

// clauses cuts a text at the ends of lines and sentences, at commas, and before
// "and" or "then". Each clause is a list of what stands between spaces.
func clauses(text string) [][]string {
	var all [][]string
	var clause []string
	end := func() {
		if len(clause) > 0 {
			all = append(all, clause)
			clause = nil
		}
	}
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("\n，。；？！、", r) }) {
		for chunk := range strings.FieldsSeq(line) {
			if chunk == "and" || chunk == "then" {
				end()
			}
			clause = append(clause, chunk)
			if strings.ContainsRune(".,;?!", rune(chunk[len(chunk)-1])) {
				end()
			}
		}
		end()
	}
	return all
}

// isRefusal reports whether a clause says what is not to be done.
func isRefusal(clause []string) bool {
	opening := strings.ToLower(strings.Join(clause[:min(3, len(clause))], " ")) + " "
	for _, filler := range []string{"and ", "but ", "please "} {
		opening = strings.TrimPrefix(opening, filler)
	}
	for _, cue := range []string{"don't ", "don’t ", "dont ", "do not ", "no need ", "never ", "without "} {
		if rest, found := strings.CutPrefix(opening, cue); found {
			return !strings.HasPrefix(rest, "forget") && !strings.HasPrefix(rest, "know")
		}
	}
	return false
}

func withoutRefusals(text string) string {
	return strings.Join(slices.Concat(slices.DeleteFunc(clauses(text), isRefusal)...), " ")
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsDigit(r) })
}
