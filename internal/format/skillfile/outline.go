package skillfile

import (
	"strconv"
	"strings"
)

// maxDepth is how far the values in a header may nest.
const maxDepth = 32

// An outliner reads a header by its indentation, and never fails: what fits no
// form is text as typed. It notes where that reading is not certain.
type outliner struct {
	depth     int
	unusual   bool // met something that may not be valid YAML
	needsYAML bool // the current top-level field uses a form that is only approximated here
}

func (o *outliner) leaveToYAML() { o.unusual, o.needsYAML = true, true }

// entries calls add for each line of block that opens an entry at the block's
// own indentation, with what open left of that line and the lines that follow it.
func (o *outliner) entries(block string, open func(line string) (key, rest string, ok bool), add func(key, raw string, line, indent int)) {
	var key string
	var stray, listed bool // the entry has a line that belongs nowhere; it has a list that is not indented
	indent, start := -1, -1
	var first, offset, number int
	flush := func() {
		if stray {
			o.leaveToYAML()
		}
		if start >= 0 {
			add(key, block[start:offset], first, indent)
		}
	}
	for line := range strings.Lines(block) {
		if n := indentOf(line); !isFiller(line) && (indent < 0 || n <= indent) {
			if indent < 0 {
				indent = n
			}
			if next, rest, ok := open(line[n:]); ok {
				flush()
				key = next
				start = offset + len(line) - len(rest)
				first = number
				stray, listed = false, false
			} else if !stray {
				listed = isItem(line[n:]) && (listed || start >= 0 && firstContent(block[start:offset]) == "")
				stray = !listed
			}
			stray = stray || n < indent
		}
		offset += len(line)
		number++
	}
	flush()
}

// fields reads a block of "key: value" entries whose first line has the given number.
func (o *outliner) fields(block string, firstLine int) []Field {
	fields := make([]Field, 0, min(8, strings.Count(block, "\n")))
	o.entries(block, o.cutKey, func(key, raw string, line, _ int) {
		value := o.value(raw)
		o.needsYAML = o.needsYAML || key == "" || wordLength(key) < len(key)
		// Only the library looks for a repeated key in a long block, which keeps this linear.
		o.unusual = o.unusual || len(fields) > 32 || hasKey(fields, key)
		fields = append(fields, Field{Key: key, Line: firstLine + line, Raw: raw, Value: value, needsYAML: o.needsYAML})
		if o.depth == 0 {
			o.needsYAML = false
		}
	})
	return fields
}

func hasKey(fields []Field, key string) bool {
	for i := range fields {
		if fields[i].Key == key {
			return true
		}
	}
	return false
}

// cutKey splits "key: rest". At the top level it forgives a missing space and a full-width colon.
func (o *outliner) cutKey(line string) (key, rest string, ok bool) {
	n := wordLength(line)
	if word, after := line[:n], line[n:]; n > 0 && n < 100 {
		if rest, ok := strings.CutPrefix(after, ":"); ok && (rest == "" || isSpace(rest[0])) {
			return word, rest, true
		}
		for _, colon := range []string{":", "："} {
			if rest, ok := strings.CutPrefix(after, colon); ok && o.depth == 0 && !strings.HasPrefix(rest, "//") &&
				(IsField(Fold(word)) || keyColon(after) < 0) {
				o.unusual = true
				return word, rest, true
			}
		}
	}
	n = keyColon(line)
	if n <= 0 || isItem(line) || line[0] == '{' || line[0] == '[' {
		return "", "", false
	}
	key, quoted := Unquote(trim(line[:n]))
	if !quoted && (line[0] == '"' || line[0] == '\'') {
		return "", "", false
	}
	o.unusual = true
	return key, line[n+1:], true
}

// keyColon returns the index of the first colon that YAML would take for the end of a key, or -1.
func keyColon(text string) int {
	for i := 0; ; i++ {
		n := strings.IndexByte(text[i:], ':')
		if n < 0 {
			return -1
		}
		i += n
		if i+1 == len(text) || isSpace(text[i+1]) {
			return i
		}
	}
}

func wordLength(text string) (n int) {
	for n < len(text) && isWordByte(text[n]) {
		n++
	}
	return n
}

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-'
}

func isItem(line string) bool {
	return line == "-" || len(line) > 1 && line[0] == '-' && isSpace(line[1])
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// firstContent returns the first line that is neither blank nor a comment, trimmed.
func firstContent(block string) string {
	for line := range strings.Lines(block) {
		if !isFiller(line) {
			return trim(line)
		}
	}
	return ""
}

// value reads what follows a key's colon.
func (o *outliner) value(raw string) Value {
	first, rest, _ := strings.Cut(raw, "\n")
	if !isFiller(first) {
		return o.scalar(raw)
	}
	if o.depth == maxDepth {
		o.unusual = true
		return Value{Text: fold(raw)}
	}
	o.depth++
	defer func() { o.depth-- }()

	opening := firstContent(rest)
	if isItem(opening) {
		return Value{Kind: List, Items: o.items(rest)}
	}
	if _, _, ok := o.cutKey(opening); ok {
		return Value{Kind: Map, Fields: o.fields(rest, 0)}
	}
	return o.scalar(raw)
}

func (o *outliner) items(block string) []Value {
	var items []Value
	dash := func(line string) (string, string, bool) {
		o.unusual = o.unusual || !isItem(line)
		return "", line[1:], isItem(line)
	}
	o.entries(block, dash, func(_, raw string, _, indent int) {
		// A map or a list that opens on the line of the dash is read as if it stood below it.
		if opening := uncomment(firstLine(raw)); isItem(opening) || keyColon(opening) > 0 && isWordByte(opening[0]) {
			raw = "\n" + strings.Repeat(" ", indent+1) + raw
		}
		item := o.value(raw)
		o.needsYAML = o.needsYAML || item.Kind == Plain && keyColon(item.Text) >= 0
		items = append(items, item)
	})
	return items
}

// scalar reads text, or a list in square brackets.
func (o *outliner) scalar(raw string) Value {
	source := trim(raw)
	if inner, ok := Unquote(source); ok && !strings.ContainsAny(inner, "\\\n") {
		return Value{Kind: Quoted, Text: inner}
	}
	// Where the only escapes are of quotes, Go and YAML agree.
	if strings.HasPrefix(source, `"`) && strings.Count(source, `\`) == strings.Count(source, `\"`) {
		if inner, err := strconv.Unquote(source); err == nil {
			return Value{Kind: Quoted, Text: inner}
		}
	}
	text := fold(raw)
	if text == "" {
		return Value{}
	}
	switch text[0] {
	case '|', '>':
		if header, block, _ := strings.Cut(raw, "\n"); strings.Trim(uncomment(header), "|>+-123456789") == "" {
			return o.block(trim(header), block)
		}
		o.needsYAML = true
	case '[':
		list, _, commented := strings.Cut(text[1:], "] #")
		list, closed := strings.CutSuffix(list, "]")
		if items, balanced := Split(list, ","); balanced && (closed || commented) {
			return o.bracketed(items, source)
		}
	case '"', '\'':
		o.leaveToYAML()
		if inner, ok := Unquote(text); ok {
			return Value{Kind: Quoted, Text: inner}
		}
	case '{', '&', '*', '?', ':':
		o.needsYAML = true
	case '!':
		o.needsYAML = o.needsYAML || strings.HasPrefix(text, "!!")
	}
	o.unusual = o.unusual || !isSurelyPlain(text) || strings.Contains(source, "\n") && strings.Contains(source, "#")
	return Value{Text: text}
}

// isSurelyPlain reports whether YAML accepts the text without quotes.
func isSurelyPlain(text string) bool {
	return strings.IndexByte("-?:,[]{}#&*!|>'\"%@`", text[0]) < 0 && keyColon(text) < 0
}

// block reads a | or > block of evenly indented lines.
func (o *outliner) block(header, block string) Value {
	lines := strings.Split(strings.TrimRight(block, "\n"), "\n")
	indent := indentOf(lines[0])
	even := len(header) == 1 || header == ">-" || header == "|-"
	for i, line := range lines {
		even = even && indent > 0 && indent < len(line) && indentOf(line) == indent
		lines[i] = line[indentOf(line):]
	}
	// Under a nested key, only the library knows how deep the lines have to be.
	if !even || o.depth > 0 {
		o.leaveToYAML()
	}
	separator := " "
	if strings.HasPrefix(header, "|") {
		separator = "\n"
	}
	return Value{Kind: Quoted, Text: strings.Join(lines, separator)}
}

// bracketed reads the items of [a, b]. A comma inside parentheses, where YAML would split, stays in its item.
func (o *outliner) bracketed(items []string, source string) Value {
	o.unusual = o.unusual || strings.ContainsAny(source, "#\n") || strings.Count(source, ",") > max(len(items)-1, 0)
	list := Value{Kind: List, Items: make([]Value, len(items))}
	for i, item := range items {
		list.Items[i].Text = item
		if inner, ok := Unquote(item); ok && !strings.Contains(inner, `\`) {
			list.Items[i] = Value{Kind: Quoted, Text: inner}
		} else if !isSurelyPlain(item) || strings.ContainsAny(item, "[]{}?:") {
			o.unusual = true
			o.needsYAML = o.needsYAML || strings.IndexByte(`"'[{&*`, item[0]) >= 0
		}
	}
	return list
}
