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
	p, _ := jsonPatcher{s}.insert(path, find(&s.tree, path), entries)
	return p.applyTo(s.text)
}

func (jsonc) replace(s state, path Path, value json.RawMessage) string {
	p, _ := jsonPatcher{s}.replace(path, find(&s.tree, path), value)
	return p.applyTo(s.text)
}

func (jsonc) remove(s state, path Path, unwanted func(entry) bool) string {
	text, siblings := newGapText(s.text), entriesOf(find(&s.tree, path))
	// A list that ended without a comma does so still.
	endsBare := len(siblings) > 0 && commaAfter(s.text, siblings[len(siblings)-1]) < 0
	// From the end, so that the offsets of those to come stay true.
	for _, e := range slices.Backward(siblings) {
		if unwanted(e) {
			text.apply(cutEntry(s.text, e))
			continue
		}
		if comma := commaAfter(s.text, e); endsBare && comma >= 0 {
			text.replace(comma, comma+1, "")
		}
		endsBare = false
	}
	return text.String()
}

func (jsonc) patcher(s state) patcher { return jsonPatcher{s} }

type jsonPatcher struct{ state }

func (j jsonPatcher) insert(_ Path, container *hujson.Value, entries []entry) (patch, bool) {
	if j.tree.EndOffset == 0 { // there are no braces to put it in
		return patch{}, false
	}
	closing := container.EndOffset - 1
	at := len(strings.TrimRight(j.text[:closing], whitespace))

	last, found := fromEnd(container, 0)
	if !found {
		outer := indentAt(j.text, container.StartOffset)
		p := put(at, closing, layout(j.state, entries, outer+indentUnit(j.state))+newline(j.text)+outer)
		p.alone = true
		return p, true
	}
	end := last.value.EndOffset
	if !startsLine(j.text, last.start()) {
		inline := join(entries)
		return put(end, end, ", "+string(inline[1:len(inline)-1])), true
	}
	lines := layout(j.state, entries, indentAt(j.text, last.start()))
	if commaAfter(j.text, last) >= 0 {
		return put(at, at, lines+","), true
	}
	p := put(end, at, ","+j.text[end:at]+lines)
	p.alone = end < at
	return p, true
}

func (j jsonPatcher) replace(_ Path, old *hujson.Value, value json.RawMessage) (patch, bool) {
	indent := indentAt(j.text, old.StartOffset)
	comments := append(commentsIn(old), indented(j.state, value, indent))
	return put(old.StartOffset, old.EndOffset, strings.Join(comments, newline(j.text)+indent)), true
}

func (j jsonPatcher) remove(container *hujson.Value, e entry) (patch, bool) {
	p := cutEntry(j.text, e)
	previous, found := fromEnd(container, 1)
	if !found || commaAfter(j.text, e) >= 0 {
		return p, true
	}
	// A list that ended without a comma does so still.
	comma := commaAfter(j.text, previous)
	return patch{start: comma, end: p.end, alone: true, change: func(text string, at, end int) string {
		text = p.change(text, at+p.start-comma, end)
		return text[:at] + text[at+1:]
	}}, true
}

func cutEntry(text string, e entry) patch {
	comments := commentsIn(e.value)
	if e.named {
		comments = slices.Concat(commentsOf(e.name.AfterExtra, e.value.BeforeExtra), comments)
	}
	end := e.value.EndOffset
	if comma := commaAfter(text, e); comma >= 0 {
		end = comma + 1
		comments = append(comments, commentsOf(e.value.AfterExtra)...)
	}
	return patch{start: e.start(), end: end, change: func(text string, start, end int) string {
		return cut(text, start, end, comments)
	}}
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

func startsLine(text string, at int) bool {
	before := strings.TrimRight(text[:at], blanks+"\r")
	return before == "" || strings.HasSuffix(before, "\n")
}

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
