package upstream

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestEverythingIsListed(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		def, _ := d.fake(t, "-instructions", "Be brief.", "-page", "5")
		l := mustList(t, open(t, def, Options{}))
		got := []any{l.Title, l.Instructions, len(l.Tools), names(l.Prompts), names(l.Resources), names(l.Templates), len(l.Problems)}
		want := []any{"fakeserver", "Be brief.", 12, []string{"greet"}, []string{"note"}, []string{"item"}, 0}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})
}

func TestVetTool(t *testing.T) {
	const same, object = "same", `{"name":"t","inputSchema":{"type":"object"}}`
	nested := func(depth int) string { return strings.Repeat(`{"not":`, depth) + "true" + strings.Repeat("}", depth) }
	for _, c := range []struct{ members, want, problem string }{
		{`,"inputSchema": {"properties":{"a":true,"type":{"type":["string","null"]},"self":{"$ref":"#"}},"type":"object"}`, same, ""},
		{`,"inputSchema":{"type":"object","default":{"type":"int"},"items":[{}],"description":"{{\"["}`, same, ""},
		{`,"inputSchema":{"type":"object","not":` + nested(maxSchemaDepth-2) + `}`, same, ""},
		{`,"inputSchema":{"type":"object"},"outputSchema":{"type":"object","$ref":"#/$defs/a~1b.c","$defs":{"a/b.c":{}}}`, same, ""},
		{``, object, ""},
		{`,"inputSchema":{}`, object, ""},
		{`,"description":null,"inputSchema":{"type":"object","required":null}`, object, ""},
		{`,"inputSchema":{},"outputSchema":{"type":"array"}`, object, "without its outputSchema"},
		{`,"inputSchema":{},"outputSchema":{"type":"object","$ref":"#/gone"}`, object, "leads nowhere"},
		{`,"inputSchema":"object"`, "", `the type "object"`},
		{`,"inputSchema":{"type":"string"}`, "", `the type "object"`},
		{`,"inputSchema":{"properties":{"n":{"anyOf":[{"type":"int"}]}}}`, "", `inputSchema.properties.n.anyOf.0.type is "int"`},
		{`,"inputSchema":{"properties":{"n":"string"}}`, "", "properties.n is not a schema"},
		{`,"inputSchema":{"required":"n"}`, "", "required is not a list"},
		{`,"description":7`, "", "description is not a string"},
		{`,"inputSchema":{"type":"object","not":` + nested(maxSchemaDepth-1) + `}`, "", "limit of 128 levels"},
	} {
		raw := `{"name":"t"` + c.members + "}"
		if c.want == same {
			c.want = raw
		}
		got, problem := vetTool(json.RawMessage(raw))
		if string(got) != c.want || !strings.Contains(problem, c.problem) || (problem == "") != (c.problem == "") {
			t.Errorf("%.200s: got %.200s, %q", raw, got, problem)
		}
	}
}

func FuzzVetTool(f *testing.F) {
	f.Add([]byte(`{"name":"t","title":null,"inputSchema":{"properties":{"a":{"$ref":"#/x"}}},"outputSchema":{"type":"object","$ref":"#/%"}}`))
	f.Fuzz(func(t *testing.T, raw []byte) {
		if !json.Valid(raw) {
			return
		}
		tool, _ := vetTool(raw)
		if tool == nil {
			return
		}
		if again, problem := vetTool(tool); !json.Valid(tool) || string(again) != string(tool) || problem != "" {
			t.Fatalf("%s became %s and then %s: %s", raw, tool, again, problem)
		}
	})
}

func TestSkillFilesAreChecked(t *testing.T) {
	const manual, picture = "---\nname: pdf\ndescription: Fill in forms\n---\nRead the guide.\n", "\xff\xd8\x00"
	dir := t.TempDir()
	testenv.WriteFile(t, filepath.Join(dir, "pdf/SKILL.md"), manual)
	testenv.WriteFile(t, filepath.Join(dir, "pdf/assets/a.jpg"), picture)
	serve := func(flags ...string) (*Server, json.RawMessage) {
		def, _ := dialect{config.Stdio, wire.Stateless}.fake(t, append(flags, "-skills", dir)...)
		s := open(t, def, Options{})
		return s, mustList(t, s).Skills[0]
	}

	s, entry := serve()
	testenv.WriteFile(t, filepath.Join(dir, "pdf/unlisted.md"), "late")
	testenv.WriteFile(t, filepath.Join(dir, "pdf/SKILL.md"), manual+"Edited since it was listed.")
	dynamic := wire.ParseObject(entry)
	dynamic.Set("resources", wire.Quote("dynamic"))
	for _, c := range []struct {
		entry      json.RawMessage
		file, want string
	}{
		{entry, "", manual + "Edited since it was listed."},
		{entry, "./assets/a.jpg", picture},
		{entry, "unlisted.md", ""},
		{dynamic.JSON(), "unlisted.md", "late"},
		{dynamic.JSON(), "../pdf/SKILL.md", ""},
	} {
		got, err := s.ReadSkillFile(t.Context(), c.entry, c.file)
		if string(got) != c.want || c.want == "" && !strings.Contains(err.Error(), "lists no file") {
			t.Errorf("%q: got %q, %v", c.file, got, err)
		}
	}

	for fault, want := range map[string]string{"bad-digest": "the digest of", "bad-frontmatter": "the frontmatter of"} {
		s, entry := serve("-fault", fault)
		_, err := s.ReadSkillFile(t.Context(), entry, "")
		wantError(t, err, want, "skill://pdf/SKILL.md")
	}
}

func TestRealServersSeeTheHostsCapabilities(t *testing.T) {
	testenv.Slow(t)
	node := testenv.Installed(t, "node")
	everything := config.Server{Command: node, Args: []string{testenv.NPM(t, "@modelcontextprotocol/server-everything/dist/index.js")}}
	for want, host := range map[bool]Caller{false: {}, true: new(person).caller()} {
		l := mustList(t, open(t, everything, Options{Host: func() Caller { return host }}))
		if slices.Contains(names(l.Tools), "trigger-sampling-request") != want || l.Problems != nil {
			t.Errorf("for %s it lists %q, with problems %q", host.Capabilities, names(l.Tools), l.Problems)
		}
	}

	root := t.TempDir()
	host := Caller{Capabilities: json.RawMessage(`{"roots":{}}`), Ask: func(context.Context, string, json.RawMessage) (json.RawMessage, error) {
		return json.Marshal(map[string]any{"roots": []any{map[string]string{"uri": "file://" + filepath.ToSlash(root)}}})
	}}
	files := config.Server{Command: node, Args: []string{testenv.NPM(t, "@modelcontextprotocol/server-filesystem/dist/index.js"), t.TempDir()}}
	s := open(t, files, Options{Host: func() Caller { return host }})
	testenv.Eventually(t, "the host's root is allowed", func() bool {
		return strings.Contains(mustCall(t, s, "list_allowed_directories", "{}", Caller{}), root)
	})
}
