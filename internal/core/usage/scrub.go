package usage

import (
	"slices"
	"strings"
	"unicode"

	"github.com/skillgate/skillgate/internal/platform/secret"
)

// Omitted stands for the words that were left out of a query.
const Omitted = "…"

const maxQueryBytes = 100

// scrub returns the start of a query, with only its ordinary words. Secrets have
// no look that can be relied on, so it keeps what is plainly a word and drops the rest.
func scrub(query string, secrets []string) string {
	for _, known := range secrets {
		query = strings.ReplaceAll(query, known, " "+Omitted+" ")
	}
	var kept []string
	size := 0
	secretFollows := false
	for field := range strings.FieldsSeq(query) {
		word := strings.Trim(field, `.,:;?()"'`)
		switch {
		case secretFollows && slices.Contains([]string{"is", "was", "of", "for", "to", "=", ""}, strings.ToLower(word)):
		case secretFollows || !isOrdinary(word):
			secretFollows = secret.Named(word)
			word = Omitted
		default:
			secretFollows = secret.Named(word)
		}
		size += len(word) + 1
		if size > maxQueryBytes {
			break
		}
		if word != "" {
			kept = append(kept, word)
		}
	}
	if scrubbed := strings.Join(slices.Compact(kept), " "); scrubbed != Omitted {
		return scrubbed
	}
	return ""
}

// isOrdinary reports whether a word is of the kind that a dictionary or a tool's name has.
func isOrdinary(word string) bool {
	const longestPart, longestWithDigits, mostCapitals = 18, 5, 4
	if secret.Looks(word) {
		return false
	}
	for part := range strings.FieldsFuncSeq(word, func(r rune) bool { return strings.ContainsRune("-_'", r) }) {
		var length, digits, capitals int
		for _, r := range part {
			length++
			switch {
			case unicode.IsDigit(r):
				digits++
			case unicode.IsUpper(r):
				capitals++
			case !unicode.IsLetter(r) && !unicode.IsMark(r):
				return false
			}
		}
		if length > longestPart || capitals > mostCapitals || digits > 0 && len(word) > longestWithDigits {
			return false
		}
	}
	return true
}
