package plugin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// A definition is a manifest, or the same fields in a marketplace's entry.
type definition struct {
	Schema      string `json:"$schema"`
	Name        string
	Version     text
	Description text
	Skills      list
	MCPServers  json.RawMessage // files, servers, or a list of both
	UserConfig  map[string]option

	Hooks, Agents, Commands, Workflows, LSPServers, OutputStyles, Dependencies, Extensions json.RawMessage
}

// An option is a value that the plugin asks of its user.
type option struct {
	Default  text
	Required bool
}

// text is a string that may be typed as a number or a boolean.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		*t = text(wire.Text(data))
	case '{', '[', 'n':
	default:
		*t = text(data)
	}
	return nil
}

// A list is one string or several.
type list []string

func (l *list) UnmarshalJSON(data []byte) error {
	for _, item := range items(data) {
		if name := wire.Text(item); name != "" {
			*l = append(*l, name)
		}
	}
	return nil
}

// items returns the items of a JSON list, or else the value alone.
func items(value json.RawMessage) []json.RawMessage {
	var all []json.RawMessage
	if len(value) == 0 || json.Unmarshal(value, &all) == nil {
		return all
	}
	return []json.RawMessage{value}
}

// isSet reports whether one of the values is there and not empty.
func isSet(values ...json.RawMessage) bool {
	return slices.ContainsFunc(values, func(value json.RawMessage) bool {
		return len(bytes.Trim(value, "{}[]\" \t\n")) > 0 && string(value) != "null"
	})
}

const portableSchemas = "https://agent-plugins.org/schemas/"

// checkSchema refuses a later version of Agent Plugins, whose fields may mean something else.
func checkSchema(path, schema string) error {
	rest, portable := strings.CutPrefix(schema, portableSchemas)
	if version, _, _ := strings.Cut(rest, "/"); portable && !strings.HasPrefix(version, "1.") {
		return fmt.Errorf("%s is for Agent Plugins %s, which needs a newer skillgate", path, version)
	}
	return nil
}
