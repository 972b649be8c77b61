package results

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// The room, in bytes, for each of a notice's shape and beginning.
const sampleBytes = 1000

// maxNesting is as deep as encoding/json reads.
const maxNesting = 10_000

// notice returns what the model gets in place of a text.
func (s Shelf) notice(id, text string) string {
	room := min(sampleBytes, s.Limit/4)
	return fmt.Sprintf("This result has %d bytes, so it is kept aside, whole. Read it through capability_call with the tool %s: "+
		`{"id": %q} and "grep", "jq" or "offset".`+"\n%s\nIt begins:\n%s…\nIt ends:\n…%s",
		len(text), Name, id, shape(text, room), head(text, room), tail(text, room/4))
}

// head returns at most the first n bytes of text, in whole characters.
func head(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n]
}

// tail returns at most the last n bytes of text, in whole characters.
func tail(text string, n int) string {
	start := max(0, len(text)-n)
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return text[start:]
}

// A form is how jq reads a text.
type form int

const (
	plainText form = iota // as a list of its lines
	oneValue
	manyValues // as a list of the values
)

func formOf(text string) form {
	if isJSON(text) {
		return oneValue
	}
	for line := range strings.Lines(text) {
		if !isJSON(line) && strings.TrimSpace(line) != "" {
			return streamForm(text)
		}
	}
	return manyValues
}

// streamForm tells plain text from objects that follow each other, each over several lines.
func streamForm(text string) form {
	decoder := json.NewDecoder(strings.NewReader(text))
	for {
		var value json.RawMessage
		switch err := decoder.Decode(&value); {
		case errors.Is(err, io.EOF):
			return manyValues
		case err != nil, value[0] != '{' && value[0] != '[':
			return plainText
		}
	}
}

// isJSON reports whether text is one object or array.
func isJSON(text string) bool {
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return false
	}
	// The validator recurses, and only a long text can nest enough to matter.
	if len(text) > maxNesting && wire.NestsDeeper([]byte(text), maxNesting) {
		return false
	}
	return gjson.Valid(text)
}

func shape(text string, room int) string {
	lines := plain.Count(1+strings.Count(strings.TrimSuffix(text, "\n"), "\n"), "line")
	switch formOf(text) {
	case oneValue:
		return "It is JSON: " + jsonShape(gjson.Parse(text), room)
	case manyValues:
		var first json.RawMessage
		_ = json.NewDecoder(strings.NewReader(text)).Decode(&first) // its form has been checked
		return fmt.Sprintf("It is %s of JSON, which jq reads as one list. The first: %s", lines, jsonShape(gjson.ParseBytes(first), room))
	}
	return fmt.Sprintf("It is %s of text, which jq reads as a list of lines.%s", lines, headings(text, room))
}

// jsonShape gives keys and lengths to the greatest depth that fits.
func jsonShape(value gjson.Result, room int) string {
	const maxDepth = 4
	root := outlineOf(value, maxDepth)
	for depth := maxDepth; depth > 1; depth-- {
		if text := root.describe(depth); len(text) <= room {
			return text
		}
	}
	return head(root.describe(1), room)
}

// An outline is a JSON value without its data. Of a list it has the first item.
type outline struct {
	key    string
	value  gjson.Result
	length int
	inside []outline
}

func outlineOf(value gjson.Result, depth int) outline {
	const maxKeys = 24
	o := outline{value: value}
	if value.Type != gjson.JSON {
		return o
	}
	wanted := maxKeys
	if value.IsArray() {
		wanted = 1
	}
	value.ForEach(func(key, member gjson.Result) bool {
		o.length++
		if depth > 0 && o.length <= wanted {
			inner := outlineOf(member, depth-1)
			inner.key = key.Str
			o.inside = append(o.inside, inner)
		}
		return true
	})
	return o
}

func (o outline) describe(depth int) string {
	const shortValue, longestKey = 24, 40
	switch {
	case len(o.value.Raw) <= shortValue:
		return plain.OneLine(o.value.Raw)
	case o.value.Type != gjson.JSON:
		return fmt.Sprintf("text of %d bytes", len(o.value.String()))
	case o.value.IsArray() && (depth == 0 || o.length == 0):
		return "[" + plain.Count(o.length, "item") + "]"
	case o.value.IsArray():
		return fmt.Sprintf("[%s like %s]", plain.Count(o.length, "item"), o.inside[0].describe(depth-1))
	case depth == 0:
		return "{" + plain.Count(o.length, "key") + "}"
	}
	var members []string
	for _, member := range o.inside {
		members = append(members, fmt.Sprintf("%q: %s", head(member.key, longestKey), member.describe(depth-1)))
	}
	if more := o.length - len(o.inside); more > 0 {
		members = append(members, fmt.Sprintf("and %d more", more))
	}
	return "{" + strings.Join(members, ", ") + "}"
}

// headings lists the headings of Markdown or of a browser's snapshot with their
// offsets. If they do not all fit, it takes them at even steps.
func headings(text string, room int) string {
	const longest = 60
	var found []string
	offset, size := 0, 0
	for line := range strings.Lines(text) {
		if title := titleAt(text[offset:], line); title != "" {
			entry := fmt.Sprintf("\n%d %s", offset, plain.OneLine(head(title, longest)))
			found = append(found, entry)
			size += len(entry)
		}
		offset += len(line)
	}
	if len(found) == 0 {
		return ""
	}
	var list strings.Builder
	step := 1 + size/max(1, room)
	for i := 0; i < len(found) && list.Len() < room; i += step {
		list.WriteString(found[i])
	}
	if step > 1 {
		return fmt.Sprintf(" Some of its %d headings, by offset:%s", len(found), &list)
	}
	return " Its headings, by offset:" + list.String()
}

// titleAt returns the title of the heading on the first line of text, or "" if that is none.
func titleAt(text, line string) string {
	if strings.HasPrefix(line, "#") && strings.HasPrefix(strings.TrimLeft(line, "#"), " ") {
		return line
	}
	title, isHeading := strings.CutPrefix(strings.TrimLeft(line, " "), "- heading ")
	if !isHeading {
		return ""
	}
	if name, _, _ := strings.Cut(title, " ["); strings.HasPrefix(name, `"`) {
		return name
	}
	// A heading that holds links or code has its words on the next line.
	next, _, _ := strings.Cut(text[len(line):], "\n")
	_, words, _ := strings.Cut(next, ": ")
	return cmp.Or(words, strings.TrimLeft(next, " -"))
}
