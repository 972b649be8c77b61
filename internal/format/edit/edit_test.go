package edit

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

const sampleJSON = `// top
{
	"theme": "dark", // why dark
	"servers": {
		// the first
		"a": {
			"command": "x", // inner é
			"args": ["1", /* two */ "2"]
		},
		"b": {"url": "https://h/?a=1&b=2"}
	},
	"list": [1, 2,],
	"empty": {},
}
`

const sampleTOML = `# top
model = "m" # why m
inline = { a = 1, b = { c = "2" } }
dotted.a.command = "x"

# the first
[servers.a]
command = "x" # inner é
args = [
  "1", # one
  "2",
]

[other]
  key = true

[servers.a.env]
K = "v"

[servers."b c"]
url = 'u'

[[skills.config]]
path = "p"`

func mustParse(t interface{ Fatal(...any) }, name, text string) *Doc {
	d, err := Parse(name, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// revertAll reverts changes as a later process would: from their stored form.
func revertAll(t interface{ Fatal(...any) }, d *Doc, changes []Change) {
	stored, _ := json.Marshal(changes)
	var loaded []Change
	if err := json.Unmarshal(stored, &loaded); err != nil {
		t.Fatal(err)
	}
	for _, c := range slices.Backward(loaded) {
		d.Revert(c)
	}
	if d.Err() != nil {
		t.Fatal(d.Err())
	}
}

func TestEditsKeepLayout(t *testing.T) {
	entry := map[string]any{"command": "a&b"}
	tests := []struct {
		name, file, before string
		edit               func(*Doc)
		after              string
	}{
		{"new file", "f.json", "", func(d *Doc) { d.Set(Path{"a", "b"}, 1) }, "{\n  \"a\": {\n    \"b\": 1\n  }\n}\n"},
		{"only a comment", "f.json", "// c", func(d *Doc) { d.Set(Path{"a"}, 1) }, "// c\n{\n  \"a\": 1\n}\n"},
		{
			"after a comment, with tabs, CRLF and a mark", "f.json", "\ufeff{\r\n\t\"a\": 1 // one\r\n}",
			func(d *Doc) { d.Set(Path{"b"}, entry) },
			"\ufeff{\r\n\t\"a\": 1, // one\r\n\t\"b\": {\r\n\t\t\"command\": \"a&b\"\r\n\t}\r\n}",
		},
		{"trailing comma", "f.json", "{\n    \"a\": 1,\n}", func(d *Doc) { d.Set(Path{"b"}, 2) }, "{\n    \"a\": 1,\n    \"b\": 2,\n}"},
		{"one line", "f.json", `{"l": ["a"]}`, func(d *Doc) { d.Add(Path{"l"}, []string{"a", "b"}) }, `{"l": ["a", "b"]}`},
		{
			"removal leaves comments", "f.json", "{\n  \"a\": 1,\n  // about b\n  \"b\": {\n    \"c\": 2 // about c\n  }\n}",
			func(d *Doc) { d.Remove(Path{"b"}) }, "{\n  \"a\": 1\n  // about b\n  // about c\n}",
		},
		{"dropped item", "f.json", `{"l": ["a", "b"]}`, func(d *Doc) { d.Drop(Path{"l"}, []byte(`"a"`)) }, `{"l": ["b"]}`},
		{"duplicate keys", "f.json", `{"a": 1, "b": 2, "a": 3}`, func(d *Doc) { d.Remove(Path{"a"}) }, `{"b": 2 }`},
		{"new table", "f.toml", "a = 1", func(d *Doc) { d.Set(Path{"s", "gw"}, entry) }, "a = 1\n\n[s.gw]\ncommand = \"a&b\"\n"},
		{"key in a table", "f.toml", "[s]\na = 1\n\n[t]\n", func(d *Doc) { d.Set(Path{"s", "b"}, false) }, "[s]\na = 1\nb = false\n\n[t]\n"},
		{"dotted key", "f.toml", "s.a = 1\n[t]\n", func(d *Doc) { d.Set(Path{"s", "b"}, 2) }, "s.a = 1\ns.b = 2\n[t]\n"},
		{"inline table", "f.toml", "s = { a = 1 }\n", func(d *Doc) { d.Set(Path{"s", "b"}, 2) }, "s = { b = 2, a = 1 }\n"},
		{"value in place", "f.toml", "a = true # c\n", func(d *Doc) { d.Set(Path{"a"}, false) }, "a = false # c\n"},
		{
			"scattered table", "f.toml", "[s.a]\nk = 1 # c\n\n[t]\nx = 1\n\n[s.a.env]\nK = 'v'\n\n[u]\n",
			func(d *Doc) { d.Remove(Path{"s", "a"}) }, "# c\n\n[t]\nx = 1\n\n[u]\n",
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			d := mustParse(t, tt.file, tt.before)
			tt.edit(d)
			if diff := cmp.Diff(tt.after, string(d.Bytes())); diff != "" || d.Err() != nil {
				t.Fatalf("error %v, edit (-want +got):\n%s", d.Err(), diff)
			}
			again := mustParse(t, tt.file, tt.after)
			if tt.edit(again); len(again.Changes()) > 0 {
				t.Errorf("a second edit changed the text to %q", again.Bytes())
			}
			revertAll(t, again, d.Changes())
			if got := string(again.Bytes()); got != tt.before {
				t.Errorf("reverted to %q, want %q", got, tt.before)
			}
		})
	}
}

func TestRevertKeepsLaterEdits(t *testing.T) {
	for file, tt := range map[string]struct{ text, old, new string }{
		"f.json": {sampleJSON, `"dark"`, `"a much lighter one"`},
		"f.toml": {sampleTOML, `"m"`, `"another model"`},
	} {
		d := mustParse(t, file, tt.text)
		d.Set(Path{"servers", "gw"}, map[string]string{"command": "gw"})
		d.Remove(Path{"servers", "a"})
		d.Set(Path{"skills", "index"}, false)

		later := mustParse(t, file, strings.Replace(string(d.Bytes()), tt.old, tt.new, 1))
		revertAll(t, later, d.Changes())
		if diff := cmp.Diff(strings.Replace(tt.text, tt.old, tt.new, 1), string(later.Bytes())); diff != "" {
			t.Errorf("%s (-want +got):\n%s", file, diff)
		}
	}
}

func TestRevertAfterReformatting(t *testing.T) {
	d := mustParse(t, "f.json", sampleJSON)
	d.Remove(Path{"servers", "a"})
	d.Add(Path{"rules", "allow"}, []string{"ours"})
	d.Add(Path{"hooks", "stop"}, []string{"one", "two", "three"})
	d.Set(Path{"theme"}, "ours")

	later := mustParse(t, "f.json", string(d.Get()))
	later.Add(Path{"rules", "allow"}, []string{"theirs"})
	later.Set(Path{"theme"}, "theirs")
	if later.Revert(d.Changes()[3]) {
		t.Error("Revert claims to have restored a value that was changed since")
	}
	revertAll(t, later, d.Changes())

	want := mustParse(t, "f.json", sampleJSON)
	want.Add(Path{"rules", "allow"}, []string{"theirs"})
	want.Set(Path{"theme"}, "theirs")
	if !wire.Equal(later.Get(), want.Get()) {
		t.Errorf("got %s, want %s", later.Get(), want.Get())
	}
}

func TestErrorsLocateWithoutQuoting(t *testing.T) {
	for file, text := range map[string]string{
		"f.json": "{\n\"token\": hunter2\n}",
		"f.toml": "a = 1\ntoken = hunter2\n",
		"g.toml": "token = 'hunter2'\ntoken = 'hunter2'\n",
	} {
		_, err := Parse(file, []byte(text))
		if err == nil || !strings.HasPrefix(err.Error(), file+": line 2") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", file, err)
		}
	}
}

func TestWrongTypeIsRefused(t *testing.T) {
	d := mustParse(t, "f.json", `{"a": "text"}`)
	if d.Set(Path{"a", "b"}, 1); d.Err() == nil || string(d.Bytes()) != `{"a": "text"}` {
		t.Errorf("error %v, text %s", d.Err(), d.Bytes())
	}
}

func TestAnyEditsRevertExactly(t *testing.T) {
	paths := []Path{
		{"servers"}, {"servers", "a"}, {"servers", "a", "env"}, {"servers", "b"}, {"servers", "b c"}, {"servers", "gw"},
		{"inline", "a"}, {"inline", "b"}, {"inline", "z"}, {"dotted", "a"}, {"dotted", "z"},
		{"empty", "é"}, {"skills", "index"}, {"other", "key"}, {"new", "deep", "er"}, {"model"}, {"list"},
	}
	values := []any{map[string]any{"k": "è\"\n"}, map[string]any{"k": []int{1}, "t": map[string]bool{"x": true}}}
	testenv.Property(t, func(t *rapid.T) {
		file, text := "f.json", sampleJSON
		if rapid.Bool().Draw(t, "toml") {
			file, text = "f.toml", sampleTOML
		}
		if rapid.Bool().Draw(t, "crlf") {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		d := mustParse(t, file, text)
		for range rapid.IntRange(1, 6).Draw(t, "edits") {
			path := rapid.SampledFrom(paths).Draw(t, "path")
			var want json.RawMessage
			if rapid.Bool().Draw(t, "remove") {
				d.Remove(path)
			} else {
				want, _ = json.Marshal(rapid.SampledFrom(values).Draw(t, "value"))
				d.Set(path, want)
			}
			if got := d.Get(path...); d.Err() != nil || !wire.Equal(got, want) {
				t.Fatalf("error %v, value %s, want %s in\n%s", d.Err(), got, want, d.Bytes())
			}
		}
		for _, comment := range []string{"top", "why ", "the first", "inner é"} {
			if !strings.Contains(string(d.Bytes()), comment) {
				t.Fatalf("lost the comment %q:\n%s", comment, d.Bytes())
			}
		}
		if got := string(Rewind(d.Bytes(), d.Changes())); got != text {
			t.Fatalf("rewound to\n%s", got)
		}
		later := mustParse(t, file, string(d.Bytes()))
		revertAll(t, later, d.Changes())
		if diff := cmp.Diff(text, string(later.Bytes())); diff != "" {
			t.Fatalf("(-want +got):\n%s", diff)
		}
	})
}

func FuzzEditAndRevert(f *testing.F) {
	f.Add(sampleJSON, false)
	f.Add(sampleTOML, true)
	f.Fuzz(func(t *testing.T, text string, isTOML bool) {
		file := map[bool]string{false: "f.json", true: "f.toml"}[isTOML]
		d, err := Parse(file, []byte(text))
		if err != nil {
			return
		}
		d.Set(Path{"servers", "gw"}, map[string]string{"command": "gw"})
		d.Remove(Path{"servers", "a"})
		if d.Err() != nil {
			return
		}
		later := mustParse(t, file, string(d.Bytes()))
		revertAll(t, later, d.Changes())
		if got := string(later.Bytes()); got != text {
			t.Errorf("reverted to %q", got)
		}
	})
}
