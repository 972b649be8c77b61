package gateway

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/format/wire"
)

const (
	longestType = 48
	maxNesting  = 4
)

func schemaOf(e catalog.Entry) json.RawMessage {
	return wire.ParseObject(e.Definition).Get("inputSchema")
}

// A parameter is one property of a schema.
type parameter struct {
	name     string // with "?" if it is optional
	required bool
	schema   gjson.Result
}

// signature returns a tool's arguments within a budget: "(path, depth?: int)".
// A string needs no type. What does not fit goes in this order: the types of the
// optional arguments, those arguments, and the rest. "…" marks that some are missing.
func signature(schema json.RawMessage, budget int) string {
	root := wire.View(schema)
	parameters := parametersOf(root)
	var typed, brief []string
	for _, p := range parameters {
		full := p.name
		if kind := typeOf(root, p.schema, 0); kind != "string" {
			full += ": " + kind
		}
		typed = append(typed, full)
		if p.required {
			brief = append(brief, full)
		} else {
			brief = append(brief, p.name)
		}
	}
	if len(parameters) == 0 && (root.Get("anyOf").Exists() || root.Get("oneOf").Exists() || root.Get("allOf").Exists() || root.Get("$ref").Exists()) {
		return "(…)"
	}
	if whole := "(" + strings.Join(typed, ", ") + ")"; wireSize(whole) <= budget {
		return whole
	}
	return "(" + fitList(brief, budget-len("()")) + ")"
}

// parametersOf returns an object's properties, the required ones first.
func parametersOf(object gjson.Result) []parameter {
	required := map[string]bool{}
	for _, name := range object.Get("required").Array() {
		required[name.Str] = true
	}
	var first, rest []parameter
	object.Get("properties").ForEach(func(key, schema gjson.Result) bool {
		if name := clip(key.Str, longestName); required[key.Str] {
			first = append(first, parameter{name, true, schema})
		} else {
			rest = append(rest, parameter{name + "?", false, schema})
		}
		return true
	})
	return append(first, rest...)
}

// typeOf words a schema as briefly as lets a model fill it in.
func typeOf(root, schema gjson.Result, depth int) string {
	if depth > maxNesting {
		return "any"
	}
	if path, local := strings.CutPrefix(schema.Get("$ref").Str, "#/"); local {
		return typeOf(root, root.Get(strings.ReplaceAll(gjson.Escape(path), `\/`, ".")), depth+1)
	}
	if choices := choicesOf(root, schema, depth); choices != "" {
		return choices
	}

	var kind string
	for _, named := range schema.Get("type").Array() {
		if named.Str != "null" {
			kind = cmp.Or(kind, named.Str)
		}
	}
	switch kind {
	case "integer":
		return "int"
	case "boolean":
		return "bool"
	case "number", "string":
		return kind
	case "array":
		item := typeOf(root, schema.Get("items"), depth+1)
		if strings.Contains(item, "|") {
			item = "(" + item + ")"
		}
		return item + "[]"
	case "object":
		var names []string
		for _, p := range parametersOf(schema) {
			names = append(names, p.name)
		}
		return "{" + cmp.Or(fitList(names, longestType), "…") + "}"
	}
	return "any"
}

// choicesOf words an enumeration or a union, or returns "".
func choicesOf(root, schema gjson.Result, depth int) string {
	const maxAlternatives = 4
	var choices []string
	for _, value := range slices.Concat(schema.Get("enum").Array(), schema.Get("const").Array()) {
		choices = append(choices, clip(value.String(), longestType))
	}
	alternatives := slices.Concat(schema.Get("anyOf").Array(), schema.Get("oneOf").Array(), schema.Get("allOf").Array())
	for _, alternative := range alternatives[:min(len(alternatives), maxAlternatives)] {
		if alternative.Get("type").Str == "null" {
			continue
		}
		if kind := typeOf(root, alternative, depth+1); !slices.Contains(choices, kind) {
			choices = append(choices, kind)
		}
	}
	return fitJoined(choices, "|", longestType)
}
