package route

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// A field is a set of the parts of a document that ranking tells apart.
type field uint8

const (
	inName field = 1 << iota
	inDescription
	inIntent
	inExclusion // a clause that says what the document is not for
	inServer    // its server's name

	inSummary       = inName | inDescription | inIntent | inServer
	inDetails field = 0 // body, parameters, its server's description
)

// A passage is a piece of a document, and how its words count (BM25F).
type passage struct {
	text   string
	in     field
	weight float64
	usual  float64 // the length, in words, at which a word has just that weight
}

// Only the start of a long text is read. That is where authors say what a thing is for.
const (
	maxSummary = 2048
	maxDetails = 16 << 10
)

// passages cuts a document up. The usual lengths are fixed, not the catalog's
// averages, so that a document scores the same in any company.
func passages(d *Doc) []passage {
	description, excluded := splitExclusions(head(d.Description, maxSummary))
	intent, alsoExcluded := splitExclusions(head(d.WhenToUse, maxSummary))
	return []passage{
		{head(ownName(d), maxSummary), inName, 1.3, 4.5},
		{description, inDescription, 1, 15},
		{intent, inIntent, 1, 15},
		{head(strings.Join(d.Triggers, ", "), maxSummary), inDescription, 1, 10},
		{excluded + alsoExcluded, inExclusion, 0.2, 20},
		{origin(d), inServer, 1, 2},
		{head(d.ServerDescription, maxSummary/8), inDetails, 0.2, 20},
		{head(d.Body, maxDetails), inDetails, 0.2, 150},
		{head(schemaText(d.Schema), maxDetails), inDetails, 0.7, 50},
	}
}

// ownName is a document's name without its server's or its plugin's.
func ownName(d *Doc) string {
	if d.Kind == Skill {
		return d.Name[strings.LastIndexByte(d.Name, ':')+1:]
	}
	if len(d.Aliases) > 0 {
		return d.Aliases[0]
	}
	return d.Name
}

// origin is the name of a document's server or plugin, or "".
func origin(d *Doc) string {
	if d.Kind == Skill && d.Server == "" {
		return head(strings.TrimSuffix(d.Name, ownName(d)), maxName)
	}
	return d.Server
}

var exclusionCues = []string{
	"do not use", "don't use", "never use", "not for ", "not intended for", "not to be used",
	"do not trigger", "don't trigger", "do not invoke", "not use this", "not suitable for",
	"不要用于", "不适用", "不用于", "jangan gunakan", "bukan untuk",
}

// splitExclusions takes out each "do not use for" clause, to the end of its sentence.
func splitExclusions(text string) (rest, excluded string) {
	lowered := asciiLower(text)
	for _, cue := range exclusionCues {
		for {
			start := strings.Index(lowered, cue)
			if start < 0 {
				break
			}
			end := start + sentenceEnd(text[start:])
			excluded += text[start+len(cue):max(end, start+len(cue))] + ". "
			text = text[:start] + text[end:]
			lowered = lowered[:start] + lowered[end:]
		}
	}
	return text, excluded
}

// asciiLower keeps every byte in its place, which strings.ToLower does not.
func asciiLower(text string) string {
	b := []byte(text)
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] += 'a' - 'A'
		}
	}
	return string(b)
}

func sentenceEnd(text string) int {
	for _, mark := range []string{". ", ".\n", "。", "\n\n"} {
		text, _, _ = strings.Cut(text, mark)
	}
	return len(text)
}

// schemaText returns the names, descriptions and choices of a tool's parameters.
func schemaText(schema json.RawMessage) string {
	var text strings.Builder
	writeSchema(&text, gjson.ParseBytes(schema))
	return text.String()
}

func writeSchema(text *strings.Builder, schema gjson.Result) {
	if !schema.IsObject() {
		return
	}
	for keyword, value := range schema.ForEach {
		switch keyword.Str {
		case "description":
			text.WriteString(value.Str + " ")
		case "items":
			writeSchema(text, value)
		case "properties", "enum", "anyOf":
			for name, inner := range value.ForEach {
				text.WriteString(name.Str + inner.Str + " ")
				writeSchema(text, inner)
			}
		}
	}
}
