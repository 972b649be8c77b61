package edit

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestEditsTogetherAreAsOneByOne(t *testing.T) {
	paths := []Path{
		{"servers"}, {"servers", "a"}, {"servers", "a", "command"}, {"servers", "a", "on"}, {"servers", "b"}, {"servers", "b", "on"},
		{"servers", "c"}, {"servers", "d"}, {"inline", "a"}, {"inline", "y"}, {"inline", "z"}, {"inline", "b", "on"},
		{"dotted", "a", "on"}, {"dotted", "b"}, {"empty", "é"}, {"empty", "è"}, {"new", "deep", "er"}, {"new", "other"}, {"top"},
	}
	values := []any{map[string]any{"k": "v"}, map[string]any{"k": []int{1}, "t": map[string]bool{"x": true}}, false, "x"}
	padding := strings.Repeat("é", patchReach)
	samples := [][2]string{
		{"f.json", ""}, {"f.json", sampleJSON}, {"f.json", "// " + padding + "\n" + sampleJSON + "// " + padding},
		{"f.json", `{"servers": {"a": {"command": "x"}, "b": {}, "c": 1, "d": 2}, "list": [1, 2, 3], "empty": {}}`},
		{"f.json", "{\n  \"servers\": {\n    \"a\": {}, \"b\": {},\n    \"c\": 1,\n    \"c\": 2,\n    \"d\": 3 // last\n  }\n}\n"},
		{"f.toml", ""}, {"f.toml", sampleTOML}, {"f.toml", "# " + padding + "\n" + sampleTOML + " # " + padding},
		{"f.toml", "empty = {}\n[servers]\na = { command = 'x' }\nb.command = 'y'"},
	}
	testenv.Property(t, func(t *rapid.T) {
		sample := rapid.SampledFrom(samples).Draw(t, "sample")
		file := sample[0]
		text := strings.ReplaceAll(sample[1], "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline"))
		var edits []func(*Doc)
		for range rapid.IntRange(1, 8).Draw(t, "edits") {
			path := rapid.SampledFrom(paths).Draw(t, "path")
			value := rapid.SampledFrom(values).Draw(t, "value")
			items := rapid.SliceOfNDistinct(rapid.IntRange(1, 4), 0, 2, rapid.ID).Draw(t, "items")
			switch op := rapid.IntRange(0, 5).Draw(t, "op"); {
			case op == 0:
				edits = append(edits, func(d *Doc) { d.Remove(path) })
			case op == 1:
				edits = append(edits, func(d *Doc) { d.Add(path, values[len(items)%2]) })
			case op == 2 && file == "f.json":
				edits = append(edits, func(d *Doc) { d.Add(Path{"list"}, items) })
			case op == 3 && file == "f.json":
				edits = append(edits, func(d *Doc) { d.DropAll(Path{"list"}, items) })
			default:
				edits = append(edits, func(d *Doc) { d.Set(path, value) })
			}
		}
		editAll := func(d *Doc) {
			for _, edit := range edits {
				edit(d)
			}
		}

		single, together := mustParse(t, file, text), mustParse(t, file, text)
		editAll(single)
		together.Together(func() { editAll(together) })
		if (single.Err() == nil) != (together.Err() == nil) {
			t.Fatalf("errors: %v one by one, %v together", single.Err(), together.Err())
		} else if single.Err() != nil {
			return
		}
		if diff := cmp.Diff(string(single.Bytes()), string(together.Bytes())); diff != "" {
			t.Fatalf("text (-single +together):\n%s", diff)
		}
		if diff := cmp.Diff(meanings(single.Changes()), meanings(together.Changes())); diff != "" {
			t.Fatalf("changes (-single +together):\n%s", diff)
		}
		// In TOML a table without a header goes with its last key, which a draft does not know.
		redone := mustParse(t, file, text)
		if overtaken := redone.Redo(together.Changes()); overtaken == nil && !sameSettings(&redone.tree, &single.tree) || overtaken != nil && file == "f.json" {
			t.Fatalf("redone, with %q overtaken:\n%s", overtaken, redone.Bytes())
		}
		if got := string(Rewind(together.Bytes(), together.Changes())); got != text {
			t.Fatalf("rewound to\n%s", got)
		}
		revertAll(t, single, together.Changes())
		if diff := cmp.Diff(text, string(single.Bytes())); diff != "" {
			t.Fatalf("reverted (-want +got):\n%s", diff)
		}
	})
}

// meanings returns what changes say, apart from their order and their places in the text.
func meanings(changes []Change) []string {
	var all []string
	for _, c := range changes {
		all = append(all, fmt.Sprintf("%s %q at depth %d: %s to %s", c.Op, c.Path, c.Depth, c.Old, c.New))
	}
	slices.Sort(all)
	return all
}

func TestRedoKeepsWhatOthersWrote(t *testing.T) {
	d := mustParse(t, "f.json", `{"a": 1, "b": 2, "list": ["x"]}`)
	d.Remove(Path{"a"})
	d.Add(Path{"list"}, []string{"ours"})
	d.Set(Path{"b"}, 3)

	other := mustParse(t, "f.json", `{"a": 1, "b": "theirs", "list": ["x", "theirs"]}`)
	overtaken := other.Redo(d.Changes())
	if want := `{"b":"theirs","list":["x","theirs","ours"]}`; string(other.Get()) != want || !slices.Equal(overtaken, Path{"b"}) {
		t.Errorf("got %s, with %q overtaken", other.Get(), overtaken)
	}
}
