package edit

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tailscale/hujson"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// tomlSyntax edits the keys of TOML tables. Arrays are values to it, replaced whole.
type tomlSyntax struct{}

func (tomlSyntax) parse(text string) (hujson.Value, error) {
	settings := map[string]any{}
	err := toml.Unmarshal([]byte(text), &settings)
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := located.Position()
		return hujson.Value{}, fmt.Errorf("line %d, column %d: %s", line, column, strings.TrimPrefix(err.Error(), "toml: "))
	} else if err != nil {
		return hujson.Value{}, err
	}
	data, err := wire.Marshal(settings)
	if err != nil {
		return hujson.Value{}, err
	}
	return hujson.Parse(data)
}

func (t tomlSyntax) reparse(s *state, text string) (*hujson.Value, hujson.Value, error) {
	tree, err := t.parse(text)
	return &s.tree, tree, err
}

func (tomlSyntax) insert(s state, path Path, entries []entry) string {
	text := s.text
	for _, e := range entries {
		text = insertTOML(text, path, e)
	}
	return text
}

func (tomlSyntax) replace(s state, path Path, value json.RawMessage) string {
	if p, ok := newTOMLPatcher(s.text).replace(path, nil, value); ok {
		return p.applyTo(s.text)
	}
	return insertTOML(removeTOML(s.text, path), path[:len(path)-1], member(path[len(path)-1], value))
}

func (tomlSyntax) patcher(s state) patcher { return newTOMLPatcher(s.text) }

func (tomlSyntax) remove(s state, path Path, unwanted func(entry) bool) string {
	text := s.text
	for _, e := range entriesOf(find(&s.tree, path)) {
		if unwanted(e) {
			text = removeTOML(text, path.To(e.key))
		}
	}
	return text
}

// A statement is a table's header, or a key with its value.
type statement struct {
	path       Path // from the top of the document
	table      int  // how many keys of path its header or enclosing inline table gives
	header     bool
	inline     bool // its value is an inline table
	nested     bool // it is inside an inline table
	start, end int
	valueStart int
	comments   []string
}

// statements lists the statements of a valid document in order, those inside
// an inline table right after it.
func statements(text string) []statement {
	var (
		all    []statement
		table  Path
		parser = unstable.Parser{KeepComments: true}
	)
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		switch node := parser.Expression(); node.Kind {
		case unstable.Table, unstable.ArrayTable:
			var keyEnd int
			table, keyEnd = keyOf(node)
			start := lineStart(text, keyEnd) + len(indentAt(text, keyEnd))
			end := len(text) - len(strings.TrimLeft(text[keyEnd:], blanks+"]"))
			all = append(all, statement{path: table, table: len(table), header: true, start: start, end: end})
		case unstable.KeyValue:
			all = appendKeyValue(all, text, table, node, false)
		}
	}
	return all
}

func appendKeyValue(all []statement, text string, table Path, node *unstable.Node, nested bool) []statement {
	key, keyEnd := keyOf(node)
	s := statement{
		path: table.To(key...), table: len(table), nested: nested,
		inline:     node.Value().Kind == unstable.InlineTable,
		start:      int(node.Raw.Offset),
		end:        int(node.Raw.Offset + node.Raw.Length),
		valueStart: len(text) - len(strings.TrimLeft(text[keyEnd:], blanks+"=")),
		comments:   tomlComments(node.Value()),
	}
	all = append(all, s)
	for children := node.Value().Children(); s.inline && children.Next(); {
		if children.Node().Kind == unstable.KeyValue {
			all = appendKeyValue(all, text, s.path, children.Node(), true)
		}
	}
	return all
}

func keyOf(node *unstable.Node) (key Path, end int) {
	for parts := node.Key(); parts.Next(); {
		part := parts.Node()
		key = append(key, string(part.Data))
		end = int(part.Raw.Offset + part.Raw.Length)
	}
	return key, end
}

func tomlComments(node *unstable.Node) []string {
	var comments []string
	if node.Kind == unstable.Comment {
		comments = append(comments, strings.TrimRight(string(node.Data), "\r"))
	}
	for children := node.Children(); children.Next(); {
		comments = append(comments, tomlComments(children.Node())...)
	}
	return comments
}

func (p Path) within(outer Path) bool {
	return len(p) >= len(outer) && slices.Equal(p[:len(outer)], outer)
}

// removeTOML deletes every statement at or below path.
func removeTOML(text string, path Path) string {
	for _, s := range slices.Backward(statements(text)) {
		if !s.path.within(path) || s.nested && s.table >= len(path) {
			continue
		}
		text = cutStatement(s).applyTo(text)
	}
	return text
}

func cutStatement(s statement) patch {
	return patch{start: s.start, end: s.end, change: func(text string, start, end int) string {
		if s.nested {
			start, end = withComma(text, start, end)
		}
		text = cut(text, start, end, s.comments)
		if above := lineStart(text, max(0, min(start, len(text))-1)); s.header && startsGap(text[above:]) {
			text = text[:above] + text[nextLine(text, above):]
		}
		return text
	}}
}

// startsGap reports whether text opens with a blank line that no longer separates anything.
func startsGap(text string) bool {
	return isBlank(text[:nextLine(text, nextLine(text, 0))])
}

// withComma widens a member of an inline table by the comma after it, or else the one before.
func withComma(text string, start, end int) (int, int) {
	if after := strings.TrimLeft(text[end:], whitespace); strings.HasPrefix(after, ",") {
		return start, len(text) - len(after) + 1
	}
	if before := strings.TrimRight(text[:start], blanks); strings.HasSuffix(before, ",") {
		return len(before) - 1, end
	}
	return start, end
}

func insertTOML(text string, path Path, e entry) string {
	p, _ := newTOMLPatcher(text).insert(path, nil, []entry{e})
	return p.applyTo(text)
}

func appendTable(text string, path Path, entries []entry) string {
	if len(entries) == 1 && entries[0].value.Value.Kind() == '{' {
		return appendTable(text, path.To(entries[0].key), entriesOf(entries[0].value))
	}
	nl := newline(text)
	if text != "" {
		text = endLine(text) + nl
	}
	lines := []string{"[" + tomlKey(path) + "]"}
	for _, e := range entries {
		lines = append(lines, tomlKey(Path{e.key})+" = "+tomlValue(e.value))
	}
	return text + strings.Join(lines, nl) + nl
}

func tomlKey(path Path) string {
	const bare = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
	parts := slices.Clone(path)
	for i, part := range parts {
		if part == "" || strings.Trim(part, bare) != "" {
			parts[i] = tomlString(part)
		}
	}
	return strings.Join(parts, ".")
}

// tomlString quotes as JSON does, which TOML reads but for the one control character that JSON leaves bare.
func tomlString(s string) string {
	return strings.ReplaceAll(string(hujson.String(s)), "\x7f", `\u007f`)
}

func tomlValue(v *hujson.Value) string {
	var parts []string
	for _, e := range entriesOf(v) {
		if e.named {
			parts = append(parts, tomlKey(Path{e.key})+" = "+tomlValue(e.value))
		} else {
			parts = append(parts, tomlValue(e.value))
		}
	}
	switch v.Value.Kind() {
	case '{':
		return "{ " + strings.Join(parts, ", ") + " }"
	case '[':
		return "[" + strings.Join(parts, ", ") + "]"
	case '"':
		return tomlString(v.Value.(hujson.Literal).String())
	}
	return string(v.Value.(hujson.Literal))
}
