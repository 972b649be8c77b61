package skillfile

import "strings"

// A Field is one key of a header with its value.
type Field struct {
	Key  string
	Line int
	Raw  string // all that follows the colon, later lines included
	Value

	needsYAML bool
}

// Kind is the shape of a Value.
type Kind uint8

// The shapes of a Value.
const (
	Plain  Kind = iota // bare text; also no value at all
	Quoted             // text in quotes or in a block
	List
	Map
)

// A Value is what a key holds. Numbers and booleans stay the text that was typed.
type Value struct {
	Kind   Kind
	Text   string
	Items  []Value
	Fields []Field
}

// IsText reports whether the value is neither a list nor a map.
func (v Value) IsText() bool { return v.Kind == Plain || v.Kind == Quoted }

// Any returns the value as a string, []any or map[string]any.
func (v Value) Any() any {
	switch v.Kind {
	case List:
		items := make([]any, len(v.Items))
		for i, item := range v.Items {
			items[i] = item.Any()
		}
		return items
	case Map:
		fields := make(map[string]any, len(v.Fields))
		for _, f := range v.Fields {
			fields[f.Key] = f.Any()
		}
		return fields
	}
	return v.Text
}

// AsTyped returns the field's value as bare text, whatever YAML would make of it.
func (f *Field) AsTyped() string { return fold(f.Raw) }

// Source returns the text of the field's value up to its last line that is neither blank nor a comment.
func (f *Field) Source() string {
	end, size := 0, 0
	for line := range strings.Lines(f.Raw) {
		if size == 0 || !isFiller(line) {
			end = size + len(strings.TrimSuffix(line, "\n"))
		}
		size += len(line)
	}
	return f.Raw[:end]
}

// Split cuts text at each separator that stands outside brackets and outside a
// quoted item, and drops empty items. It reports false if the brackets do not pair up.
func Split(text, separators string) (items []string, balanced bool) {
	start, depth := 0, 0
	add := func(end int) {
		if item := strings.TrimSpace(text[start:end]); item != "" {
			items = append(items, item)
		}
	}
	var opener, closer rune
	opening, stray, quoteEnd := true, false, -1
	for i, r := range text {
		switch {
		case i <= quoteEnd:
		case opening && (r == '"' || r == '\''):
			quoteEnd = i + 1 + strings.IndexRune(text[i+1:], r)
		case depth > 0 && r == opener:
			depth++
		case depth > 0 && r == closer:
			depth--
		case depth > 0:
		case r == '(' || r == '[' || r == '{':
			opener = r
			closer = rune(")]}"[strings.IndexRune("([{", r)])
			depth = 1
		case r == ')' || r == ']' || r == '}':
			stray = true
		case strings.ContainsRune(separators, r):
			add(i)
			start = i + len(string(r))
			opening = true
			continue
		}
		opening = opening && r == ' '
	}
	add(len(text))
	return items, depth == 0 && !stray
}

// Unquote removes a pair of quotes that encloses the whole text.
func Unquote(text string) (string, bool) {
	if len(text) < 2 || text[0] != '"' && text[0] != '\'' || strings.IndexByte(text[1:], text[0]) != len(text)-2 {
		return text, false
	}
	return text[1 : len(text)-1], true
}

// fold joins the lines of a bare value as YAML does, and leaves out comments.
func fold(raw string) string {
	first, rest, _ := strings.Cut(raw, "\n")
	first = uncomment(first)
	if rest == "" {
		return first
	}
	var text strings.Builder
	text.WriteString(first)
	breaks := 0
	for line := range strings.Lines(rest) {
		if isFiller(line) {
			breaks++
			continue
		}
		switch {
		case text.Len() == 0:
		case breaks == 0:
			text.WriteByte(' ')
		default:
			text.WriteString(strings.Repeat("\n", breaks))
		}
		text.WriteString(uncomment(line))
		breaks = 0
	}
	return text.String()
}

// uncomment trims a line and cuts its comment. Unlike in YAML, # needs a space after it too.
func uncomment(line string) string {
	line = trim(line)
	for i := 0; ; i++ {
		n := strings.IndexByte(line[i:], '#')
		if n < 0 {
			return line
		}
		i += n
		if (i == 0 || isSpace(line[i-1])) && (i+1 == len(line) || isSpace(line[i+1])) {
			return trim(line[:i])
		}
	}
}

// isFiller reports whether a line is blank or wholly a comment.
func isFiller(line string) bool {
	line = trim(line)
	return line == "" || line[0] == '#'
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }

// trim removes what YAML counts as white space, which is less than Unicode does.
func trim(s string) string {
	s = s[indentOf(s):]
	for s != "" && isSpace(s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	return s
}

func indentOf(line string) int {
	n := 0
	for n < len(line) && isSpace(line[n]) {
		n++
	}
	return n
}
