// Package plain turns the bytes of a file into plain text, and text into the small
// forms that messages and names need.
package plain

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decoder follows a byte order mark, and replaces what it cannot read with U+FFFD.
func decoder() transform.Transformer { return encoding.BOMOverride(encoding.UTF8.NewDecoder()) }

// Decode returns a file's text as UTF-8 without a byte order mark.
func Decode(data []byte) []byte { return AppendDecoded(nil, data) }

// AppendDecoded is like [Decode], but appends to a buffer.
func AppendDecoded(buffer, data []byte) []byte {
	buffer, _, _ = transform.Append(decoder(), buffer, data) // the decoder refuses nothing
	return buffer
}

// NewReader is like [Decode], for a stream.
func NewReader(r io.Reader) io.Reader { return transform.NewReader(r, decoder()) }

// OneLine keeps someone else's text from adding lines to ours.
func OneLine(s string) string {
	separates := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	return strings.Join(strings.FieldsFunc(s, separates), " ")
}

// SafeName spells a name in the letters that every model accepts in a tool's.
func SafeName(name string) string {
	return strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-') {
			return r
		}
		return '_'
	}, name)
}

// Count returns "1 tool" or "2 tools".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Few lists the first names, and says how many more there are.
func Few(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
