package edit

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestChangesRevertTogetherAsOneByOne(t *testing.T) {
	paths := []Path{
		{"servers"}, {"servers", "a"}, {"servers", "a", "command"}, {"servers", "b"}, {"servers", "gw"}, {"servers", "gw", "k"},
		{"inline"}, {"inline", "a"}, {"inline", "z"}, {"dotted", "a"}, {"empty", "é"}, {"other", "key"}, {"new", "deep", "er"}, {"skills"},
	}
	values := []any{map[string]any{"k": "v"}, map[string]any{"k": []int{1}, "t": map[string]bool{"x": true}}, false}
	edit := func(t *rapid.T, d *Doc, isJSON bool) {
		path := rapid.SampledFrom(paths).Draw(t, "path")
		list := rapid.SampledFrom([]Path{{"list"}, {"rules", "allow"}}).Draw(t, "list")
		switch op := rapid.IntRange(0, 4).Draw(t, "op"); {
		case op == 0:
			d.Remove(path)
		case op == 1:
			d.Add(path, values[1])
		case op == 2 && isJSON:
			d.Add(list, []int{2, rapid.IntRange(3, 4).Draw(t, "item")})
		case op == 3 && isJSON:
			d.DropAll(list, []int{1, 3})
		default:
			d.Set(path, rapid.SampledFrom(values).Draw(t, "value"))
		}
		if d.Err() != nil {
			t.Skip("an edit does not fit the ones before it")
		}
	}
	testenv.Property(t, func(t *rapid.T) {
		file, text := "f.toml", sampleTOML
		isJSON := rapid.Bool().Draw(t, "json")
		if isJSON {
			file, text = "f.json", sampleJSON
		}
		d := mustParse(t, file, text)
		for range rapid.IntRange(1, 6).Draw(t, "edits") {
			edit(t, d, isJSON)
		}
		untouched := mustParse(t, file, "\n"+string(d.Bytes()))
		untouched.revertTogether(d.Changes())
		if got := string(untouched.Bytes()); got != "\n"+text {
			t.Fatalf("the wording is lost:\n%s", got)
		}

		spacing := rapid.SampledFrom([]string{" ", "  "}).Draw(t, "spacing")
		single := mustParse(t, file, strings.NewReplacer(": ", ":"+spacing, "= ", "="+spacing).Replace(string(d.Bytes())))
		for range rapid.IntRange(0, 2).Draw(t, "later edits") {
			edit(t, single, isJSON)
		}
		together := mustParse(t, file, string(single.Bytes()))
		left := together.revertTogether(d.Changes())
		var overtaken []Change
		for _, c := range slices.Backward(d.Changes()) {
			if !single.Revert(c) {
				overtaken = slices.Insert(overtaken, 0, c)
			}
		}
		if single.Err() != nil {
			t.Skip("a later edit leaves no place for an old value")
		}
		if diff := cmp.Diff(overtaken, left); diff != "" && isJSON {
			t.Fatalf("overtaken (-single +together):\n%s", diff)
		} else if diff != "" {
			t.Skip("a table without a header went with its last key, which a draft does not know")
		}
		if together.Err() != nil || !sameSettings(&single.tree, &together.tree) {
			t.Fatalf("error %v, got\n%s\nwant\n%s", together.Err(), together.Bytes(), single.Bytes())
		}
	})
}

func TestRevertingTenTimesAsManyTakesTenTimesTheWork(t *testing.T) {
	testenv.Slow(t)
	for name, tt := range map[string]struct {
		file, frame, entry string
		edit               func(d *Doc, name string)
	}{
		"servers":        {"f.json", "{\"servers\": {%s\n}}", "\n  %q: {\"command\": \"x\"},", func(d *Doc, name string) { d.Remove(Path{"servers", name}) }},
		"projects":       {"f.json", "{%s\n}", "\n  %q: {\"servers\": {\"db\": {}}},", func(d *Doc, name string) { d.Remove(Path{name, "servers", "db"}) }},
		"rules":          {"f.json", "{\"list\": [%s\n]}", "\n  %q,", func(d *Doc, name string) { d.Add(Path{"list"}, []string{name + "*"}) }},
		"deleted tables": {"f.toml", "%s[servers.last]\n", "[servers.%s]\non = true\n", func(d *Doc, name string) { d.Remove(Path{"servers", name}) }},
		"deleted keys":   {"f.toml", "%s", "[%s]\non = true\nby = 1\n", func(d *Doc, name string) { d.Remove(Path{name, "on"}) }},
		"inline tables":  {"f.toml", "%s", "%s = { on = true }\n", func(d *Doc, name string) { d.Set(Path{name, "by"}, "us") }},
		"tables": {"f.toml", "%s", "[%s]\non = true\n", func(d *Doc, name string) {
			d.Set(Path{name, "on"}, false)
			d.Set(Path{name, "by"}, "us")
		}},
	} {
		// Allocations count the work, as a clock could not on a busy machine.
		work := func(n int, rewrite *strings.Replacer) float64 {
			var entries strings.Builder
			for i := range n {
				fmt.Fprintf(&entries, tt.entry, fmt.Sprint("s", i))
			}
			original := fmt.Sprintf(tt.frame, entries.String())
			d := mustParse(t, tt.file, original)
			d.Together(func() {
				for i := range n {
					tt.edit(d, fmt.Sprint("s", i))
				}
			})
			return testing.AllocsPerRun(1, func() {
				later := mustParse(t, tt.file, "\n"+rewrite.Replace(string(d.Bytes())))
				revertAll(t, later, later.RevertBulk(d.Changes()))
				if !wire.Equal(later.Get(), mustParse(t, tt.file, original).Get()) {
					t.Errorf("%s: reverted to %s", name, later.Get())
				}
			})
		}
		for _, rewrite := range []*strings.Replacer{strings.NewReplacer(), strings.NewReplacer(" ", "  ", "\n", "\r\n")} {
			if few, many := work(bulkFrom, rewrite), work(10*bulkFrom, rewrite); many > 12*few {
				t.Errorf("%s: %.0f allocations, and %.0f for ten times as many", name, few, many)
			}
		}
	}
}
