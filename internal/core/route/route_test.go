package route

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/core/vectors"
	"github.com/skillgate/skillgate/internal/testenv"
)

func skill(name, description string, options ...func(*Doc)) Doc {
	d := Doc{Kind: Skill, Name: name, Description: description, UserInvocable: true, ModelInvocable: true}
	for _, option := range options {
		option(&d)
	}
	return d
}

func when(text string) func(*Doc)         { return func(d *Doc) { d.WhenToUse = text } }
func triggers(words ...string) func(*Doc) { return func(d *Doc) { d.Triggers = words } }
func paths(globs ...string) func(*Doc)    { return func(d *Doc) { d.Paths = globs } }
func priority(n int) func(*Doc)           { return func(d *Doc) { d.Priority = n } }
func builtin(d *Doc)                      { d.Builtin = true }
func userOnly(d *Doc)                     { d.ModelInvocable = false }
func modelOnly(d *Doc)                    { d.UserInvocable = false }

func tool(server, name, description string) Doc {
	return Doc{Kind: Tool, Name: server + "__" + name, Aliases: []string{name}, Server: server, Description: description, ModelInvocable: true}
}

func index(t testing.TB, docs ...Doc) *Index {
	t.Helper()
	ix, err := Open(Build(docs))
	if err != nil {
		t.Fatal(err)
	}
	return ix
}

// decision words a route as "+invoked(arguments) -refused outcome tier names".
func decision(ix *Index, prompt string, files ...string) string {
	d := ix.Route(Prompt{Text: prompt, Files: files})
	var words []string
	for _, in := range d.Invoked {
		words = append(words, fmt.Sprintf("+%s(%s)", ix.Name(in.Doc), in.Arguments))
	}
	for _, in := range d.Refused {
		words = append(words, "-"+ix.Name(in.Doc))
	}
	words = append(words, string(d.Outcome))
	for i, m := range d.Matches {
		if i == 0 {
			words = append(words, string(m.Tier))
		}
		words = append(words, ix.Name(m.Doc))
	}
	return strings.Join(words, " ")
}

func checkRoutes(t *testing.T, ix *Index, want map[string]string) {
	t.Helper()
	for prompt, want := range want {
		if got := decision(ix, prompt); got != want {
			t.Errorf("%q\n got %s\nwant %s", prompt, got, want)
		}
	}
}

func TestTiers(t *testing.T) {
	ix := index(t,
		skill("query-tuner", "Proposes indexes.", when("When the user says that a database query is slow")),
		skill("outage-report", "Writes up what went wrong.", triggers("post mortem", "503", "c++", "复盘")),
		skill("font-picker", "Suggests a pair of typefaces for headings and text."),
		skill("notebooks", "Keeps analyses tidy.", paths("**/*.ipynb")),
		skill("protobuf", "Evolves message formats.", when("When editing .proto files")),
		tool("sky", "get_forecast", "Get the weather forecast for a city."),
	)
	checkRoutes(t, ix, map[string]string{
		"this query is slow":                             "recommend intent query-tuner",
		"my database query is slow, do a post mortem":    "recommend intent query-tuner outage-report",
		"time for a Post  Mortem":                        "recommend keyword outage-report",
		"suggest typefaces for headings on the 503 page": "recommend keyword outage-report font-picker",
		"port it to C++":                                 "recommend keyword outage-report",
		"我们来复盘一下":                                        "recommend keyword outage-report",
		"line 15030 is wrong":                            "none",
		"suggest typefaces for my headings":              "recommend description font-picker",
		"suggest typefaces for headings in a.ipynb":      "recommend description font-picker",
		"what is the weather forecast for Oslo?":         "activate description sky__get_forecast",
		"look at analysis/q3.ipynb":                      "recommend extension notebooks",
		`look at C:\work\Q3.IPYNB`:                       "recommend extension notebooks",
		"see https://example.com/a.ipynb":                "none",
		"try again":                                      "none",
		"":                                               "none",
	})
	if got := decision(ix, "tidy this up", "api/user.proto"); got != "recommend extension protobuf" {
		t.Errorf("with a file given: %s", got)
	}
}

func TestInvocations(t *testing.T) {
	checkRoutes(t, index(t,
		skill("deploy", "Ships the branch to staging.", func(d *Doc) { d.Aliases = []string{"ship-it"} }),
		skill("launch", "Fires the rockets.", userOnly),
		skill("style", "Background on wording.", modelOnly),
		skill("path", "Finds a way."),
		skill("font-picker", "Suggests a pair of typefaces for headings and text."),
	), map[string]string{
		"/deploy to staging\nnow":               "+deploy(to staging\nnow) none",
		"  /Deploy":                             "+deploy() none",
		"/ship-it":                              "+deploy() none",
		"/launch":                               "+launch() none",
		"fire the rockets, launch":              "none",
		"/style":                                "-style none",
		"use $deploy, then $launch and $deploy": "+deploy() +launch() none",
		"用$deploy发布":                            "+deploy() none",
		"$deploy and suggest typefaces for headings": "+deploy() recommend description font-picker",
		"echo `$launch` or \\$launch or a$launch":    "none",
		"```sh\necho $launch\n```":                   "none",
		"$launcher and $launch-pad":                  "none",
		"/usr/bin/launch is missing":                 "none",
		"/deplyo now":                                "recommend explicit deploy",
	})
}

func TestPriorityDecidesOnlyAmongNearEquals(t *testing.T) {
	const same = "Formats SQL statements and aligns their keywords."
	prompt := "format these SQL statements and align the keywords"
	checkRoutes(t, index(t, skill("alpha", same), skill("bravo", same)), map[string]string{prompt: "hint description alpha bravo"})
	checkRoutes(t, index(t, skill("alpha", same), skill("bravo", same, priority(1))), map[string]string{prompt: "recommend description bravo"})
	checkRoutes(t, index(t, skill("alpha", same), skill("bravo", "Runs SQL.", priority(99))), map[string]string{prompt: "recommend description alpha"})
	checkRoutes(t, index(t, skill("a", "One.", triggers("deploy")), skill("b", "Two.", triggers("deploy"), priority(5))),
		map[string]string{"deploy it": "recommend keyword b"})

	var many []Doc
	for i := range 40 {
		many = append(many, skill(fmt.Sprint("copy", string(rune('a'+i/26)), string(rune('a'+i%26))), same))
	}
	checkRoutes(t, index(t, many...), map[string]string{prompt: "hint description copyaa copyab copyac copyad copyae"})
	many[39].Priority = 1
	checkRoutes(t, index(t, many...), map[string]string{prompt: "recommend description copybn"})
}

func TestBuiltInSkillYields(t *testing.T) {
	checkRoutes(t, index(t,
		skill("rust-expert", "Writes idiomatic Rust.", triggers("rust"), priority(20), builtin),
		skill("wasm-build", "Compiles Rust crates to WebAssembly."),
	), map[string]string{
		"compile this Rust crate to WebAssembly": "recommend description wasm-build",
		"is rust hard?":                          "recommend keyword rust-expert",
	})

	ix := index(t, skill("a-testing", "Writes unit tests.", builtin), skill("our-way", "Writes unit tests, as our team wants them."))
	if got := names(ix, ix.Search(Query{Text: "write unit tests"}).Matches); !slices.Equal(got, []string{"our-way", "a-testing"}) {
		t.Errorf("a search gave %v", got)
	}
}

func TestExclusionClauseDoesNotAttract(t *testing.T) {
	checkRoutes(t, index(t,
		skill("docx", "Edits Word documents. Do NOT use for spreadsheets or pivot tables."),
		skill("slides", "Builds presentations."),
	), map[string]string{"spreadsheets with pivot tables": "none"})
}

func TestNames(t *testing.T) {
	ix := index(t,
		tool("files", "read_file", "Read a file."), tool("files", "read_files", "Read files."), tool("disk", "read_file", "Read a file."),
		tool("files", "write_file", "Write a file."), tool("chat", "text", "Send a text."), skill("周报助手", "Weekly."), skill("secret", "Hidden.", userOnly),
	)
	for query, want := range map[string]string{
		"files__read_file":   "unique files__read_file",
		"WRITE_FILE":         "unique files__write_file",
		"read_file":          "files__read_file disk__read_file",
		"files__write_fle":   "unique files__write_file",
		"files__wrrite_file": "unique files__write_file",
		"wrote_file":         "unique files__write_file",
		"wirte_file":         "unique files__write_file",
		"周报助守":               "unique 周报助手",
		"next":               "",
		"secret":             "",
		"secrt":              "",
	} {
		results := ix.Search(Query{Text: query})
		var got []string
		if results.Unique {
			got = append(got, "unique")
		}
		for _, m := range results.Matches {
			got = append(got, ix.Name(m.Doc))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gave %q, want %s", query, got, want)
		}
	}
	if ix.Search(Query{Text: "files__read_filez"}).Unique {
		t.Error("a typo that is near two names is no unique match")
	}
	checkRoutes(t, ix, map[string]string{
		"I would like you to use files__read_files on the quarterly report and the appendix": "activate description files__read_files",
	})
}

func TestOneTypoApart(t *testing.T) {
	letters := []rune("abé界")
	neighbours := func(word []rune) (near []string) {
		for i := range len(word) + 1 {
			for _, r := range letters {
				near = append(near, string(slices.Insert(slices.Clone(word), i, r)))
				if i < len(word) {
					near = append(near, string(slices.Replace(slices.Clone(word), i, i+1, r)))
				}
			}
			if i < len(word) {
				near = append(near, string(slices.Delete(slices.Clone(word), i, i+1)))
			}
			if i+1 < len(word) {
				near = append(near, string(slices.Replace(slices.Clone(word), i, i+2, word[i+1], word[i])))
			}
		}
		return near
	}
	word := rapid.SliceOfN(rapid.SampledFrom(letters), 0, 3)
	testenv.Property(t, func(t *rapid.T) {
		a, b := word.Draw(t, "a"), string(word.Draw(t, "b"))
		if want := string(a) != b && slices.Contains(neighbours(a), b); oneTypoApart([]byte(string(a)), []byte(b)) != want {
			t.Fatalf("%q and %q: want %v", string(a), b, want)
		}
	})
}

func TestWords(t *testing.T) {
	var got []string
	for word := range words("getHTTPServer_v2 URLs ｃａｆé 天气") {
		got = append(got, fold(word))
	}
	if diff := cmp.Diff(strings.Fields("get http server gethttpserver v2 urls cafe 天 天气 气"), got); diff != "" {
		t.Error(diff)
	}
}

func TestFilesIn(t *testing.T) {
	got := FilesIn("see (src/a.rs:12), `b.test.ts`, e.g. v1.2 at https://example.com/c.md and @docs/d.md. Then src/a.rs")
	if diff := cmp.Diff([]string{"src/a.rs", "b.test.ts", "docs/d.md"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestEverySenseFitsItsByte(t *testing.T) {
	if n := len(wordLines(synonymText)); n > math.MaxUint8 {
		t.Errorf("%d lines of synonyms", n)
	}
}

// topicEmbedder gives a text one direction for each topic that it touches.
type topicEmbedder [][]string

func (topics topicEmbedder) Entry(text string) []float32 { return topics.Query(text) }

func (topicEmbedder) Reads(text string) bool { return !strings.Contains(text, "ነ") }

func (topics topicEmbedder) Query(text string) []float32 {
	const width = 16 // dimensions for each topic, so that no part is out of range
	vector := make([]float32, width*len(topics))
	for i := range vector {
		if slices.ContainsFunc(topics[i/width], func(word string) bool { return strings.Contains(text, word) }) {
			vector[i] = 0.25
		}
	}
	return vector
}

func TestMeaningFindsWhatWordsCannot(t *testing.T) {
	docs := []Doc{tool("a", "alarm", "Set an alarm."), tool("b", "forecast", "Tell the weather.")}
	if found := index(t, docs...).Search(Query{Text: "天气"}).Matches; len(found) > 0 {
		t.Fatalf("words alone found %v", found)
	}
	set := vectors.Build(topicEmbedder{{"alarm", "闹钟"}, {"weather", "天气"}}, []string{Gist(docs[0]), Gist(docs[1])})
	ix := index(t, docs...).WithMeaning(func() *vectors.Set { return set })
	if found := ix.Search(Query{Text: "天气"}).Matches; len(found) == 0 || found[0].Doc != 1 || found[0].Score < 0.5 {
		t.Errorf("meaning found %v", found)
	}
	if found := ix.Search(Query{Text: "天气 ነ"}).Matches; len(found) > 0 {
		t.Errorf("a text that the model cannot read found %v", found)
	}
}

func TestRankingIsConsistent(t *testing.T) {
	text := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(strings.Fields("pdf merge chart tokio 天气 invoice the get sql delete")), 1, 6).Draw(t, "words"), " ")
	})
	testenv.Property(t, func(t *rapid.T) {
		var docs []Doc
		for i, description := range rapid.SliceOfN(text, 1, 200).Draw(t, "descriptions") {
			docs = append(docs, skill(fmt.Sprintf("entry-%d-x", i), description))
		}
		stored := Build(docs)
		if !slices.Equal(stored, Build(docs)) {
			t.Fatal("two builds differ")
		}
		ix, _ := Open(stored)
		query := text.Draw(t, "query")
		matches := ix.Search(Query{Text: query, Limit: 10, Explain: true}).Matches
		if short := ix.Search(Query{Text: query, Limit: 1}).Matches; len(short) > 0 && short[0].Doc != matches[0].Doc {
			t.Fatal("the limit changed the leader")
		}

		// The explanations add up to the odds that the scores come from.
		total := 0.0
		for i, m := range matches {
			odds := 0.0
			for _, reason := range m.Why {
				odds += reason.Amount
			}
			if i == 0 {
				total = math.Exp(odds) / m.Score
			}
			if math.Abs(math.Exp(odds)/total-m.Score) > 1e-9 || i > 0 && m.Score > matches[i-1].Score {
				t.Fatalf("match %d scores %v, with odds %v", i, m.Score, odds)
			}
		}
	})
}

func FuzzRoute(f *testing.F) {
	f.Add("Do not use for 天气. getURL", "/a-b `$a-b` ~~~\n$a-b C:\\x.rs")
	f.Add("\xff", "$")
	f.Fuzz(func(t *testing.T, text, prompt string) {
		d := skill("a-b", text, when(text), triggers(text), paths(text))
		d.Body, d.Schema = text, []byte(text)
		ix := index(t, d, tool("s", text, text))
		for _, m := range slices.Concat(ix.Route(Prompt{Text: prompt, Explain: true}).Matches, ix.Search(Query{Text: prompt}).Matches) {
			if !(m.Score >= 0 && m.Score <= 1+1e-9) {
				t.Errorf("score %v", m.Score)
			}
		}
		if purpose := Purpose([]Doc{tool("s", text, text), tool("s", prompt, text), tool("s", "a_b", "")}); len(purpose) > maxPurpose {
			t.Errorf("purpose %q", purpose)
		}
		ix.Lookup(prompt, Tool)
	})
}
