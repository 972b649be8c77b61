package upstream

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// maxSchemaDepth bounds how deeply a tool's definition nests objects and arrays.
const maxSchemaDepth = 128

// vetTool returns a tool as it may be shown to a host, many of which refuse
// every tool when one is malformed. A sound tool keeps its bytes. For one that
// is nil or has lost a part, problem says why.
func vetTool(raw json.RawMessage) (tool json.RawMessage, problem string) {
	if wire.NestsDeeper(raw, maxSchemaDepth) {
		return nil, fmt.Sprintf("is left out: its schema is nested deeper than the limit of %d levels", maxSchemaDepth)
	}
	fields := wire.ParseObject(raw)
	changed := dropNulls(&fields, "title", "description", "annotations", "outputSchema", "icons", "execution", "_meta")
	if err := checkFields(fields); err != nil {
		return nil, "is left out: " + err.Error()
	}

	input, completed := completeSchema(fields.Get("inputSchema"))
	if err := checkRoot(input, nil); err != nil {
		return nil, "is left out: inputSchema" + err.Error()
	}
	fields.Set("inputSchema", input)

	// Hosts compile an output schema as they list, so its references must hold too.
	if output := fields.Get("outputSchema"); output != nil {
		if err := checkRoot(output, output); err != nil {
			fields.Delete("outputSchema")
			changed = true
			problem = "is offered without its outputSchema: outputSchema" + err.Error()
		}
	}
	if changed || completed {
		return fields.JSON(), problem
	}
	return raw, ""
}

// dropNulls removes optional members that a server wrote as null.
func dropNulls(fields *wire.Object, keys ...string) (changed bool) {
	before := len(*fields)
	*fields = slices.DeleteFunc(*fields, func(m wire.Member) bool { return wire.IsNull(m.Value) && slices.Contains(keys, m.Key) })
	return len(*fields) < before
}

func checkFields(fields wire.Object) error {
	for _, field := range fields {
		switch value := wire.View(field.Value); field.Key {
		case "title", "description":
			if value.Type != gjson.String {
				return fmt.Errorf("%s is not a string", field.Key)
			}
		case "annotations", "execution", "_meta":
			if !value.IsObject() {
				return fmt.Errorf("%s is not an object", field.Key)
			}
		}
	}
	return nil
}

// completeSchema spells out that a missing or untyped input schema takes an object.
func completeSchema(raw json.RawMessage) (schema json.RawMessage, changed bool) {
	fields := wire.ParseObject(raw)
	if fields == nil && !wire.IsNull(raw) && string(raw) != "true" {
		return raw, false
	}
	changed = dropNulls(&fields, "type", "properties", "required")
	if fields.Get("type") == nil {
		changed = true
		fields.Set("type", wire.Quote("object"))
	}
	if changed {
		return fields.JSON(), true
	}
	return raw, false
}

// checkRoot checks a tool's schema. Its errors open with the path to the fault.
// References are checked against document, if that is given.
func checkRoot(schema, document json.RawMessage) error {
	if kind := wire.ParseObject(schema).Get("type"); wire.Text(kind) != "object" {
		return errors.New(` does not have the type "object"`)
	}
	return checkSchema(wire.View(schema), document)
}

func checkSchema(schema gjson.Result, document json.RawMessage) error {
	if schema.IsBool() {
		return nil
	}
	if !schema.IsObject() {
		return errors.New(" is not a schema")
	}
	for keyword, value := range schema.All() {
		if err := checkKeyword(keyword.Str, value, document); err != nil {
			return fmt.Errorf(".%s%w", keyword.Str, err)
		}
	}
	return nil
}

func checkKeyword(keyword string, value gjson.Result, document json.RawMessage) error {
	switch keyword {
	case "type":
		types := []string{"object", "array", "string", "number", "integer", "boolean", "null"}
		if value.Type == gjson.Null || slices.ContainsFunc(value.Array(), func(t gjson.Result) bool { return !slices.Contains(types, t.Str) }) {
			return fmt.Errorf(" is %.40s, which is not a JSON Schema type", value.Raw)
		}
	case "required":
		if !value.IsArray() || slices.ContainsFunc(value.Array(), func(name gjson.Result) bool { return name.Type != gjson.String }) {
			return errors.New(" is not a list of names")
		}
	case "enum":
		if !value.IsArray() {
			return errors.New(" is not a list")
		}
	case "$ref":
		if document != nil && !resolves(value.Str, document) {
			return fmt.Errorf(" is %.80s, which leads nowhere", value.Raw)
		}
	case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
		if !value.IsObject() {
			return errors.New(" is not an object")
		}
		return checkEach(value, document)
	case "allOf", "anyOf", "oneOf", "prefixItems":
		if !value.IsArray() {
			return errors.New(" is not a list")
		}
		return checkEach(value, document)
	case "items", "additionalProperties", "contains", "propertyNames", "not", "if", "then", "else":
		if keyword == "items" && value.IsArray() {
			return checkEach(value, document)
		}
		return checkSchema(value, document)
	}
	return nil
}

func checkEach(schemas gjson.Result, document json.RawMessage) error {
	for key, schema := range schemas.All() {
		if err := checkSchema(schema, document); err != nil {
			return fmt.Errorf(".%.80s%w", key.String(), err)
		}
	}
	return nil
}

// resolves reports whether a reference is anything but a pointer to nothing.
func resolves(ref string, document json.RawMessage) bool {
	pointer, local := strings.CutPrefix(ref, "#/")
	if !local {
		return true
	}
	pointer, _ = url.PathUnescape(pointer)
	at := wire.View(document)
	for step := range strings.SplitSeq(pointer, "/") {
		at = at.Get(gjson.Escape(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")))
	}
	return at.Exists()
}
