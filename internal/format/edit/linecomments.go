package edit

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// RemoveLineComments has each entry that is removed from a JSON document take along
// the comments that end its first and its last line. It is for edits that are meant to last.
func (d *Doc) RemoveLineComments() { _, d.removesLineComments = d.syntax.(jsonc) }

// withoutLineComments returns the text without those comments of the unwanted entries at path.
func withoutLineComments(s state, path Path, unwanted func(entry) bool) string {
	text := s.text
	siblings := entriesOf(find(&s.tree, path))
	// From the end, so that the offsets of those to come stay true.
	for i, e := range slices.Backward(siblings) {
		if !unwanted(e) {
			continue
		}
		places := []int{e.value.EndOffset}
		if _, isLiteral := e.value.Value.(hujson.Literal); !isLiteral {
			places = append(places, e.value.StartOffset+1)
		}
		for _, at := range places {
			if sharesLine := i > 0 && siblings[i-1].value.EndOffset > lineStart(text, at); !sharesLine {
				text = cutLineComments(text, at)
			}
		}
	}
	return text
}

// cutLineComments ends the line at an offset, if only comments and a comma follow. The comma stays.
func cutLineComments(text string, at int) string {
	rest := strings.TrimRight(text[at:nextLine(text, at)], "\r\n")
	list := "[0" + rest + "\n]" // the parser knows a comment from a string
	parsed, err := hujson.Parse([]byte(list))
	if err != nil {
		return text
	}
	items := entriesOf(&parsed)
	if len(items) > 1 {
		return text
	}
	comma := ""
	if commaAfter(list, items[0]) >= 0 {
		comma = ","
	}
	return text[:at] + comma + text[at+len(rest):]
}
