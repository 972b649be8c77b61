package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// A Pasted server is one that a snippet defines, as an entry of "mcpServers".
type Pasted struct {
	Name    string // "" if the snippet gives none
	Entry   wire.Object
	Dropped []string // the keys that mean nothing here
}

// ReadSnippet finds the servers in what a README gives to paste: a whole file of
// any host, in JSON or TOML, or a part of one, with or without its code fence.
func ReadSnippet(text []byte) ([]Pasted, error) {
	settings, err := parseSnippet(withoutFence(plain.Decode(text)))
	if err != nil {
		return nil, err
	}
	found := serversIn("", settings)
	if len(found) == 0 {
		return nil, errors.New(`the snippet has no server: none of its objects has a "command" or a "url"`)
	}
	return found, nil
}

func withoutFence(text []byte) []byte {
	var kept []byte
	for line := range bytes.Lines(text) {
		if !bytes.HasPrefix(bytes.TrimSpace(line), []byte("```")) {
			kept = append(kept, line...)
		}
	}
	return bytes.Trim(kept, ", \t\r\n")
}

func parseSnippet(text []byte) (json.RawMessage, error) {
	name := "the snippet"
	switch {
	case bytes.HasPrefix(text, []byte(`"`)):
		text = slices.Concat([]byte("{"), text, []byte("\n}"))
	case bytes.HasPrefix(text, []byte("[")), bytes.HasPrefix(text, []byte("#")):
		name = "snippet.toml"
	}
	doc, err := edit.Parse(name, text)
	if err != nil {
		return nil, err
	}
	return doc.Get(), nil
}

// serversIn takes each object that has a command or an address for a server, named by its key.
func serversIn(name string, value json.RawMessage) []Pasted {
	members := wire.ParseObject(value)
	defines := func(m wire.Member) bool {
		key := ownKey(m.Key)
		return (key == "command" || key == "url") && !wire.View(m.Value).IsObject()
	}
	if slices.ContainsFunc(members, defines) {
		return []Pasted{pastedServer(name, members)}
	}
	var found []Pasted
	for _, member := range members {
		found = append(found, serversIn(member.Key, member.Value)...)
	}
	return found
}

// ownKey returns the key of a server's entry that another program's stands for, or "".
func ownKey(typed string) string {
	spellings := map[string]string{
		"serverUrl": "url", "httpUrl": "url", "transport": "type", "environment": "env", "httpHeaders": "headers",
		"enabledTools": "includeTools", "disabledTools": "excludeTools", "startupTimeoutSec": "startTimeout",
	}
	for key := range (scope{}).serverSettings(&serverEntry{}) {
		spellings[key] = key
	}
	for spelling, key := range spellings {
		if sameKey(typed, spelling) {
			return key
		}
	}
	return ""
}

func pastedServer(name string, members wire.Object) Pasted {
	p := Pasted{Name: name}
	for _, m := range members {
		value := mapTexts(m.Value, withVariables)
		switch key := ownKey(m.Key); {
		case m.Key == "name":
			p.Name = cmp.Or(name, wire.Text(value))
		case sameKey(m.Key, "bearerTokenEnvVar"):
			p.SetIn("headers", "Authorization", "Bearer ${"+wire.Text(value)+"}")
		case key == "command" && len(wire.ParseArray(value)) > 0:
			words := wire.ParseArray(value)
			p.Entry.Set("command", words[0])
			p.Entry.Set("args", wire.Encode(words[1:]))
		case key == "":
			p.Dropped = append(p.Dropped, m.Key)
		default:
			p.Entry.Set(key, value)
		}
	}
	return p
}

// SetIn sets one member of an object in the entry, such as a variable in "env".
func (p *Pasted) SetIn(object, key string, value any) {
	members := wire.ParseObject(p.Entry.Get(object))
	members.Set(key, wire.Encode(value))
	p.Entry.Set(object, members.JSON())
}

// withVariables turns the values that an editor would prompt for, ${input:api-key},
// into variables: ${API_KEY}. It reads {env:NAME} as a variable too.
func withVariables(text string) string {
	text = strings.NewReplacer("${env:", "${env:", "{env:", "${").Replace(text)
	for {
		before, after, found := strings.Cut(text, "${input:")
		id, rest, closed := strings.Cut(after, "}")
		if !found || !closed {
			return text
		}
		text = before + "${" + variableName(id) + "}" + rest
	}
}

func variableName(words string) string {
	return strings.ToUpper(strings.ReplaceAll(plain.SafeName(words), "-", "_"))
}

// mapTexts returns a JSON value with each string in it changed.
func mapTexts(value json.RawMessage, change func(string) string) json.RawMessage {
	switch view := wire.View(value); {
	case view.IsObject():
		members := wire.ParseObject(value)
		for i := range members {
			members[i].Value = mapTexts(members[i].Value, change)
		}
		return members.JSON()
	case view.IsArray():
		items := []json.RawMessage{}
		for _, item := range wire.ParseArray(value) {
			items = append(items, mapTexts(item, change))
		}
		return wire.Encode(items)
	case view.Str != "":
		return wire.Encode(change(view.Str))
	}
	return value
}
