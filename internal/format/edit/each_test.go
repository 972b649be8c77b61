package edit

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestEachEditsAsSingleEditsDo(t *testing.T) {
	edits := []func(d *Doc, at Path){
		func(d *Doc, at Path) { d.Remove(at.To("servers", "é")) },
		func(d *Doc, at Path) { d.Remove(at.To("servers")) },
		func(d *Doc, at Path) { d.Set(at.To("new", "deep"), 1) },
		func(d *Doc, at Path) { d.Add(at.To("off"), []string{"x"}) },
	}
	testenv.Property(t, func(t *rapid.T) {
		projects := map[string]any{}
		var paths []Path
		for i := range rapid.IntRange(1, indexFrom+2).Draw(t, "projects") {
			name := fmt.Sprint("p", i)
			projects[name] = json.RawMessage(rapid.SampledFrom([]string{`{}`, `{"servers": {"é": 1}}`, `{"servers": {"a": 1, "é": {}}, "off": ["y"]}`}).Draw(t, "project"))
			paths = append(paths, Path{"projects", name})
		}
		data, _ := json.MarshalIndent(map[string]any{"projects": projects}, "", rapid.SampledFrom([]string{"\t", "    "}).Draw(t, "indent"))
		text := strings.ReplaceAll(string(data), "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline"))
		chosen := rapid.SliceOfN(rapid.SampledFrom(edits), 1, 3).Draw(t, "edits")

		single, each := mustParse(t, "f.json", text), mustParse(t, "f.json", text)
		for _, path := range paths {
			for _, edit := range chosen {
				edit(single, path)
			}
		}
		each.Each(paths, func(_ int, object *Doc) {
			for _, edit := range chosen {
				edit(object, nil)
			}
		})
		if diff := cmp.Diff(string(single.Bytes()), string(each.Bytes())); diff != "" || each.Err() != nil {
			t.Fatalf("error %v (-single +each):\n%s", each.Err(), diff)
		}
		if got := string(Rewind(each.Bytes(), each.Changes())); got != text {
			t.Fatalf("rewound to\n%s", got)
		}
		revertAll(t, single, each.Changes())
		if diff := cmp.Diff(text, string(single.Bytes())); diff != "" {
			t.Fatalf("reverted (-want +got):\n%s", diff)
		}
	})
}

func TestRedoKeepsWhatOthersWrote(t *testing.T) {
	d := mustParse(t, "f.json", `{"a": 1, "b": 2, "list": ["x"]}`)
	d.Remove(Path{"a"})
	d.Add(Path{"list"}, []string{"ours"})
	d.Set(Path{"b"}, 3)

	other := mustParse(t, "f.json", `{"a": 1, "b": "theirs", "list": ["x", "theirs"]}`)
	var done []bool
	for _, c := range d.Changes() {
		done = append(done, other.Redo(c))
	}
	if want := `{"b":"theirs","list":["x","theirs","ours"]}`; string(other.Get()) != want || !cmp.Equal(done, []bool{true, true, false}) {
		t.Errorf("got %s and %v", other.Get(), done)
	}
}
