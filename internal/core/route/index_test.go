package route

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestUpdateGivesWhatBuildDoes(t *testing.T) {
	text := rapid.SampledFrom([]string{"", "alarm", "get_charts", "merge the weather charts", "天气 tokio", "Deprecated: use alarm."})
	doc := rapid.Custom(func(t *rapid.T) Doc {
		d := skill("a", "b")
		if rapid.Bool().Draw(t, "is a tool") {
			d = tool("s", text.Draw(t, "tool"), "b")
			d.Schema = fmt.Appendf(nil, `{"description":%q}`, text.Draw(t, "schema"))
		}
		fields := []*string{&d.Name, &d.Server, &d.ServerDescription, &d.Description, &d.WhenToUse, &d.Body}
		*rapid.SampledFrom(fields).Draw(t, "field") = text.Draw(t, "text")
		d.Triggers = []string{text.Draw(t, "trigger")}
		d.Priority = rapid.IntRange(0, 1).Draw(t, "priority")
		return d
	})
	testenv.Property(t, func(t *rapid.T) {
		var before, after, given []Doc
		var from []int
		for _, d := range rapid.SliceOfN(doc, 0, 30).Draw(t, "docs") {
			switch rapid.SampledFrom([]string{"kept", "kept", "added", "removed"}).Draw(t, "fate") {
			case "kept":
				from, given, after = append(from, len(before)), append(given, Doc{}), append(after, d)
				before = append(before, d)
			case "added":
				from, given, after = append(from, Changed), append(given, d), append(after, d)
			case "removed":
				before = append(before, d)
			}
		}
		ix, _ := Open(Build(before))
		if !slices.Equal(ix.Update(from, given), Build(after)) {
			t.Fatal("they differ")
		}
	})
}

// manyTools returns servers of fifty tools, whose words are as uneven as a language's.
func manyTools(n int) []Doc {
	random := rand.New(rand.NewPCG(1, 2))
	vocabulary := strings.Fields("get list create issue file user project page message status search update branch report invoice")
	for len(vocabulary) < 20_000 {
		vocabulary = append(vocabulary, fmt.Sprintf("%c%co%ca%c", 'b'+random.IntN(24), 'a'+random.IntN(26), 'b'+random.IntN(24), 'b'+random.IntN(24)))
	}
	zipf := rand.NewZipf(random, 1.1, 3, uint64(len(vocabulary)-1))
	text := func(words int, joint string) string {
		chosen := make([]string, words)
		for i := range chosen {
			chosen[i] = vocabulary[zipf.Uint64()]
		}
		return strings.Join(chosen, joint)
	}
	docs := make([]Doc, n)
	for i := range docs {
		docs[i] = tool(fmt.Sprint("server", i/50), text(3, "_"), text(20, " "))
	}
	return docs
}

func TestARareWordIsFoundAmongMoreCommonOnesThanAreRead(t *testing.T) {
	docs := slices.Repeat([]Doc{tool("s", "t", "Lists issues.")}, maxPostings/4)
	docs = append(docs, tool("z", "a", "Flies a zeppelin."), tool("z", "b", "Lists issues of a zeppelin."))
	if found := index(t, docs...).Search(Query{Text: "list issues zeppelin"}).Matches; len(found) == 0 || found[0].Doc < len(docs)-2 {
		t.Errorf("found %v", found)
	}
}

func BenchmarkRoute(b *testing.B) {
	for _, size := range []int{1000, 100_000} {
		ix := index(b, manyTools(size)...)
		earlier := ix.Route(Prompt{Text: "list the project's invoices"}).Wording
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				ix.Route(Prompt{Text: "create an issue for the status page, and call get_user_reprot on main.go", Earlier: []Wording{earlier}})
			}
		})
	}
}

func BenchmarkBuild(b *testing.B) {
	docs := manyTools(527)
	for i, d := range manyTools(25_000) {
		if i%25 == 0 {
			docs = append(docs, skill(d.Name, d.Description))
		}
		docs[len(docs)-1].Body += d.Description + "\n"
	}
	b.Run("all", func(b *testing.B) {
		for b.Loop() {
			Build(docs)
		}
	})
	ix := index(b, docs...)
	from := make([]int, len(docs))
	for i := range from {
		from[i] = i
	}
	from[600] = Changed
	b.Run("one edit", func(b *testing.B) {
		for b.Loop() {
			ix.Update(from, docs)
		}
	})
}
