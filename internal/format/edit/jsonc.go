package edit

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// jsonc is JSON that may have comments and trailing commas.
type jsonc struct{}

func (jsonc) parse(text string) (hujson.Value, error) {
	tree, err := hujson.Parse([]byte(text + "\n")) // a last comment need not end its line
	if err != nil {
		if _, empty := hujson.Parse([]byte("{}" + text + "\n")); empty == nil {
			return hujson.Value{Value: &hujson.Object{}}, nil
		}
		message := strings.TrimPrefix(err.Error(), "hujson: ")
		if where, _, quoted := strings.Cut(message, "invalid literal"); quoted {
			message = where + "invalid string, number or keyword"
		}
		return tree, errors.New(message)
	}
	if tree.Value.Kind() != '{' {
		return tree, errors.New("line 1: expected a JSON object")
	}
	return tree, nil
}

// reparse reads only the innermost object that changed, since a host's state file may have megabytes.
func (j jsonc) reparse(s *state, text string) (*hujson.Value, hujson.Value, error) {
	change := spliceBetween(s.text, text)
	if old := enclosing(&s.tree, change.At, change.At+len(change.Old)); old != &s.tree {
		now, err := hujson.Parse([]byte(text[old.StartOffset : old.EndOffset+len(text)-len(s.text)]))
		if err == nil && len(now.AfterExtra) == 0 {
			now.BeforeExtra, now.AfterExtra = old.BeforeExtra, old.AfterExtra
			return old, now, nil
		}
	}
	tree, err := j.parse(text)
	return &s.tree, tree, err
}

// enclosing returns the innermost object whose braces are around the offsets from start to end, or else v.
func enclosing(v *hujson.Value, start, end int) *hujson.Value {
	for _, e := range entriesOf(v) {
		if inner := e.value; inner.Value.Kind() == '{' && inner.StartOffset < start && end < inner.EndOffset {
			return enclosing(inner, start, end)
		}
	}
	return v
}

func (j jsonc) insert(s state, path Path, entries []entry) string {
	if s.tree.EndOffset == 0 { // nothing but comments so far
		s.text = endLine(s.text) + "{}" + newline(s.text)
		s.tree, _ = j.parse(s.text)
	}
	text, container := s.text, find(&s.tree, path)
	siblings := entriesOf(container)
	closing := container.EndOffset - 1
	at := len(strings.TrimRight(text[:closing], whitespace))

	if len(siblings) == 0 {
		outer := indentAt(text, container.StartOffset)
		lines := layout(s, entries, outer+indentUnit(s))
		return text[:at] + lines + newline(text) + outer + text[closing:]
	}
	last := siblings[len(siblings)-1]
	end := last.value.EndOffset
	if !startsLine(text, last.start()) {
		inline := join(entries)
		return text[:end] + ", " + string(inline[1:len(inline)-1]) + text[end:]
	}
	lines := layout(s, entries, indentAt(text, last.start()))
	if commaAfter(text, last) >= 0 {
		return text[:at] + lines + "," + text[at:]
	}
	return text[:end] + "," + text[end:at] + lines + text[at:]
}

func (jsonc) replace(s state, path Path, value json.RawMessage) string {
	old := find(&s.tree, path)
	indent := indentAt(s.text, old.StartOffset)
	comments := append(commentsIn(old), indented(s, value, indent))
	return s.text[:old.StartOffset] + strings.Join(comments, newline(s.text)+indent) + s.text[old.EndOffset:]
}

func (jsonc) remove(s state, path Path, unwanted func(entry) bool) string {
	text, siblings := s.text, entriesOf(find(&s.tree, path))
	var finished []string // the lines below, which need not be copied again for each cut
	// A list that ended without a comma does so still.
	endsBare := len(siblings) > 0 && commaAfter(text, siblings[len(siblings)-1]) < 0
	// From the end, so that the offsets of those to come stay true.
	for _, e := range slices.Backward(siblings) {
		if unwanted(e) {
			below := nextLine(text, e.value.EndOffset+len(e.value.AfterExtra))
			finished = append(finished, text[below:])
			text = cutEntry(text[:below], e)
			continue
		}
		if comma := commaAfter(text, e); endsBare && comma >= 0 {
			text = text[:comma] + text[comma+1:]
		}
		endsBare = false
	}
	slices.Reverse(finished)
	return text + strings.Join(finished, "")
}

func cutEntry(text string, e entry) string {
	comments := commentsIn(e.value)
	if e.named {
		comments = slices.Concat(commentsOf(e.name.AfterExtra, e.value.BeforeExtra), comments)
	}
	if comma := commaAfter(text, e); comma >= 0 {
		return cut(text, e.start(), comma+1, append(comments, commentsOf(e.value.AfterExtra)...))
	}
	return cut(text, e.start(), e.value.EndOffset, comments)
}

func (e entry) start() int {
	if e.named {
		return e.name.StartOffset
	}
	return e.value.StartOffset
}

// commaAfter returns the offset of the comma that follows e, or -1.
func commaAfter(text string, e entry) int {
	if at := e.value.EndOffset + len(e.value.AfterExtra); text[at] == ',' {
		return at
	}
	return -1
}

func startsLine(text string, at int) bool { return isBlank(text[lineStart(text, at):at]) }

// layout writes entries on new lines.
func layout(s state, entries []entry, indent string) string {
	lines := make([]string, len(entries))
	lead := newline(s.text) + indent
	for i, e := range entries {
		lines[i] = lead
		if e.named {
			lines[i] += string(hujson.String(e.key)) + ": "
		}
		lines[i] += indented(s, plain(e.value), indent)
	}
	return strings.Join(lines, ",")
}

func indented(s state, value json.RawMessage, indent string) string {
	var b bytes.Buffer
	_ = json.Indent(&b, value, indent, indentUnit(s)) // it comes from a parser or from Marshal
	return strings.ReplaceAll(b.String(), "\n", newline(s.text))
}

// indentUnit returns one level of the file's indentation.
func indentUnit(s state) string {
	if s.unit != "" {
		return s.unit
	}
	if members := s.tree.Value.(*hujson.Object).Members; len(members) > 0 {
		if indent := indentAt(s.text, members[0].Name.StartOffset); indent != "" {
			return indent
		}
	}
	return "  "
}

// commentsIn returns the comments between the brackets of v, in order.
func commentsIn(v *hujson.Value) []string {
	var comments []string
	for _, e := range entriesOf(v) {
		if e.named {
			comments = append(comments, commentsOf(e.name.BeforeExtra, e.name.AfterExtra)...)
		}
		comments = slices.Concat(comments, commentsOf(e.value.BeforeExtra), commentsIn(e.value), commentsOf(e.value.AfterExtra))
	}
	switch v := v.Value.(type) {
	case *hujson.Object:
		return append(comments, commentsOf(v.AfterExtra)...)
	case *hujson.Array:
		return append(comments, commentsOf(v.AfterExtra)...)
	}
	return comments
}

func commentsOf(extras ...hujson.Extra) []string {
	var comments []string
	for _, extra := range extras {
		if comment := strings.Trim(string(extra), whitespace); comment != "" {
			comments = append(comments, comment)
		}
	}
	return comments
}
