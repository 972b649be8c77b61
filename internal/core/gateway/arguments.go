package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// ParseArguments checks arguments that a person or a model typed, and that no
// JSON parser has seen yet. None at all mean an empty object.
func ParseArguments(typed []byte) (json.RawMessage, error) {
	var raw json.RawMessage
	if len(bytes.TrimSpace(typed)) > 0 {
		if err := json.Unmarshal(typed, &raw); err != nil {
			return nil, fmt.Errorf("the arguments are not valid JSON: %w", err)
		}
	}
	return argumentObject(raw)
}

// argumentObject returns a call's arguments as a JSON object. Models often send
// one as a string, which is decoded once; nothing else is guessed at.
func argumentObject(raw json.RawMessage) (json.RawMessage, error) {
	if wire.IsNull(raw) {
		return json.RawMessage("{}"), nil
	}
	if raw[0] == '"' {
		raw = json.RawMessage(wire.Text(raw))
		if !json.Valid(raw) {
			return nil, errors.New("the arguments are a string that does not hold JSON; send a JSON object")
		}
	}
	if !wire.View(raw).IsObject() {
		return nil, errors.New("the arguments must be a JSON object")
	}
	return raw, nil
}

// namedArguments splits the arguments of a capability tool that needs a name.
func namedArguments(call Call) (name string, fields wire.Object, err error) {
	arguments, err := argumentObject(call.Arguments)
	if err != nil {
		return "", nil, err
	}
	fields = wire.ParseObject(arguments)
	name = wire.Text(fields.Get("name"))
	if name == "" {
		return "", nil, needsName(call)
	}
	return name, fields, nil
}

func needsName(call Call) error {
	return fmt.Errorf(`%s needs "name", as %s lists it`, call.Name, Catalog)
}

// textOf reads a value that should be a string. Anything else is kept as it was written.
func textOf(value json.RawMessage) string {
	if wire.IsNull(value) || value[0] == '"' {
		return wire.Text(value)
	}
	return string(value)
}

// maxAtOnce bounds the queries or names of one call.
const maxAtOnce = 20

// oneOrSeveral returns the different texts under two keys. Models give either
// key a string or a list, and some send the list as a string.
func oneOrSeveral(fields wire.Object, one, several string) ([]string, error) {
	var texts []string
	for _, value := range []json.RawMessage{fields.Get(one), fields.Get(several)} {
		if inner := []byte(wire.Text(value)); json.Valid(inner) && wire.View(inner).IsArray() {
			value = inner
		}
		items := []json.RawMessage{value}
		if wire.View(value).IsArray() {
			items = wire.ParseArray(value)
		}
		for _, item := range items {
			if text := textOf(item); strings.TrimSpace(text) != "" && !slices.Contains(texts, text) {
				texts = append(texts, text)
			}
			if len(texts) > maxAtOnce {
				return nil, fmt.Errorf("%q takes at most %d at once", several, maxAtOnce)
			}
		}
	}
	return texts, nil
}
