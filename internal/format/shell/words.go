// Package shell puts text into shell commands so that it stays text.
//
// It works on the fragments that documents hold, which a shell's parser often
// refuses (cp <file> ...), so it tracks quoting and nothing else.
package shell

import (
	"strings"
	"unicode"
)

// Words splits what a user typed as a shell would, expanding nothing. A quote
// without a partner is an ordinary character, and so is a backslash that is not
// before a space or a quote, as in a Windows path.
func Words(text string) []string {
	var words []string
	var word strings.Builder
	open := false
	unpaired := ""
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case isBlank(c):
			if open {
				words = append(words, word.String())
				word.Reset()
			}
			open = false
			continue
		case c == '\\' && i+1 < len(text) && strings.IndexByte(` '"`, text[i+1]) >= 0:
			i++
			word.WriteByte(text[i])
		case (c == '\'' || c == '"') && strings.IndexByte(unpaired, c) < 0:
			if content, size := quoted(text[i:]); size > 0 {
				word.WriteString(content)
				i += size - 1
			} else {
				word.WriteByte(c)
				unpaired += string(c)
			}
		default:
			word.WriteByte(c)
		}
		open = true
	}
	if open {
		words = append(words, word.String())
	}
	return words
}

// quoted reads the quoted string that opens text. Its size is 0 if it never closes.
func quoted(text string) (content string, size int) {
	var b strings.Builder
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			return b.String(), i + 1
		}
		if text[0] == '"' && text[i] == '\\' && i+1 < len(text) && strings.IndexByte("\"\\$`", text[i+1]) >= 0 {
			i++
		}
		b.WriteByte(text[i])
	}
	return "", 0
}

// isBare reports whether a word means itself in any shell without quotes.
func isBare(word string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:+", r) && (r != '=' || word[0] != '-')
	})
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }

func isNameByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_'
}
