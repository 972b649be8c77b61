package config

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tailscale/hujson"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readSchema() (*jsonschema.Schema, func(text []byte) error) {
	var schema jsonschema.Schema
	must(0, json.Unmarshal([]byte(Schema), &schema))
	resolved := must(schema.Resolve(nil))
	return &schema, func(text []byte) error {
		var value any
		must(0, json.Unmarshal(text, &value))
		return resolved.Validate(value)
	}
}

func TestSchemaHasTheParsersKeysAndTypes(t *testing.T) {
	schema, validate := readSchema()
	r := scope{document: &document{text: make([]byte, 100)}, config: must(newConfig(Options{}))}
	for _, part := range []struct {
		schema   *jsonschema.Schema
		settings fields
		path     []string
	}{
		{schema, r.settings(&innerScopes{}), nil},
		{schema.Defs["server"], r.serverSettings(&serverEntry{}), []string{"mcpServers", "a"}},
		{schema.Defs["oauth"], r.oauthSettings(&OAuth{}), []string{"mcpServers", "a", "oauth"}},
		{schema.Defs["permissions"], r.permissionSettings(), []string{"hosts", "a", "permissions"}},
		{schema.Defs["agent"], r.agentSettings(), []string{"users", "a", "agent"}},
	} {
		if diff := cmp.Diff(slices.Sorted(maps.Keys(part.settings)), slices.Sorted(maps.Keys(part.schema.Properties))); diff != "" {
			t.Errorf("the keys under %q differ (-parser +schema):\n%s", part.path, diff)
		}
		for key, set := range part.settings {
			valid := 0
			for _, value := range []string{`1`, `true`, `"5m"`, `"ask"`, `"http"`, `"client_credentials"`, `["a"]`, `{}`} {
				file := json.RawMessage(value)
				for _, key := range slices.Backward(append(part.path, key)) {
					file = wire.Object{{Key: key, Value: file}}.JSON()
				}
				if validate(file) != nil {
					continue
				}
				valid++
				if err := set(must(hujson.Parse([]byte(value)))); err != nil {
					t.Errorf("the schema allows %s, but the parser says: %v", file, err)
				}
			}
			if valid == 0 {
				t.Errorf("the schema allows no value for %q under %q", key, part.path)
			}
		}
	}
	if validate([]byte(`{"projects": {"a": {"permissions": {"denny": []}}}}`)) == nil {
		t.Error("the schema allows a misspelt key")
	}
}

func TestManualsExamplesAreValid(t *testing.T) {
	schema, validate := readSchema()
	pages := must(filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md")))
	examples := 0
	for _, page := range append(pages, filepath.Join(testenv.Root(), "README.md")) {
		for _, block := range regexp.MustCompile("(?s)```jsonc?\n(.*?)```").FindAllSubmatch(must(os.ReadFile(page)), -1) {
			text, err := hujson.Standardize(block[1])
			isSetting := func(m wire.Member) bool { return schema.Properties[m.Key] != nil && m.Key != "version" }
			if err != nil || !slices.ContainsFunc(wire.ParseObject(text), isSetting) {
				continue // an example of something else
			}
			examples++
			if err := validate(text); err != nil {
				t.Errorf("%s: %v\n%s", page, err, text)
			}
		}
	}
	if examples == 0 {
		t.Error("the manual has no example")
	}
}
