package embedding

import (
	"iter"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// words yields the runs of letters in a text, split at camelCase, in lower
// case and each led by wordStart. A word is valid until the next one.
func words(text string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		word := append(make([]byte, 0, 64), wordStart)
		var previous rune
		for _, r := range norm.NFKC.String(text) + " " {
			inWord := isWordRune(r)
			if len(word) > 1 && (!inWord || unicode.IsUpper(r) && unicode.IsLower(previous)) {
				if !yield(word) {
					return
				}
				word = word[:1]
			}
			if inWord {
				word = utf8.AppendRune(word, unicode.ToLower(r))
			}
			previous = r
		}
	}
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || r >= utf8.RuneSelf && unicode.IsMark(r) }
