package route

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// A field is a set of the parts of a document that ranking tells apart.
type field uint8

const (
	inName field = 1 << iota
	inDescription
	inIntent
	inExclusion // a clause that says what the document is not for

	inDetails field = 0 // body, parameters, server
)

// A passage is a piece of a document, and how its words count (BM25F).
type passage struct {
	text   string
	in     field
	weight float64
	usual  float64 // the length, in words, at which a word has just that weight
}

// Only the start of a long text is read. That is where authors say what a thing is for.
var (
	maxSummary = 2048
	maxDetails = int(T("maxDetails", 4096))
)

// passages cuts a document up. The usual lengths are fixed, not the catalog's
// averages, so that a document scores the same in any company.
func passages(d *Doc) []passage {
	description, excluded := splitExclusions(head(d.Description, maxSummary))
	intent, alsoExcluded := splitExclusions(head(d.WhenToUse, maxSummary))
	return []passage{
		{head(ownName(d), maxSummary), inName, T("wName", 2), T("uName", 3)},
		{description, inDescription, 1, T("uDesc", 20)},
		{intent, inIntent, 1, T("uDesc", 20)},
		{head(strings.Join(d.Triggers, ", "), maxSummary), inDescription, 1, 10},
		{excluded + alsoExcluded, inExclusion, T("wExcl", 0.2), 20},
		{d.Server, inDescription, T("wServer", 1), 2},
		{head(d.ServerDescription, maxSummary/8), inDetails, 0.2, 20},
		{head(d.Body, maxDetails), inDetails, T("wBody", 0.4), T("uBody", 400)},
		{head(schemaText(d.Schema), maxDetails), inDetails, T("wParam", 0.3), T("uParam", 50)},
	}
}

// ownName is a document's name without its server's.
func ownName(d *Doc) string {
	if d.Kind == Tool && len(d.Aliases) > 0 {
		return d.Aliases[0]
	}
	return d.Name
}

var exclusionCues = []string{
	"do not use", "don't use", "never use", "not for ", "not intended for", "not to be used",
	"do not trigger", "don't trigger", "do not invoke", "not use this", "not suitable for",
	"不要用于", "不适用", "不用于", "jangan gunakan", "bukan untuk",
}

// splitExclusions takes out each "do not use for" clause, to the end of its sentence.
func splitExclusions(text string) (rest, excluded string) {
	for _, cue := range exclusionCues {
		for {
			start := strings.Index(asciiLower(text), cue)
			if start < 0 {
				break
			}
			end := start + sentenceEnd(text[start:])
			excluded += text[start+len(cue):max(end, start+len(cue))] + ". "
			text = text[:start] + text[end:]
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

// schema is the part of a JSON Schema that is written for readers.
type schema struct {
	Description string            `json:"description"`
	Enum        []string          `json:"enum"`
	Properties  map[string]schema `json:"properties"`
	Items       *schema           `json:"items"`
	AnyOf       []schema          `json:"anyOf"`
}

// schemaText returns the names, descriptions and choices of a tool's parameters.
func schemaText(raw json.RawMessage) string {
	if len(raw) == 0 {
		return ""
	}
	var s schema
	_ = json.Unmarshal(raw, &s) // a part of another type is skipped, and the rest still read
	return strings.Join(s.appendText(nil), " ")
}

func (s schema) appendText(text []string) []string {
	text = append(append(text, s.Description), s.Enum...)
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		text = s.Properties[name].appendText(append(text, name))
	}
	for _, choice := range s.AnyOf {
		text = choice.appendText(text)
	}
	if s.Items != nil {
		text = s.Items.appendText(text)
	}
	return text
}
