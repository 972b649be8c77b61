package catalog

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/testenv"
)

func names(tools []Entry) map[[2]string]string {
	tools = slices.Clone(tools)
	nameTools(tools)
	named := map[[2]string]string{}
	for _, e := range tools {
		named[[2]string{e.Server, e.Tool}] = e.Name
	}
	return named
}

func TestPlainNamesStayPlain(t *testing.T) {
	got := names([]Entry{{Server: "a", Tool: "get_item"}, {Server: "a", Tool: "get.item"}, {Server: "my files", Tool: "a/b"}, {Tool: "own"}})
	for who, want := range map[[2]string]string{
		{"a", "get_item"}: "a__get_item", {"my files", "a/b"}: "my_files__a_b", {"", "own"}: "own",
		{"a", "get.item"}: digestName(Entry{Server: "a", Tool: "get.item"}),
	} {
		if got[who] != want {
			t.Errorf("%q is named %s, want %s", who, got[who], want)
		}
	}
}

func TestNamesAreSafeDistinctAndIndependentOfOrder(t *testing.T) {
	part := rapid.Custom(func(t *rapid.T) string {
		pieces := rapid.SampledFrom([]string{"a", "b", "_", "__", ".", "查", strings.Repeat("x", 30)})
		return strings.Join(rapid.SliceOfN(pieces, 1, 4).Draw(t, "pieces"), "")
	})
	tool := rapid.Custom(func(t *rapid.T) Entry { return Entry{Server: part.Draw(t, "server"), Tool: part.Draw(t, "tool")} })

	testenv.Property(t, func(t *rapid.T) {
		tools := rapid.SliceOfNDistinct(tool, 1, 60, func(e Entry) [2]string { return [2]string{e.Server, e.Tool} }).Draw(t, "tools")
		named, taken := names(tools), map[string]bool{}
		for who, name := range named {
			if taken[name] || !ValidToolName(name) || !MayOwn(who[0], name) {
				t.Fatalf("%q is named %s", who, name)
			}
			taken[name] = true
		}
		if diff := cmp.Diff(named, names(rapid.Permutation(tools).Draw(t, "order"))); diff != "" {
			t.Fatal(diff)
		}
	})
}
