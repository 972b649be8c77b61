package route

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// desk is a small catalog such as a developer has.
func desk(t *testing.T, more ...Doc) *Index {
	return index(t, append([]Doc{
		skill("brainstorming", "Explores ideas before any work starts."),
		skill("code-review", "Looks for faults in a change."),
		skill("font-picker", "Suggests a pair of typefaces for headings and text."),
		skill("cluster-triage", "Finds out why Kubernetes workloads are failing."),
		tool("chat", "post_message", "Post a message to a channel."),
		tool("chat", "list_channels", "List the channels."),
		tool("forge", "create_pull_request", "Create a pull request."),
		tool("forge", "merge_pull_request", "Merge a pull request."),
		tool("sketchy", "get_drawing", "Get a drawing by its address."),
		tool("sky", "get_forecast", "Get the weather forecast for a city."),
		tool("tracker", "get_issue", "Get an issue by its key."),
		tool("tracker", "delete_issue", "Delete an issue."),
		tool("my-git", "git_log", "Shows the commits."),
	}, more...)...)
}

func names(ix *Index, matches []Match) (all []string) {
	for _, m := range matches {
		all = append(all, ix.Name(m.Doc))
	}
	return all
}

func TestPromptsAsDevelopersTypeThem(t *testing.T) {
	ix := desk(t)
	for prompt, want := range map[string][]string{
		"merge the PR":                 {"forge__merge_pull_request"},
		"why is our k8s stuff failing": {"cluster-triage"},
		"our k8s stuff is failing\n  at getForecast (weather.js:10:3)": {"cluster-triage"},
		"open a PR":              {"forge__create_pull_request"},
		"what is SKY-1382 about": {"tracker__get_issue"},
		"https://www.sketchy.example/d/9sKd02?forecast=1 ok?": {"sketchy__get_drawing"},
		"open a PR and post the link in #reviews":             {"forge__create_pull_request", "chat__post_message"},
		"weather forecast for Oslo, then merge the PR":        {"sky__get_forecast", "forge__merge_pull_request"},
	} {
		got := names(ix, ix.Route(Prompt{Text: prompt}).Matches)
		if len(got) == 0 || !slices.Contains(want, got[0]) || slices.ContainsFunc(want, func(name string) bool { return !slices.Contains(got, name) }) {
			t.Errorf("%q gave %v, want %v", prompt, got, want)
		}
	}
	checkRoutes(t, ix, map[string]string{
		"use the brainstorming skill on this":          "recommend description brainstorming",
		"before you go on, run the Code Review skill.": "recommend description code-review",
		"don't use the brainstorming skill":            "none",
		"rename the message variable in this function": "none",
		"don't call tracker__delete_issue":             "none",
		"encode it as UTF-8":                           "none",
	})
}

func TestAFollowUpIsReadWithEarlierPrompts(t *testing.T) {
	ix := desk(t)
	var kept []Wording
	stored, _ := json.Marshal([]Wording{ix.Route(Prompt{Text: "create a pull request for Oslo"}).Wording})
	if err := json.Unmarshal(stored, &kept); err != nil || strings.Contains(strings.ToLower(string(kept[0])), "oslo") {
		t.Fatalf("%q: %v", kept, err)
	}
	if d := ix.Route(Prompt{Text: "ok merge it"}); d.Outcome != None || d.FollowsUp {
		t.Errorf("alone: %+v", d)
	}
	if d := ix.Route(Prompt{Text: "ok merge it", Earlier: kept}); d.Outcome != Hint || !d.FollowsUp || ix.Name(d.Matches[0].Doc) != "forge__merge_pull_request" {
		t.Errorf("as a follow-up: %+v", d)
	}
	d := ix.Route(Prompt{Text: "suggest a pair of typefaces for headings", Earlier: append(kept, Wording{200, 1})})
	if got := names(ix, d.Matches); d.FollowsUp || !slices.Equal(got, []string{"font-picker"}) {
		t.Errorf("a new subject gave %v, and follows up: %v", got, d.FollowsUp)
	}
}

func TestAToolIsKnownAsItsHostNamedIt(t *testing.T) {
	ix := desk(t, tool("a", "b_c", "One."), tool("a_b", "c", "Two."))
	for _, name := range []string{"mcp__my-git__git_log", "mcp__my_git__git_log", "mcp_my-git_git_log", "my-git_git_log", "my-git/git_log", "my-git.git_log"} {
		if doc, ok := ix.Lookup(name, Tool); !ok || ix.Name(doc) != "my-git__git_log" {
			t.Errorf("%s is not found", name)
		}
		if found := ix.Search(Query{Text: name}); !found.Unique {
			t.Errorf("a search for %s gave %v", name, names(ix, found.Matches))
		}
		checkRoutes(t, ix, map[string]string{"see what `" + name + "` says about last week": "activate description my-git__git_log"})
	}
	for _, name := range []string{"git_log", "mcp__git__git_log", "my-git__git-log", "my-gitgit_log", "MY-GIT/git_log", "a_b_c"} {
		if doc, ok := ix.Lookup(name, Tool); ok {
			t.Errorf("%s is taken for %s", name, ix.Name(doc))
		}
	}
}

func TestSearch(t *testing.T) {
	ix := desk(t, tool("forge", "create_branch", "Create a branch."), tool("my-git", "git_create_branch", "Starts a line of work from a base."))
	for _, query := range []string{"get_issue, git_log post_message", "I need get_issue and git_log, and then post_message for the weather"} {
		found := ix.Search(Query{Text: query, Limit: 2})
		got := slices.Sorted(slices.Values(names(ix, found.Matches)))
		if found.Unique || !slices.Equal(got, []string{"chat__post_message", "my-git__git_log", "tracker__get_issue"}) {
			t.Errorf("%q gave %v", query, got)
		}
	}
	if found := ix.Search(Query{Text: "create branch"}); found.Unique || !slices.Contains(names(ix, found.Matches), "my-git__git_create_branch") {
		t.Errorf("one of two that are named alike hides the other: %+v", found)
	}
	for _, query := range []string{"zeppelin parking", "order a pizza", "send an sms", ""} {
		if found := ix.Search(Query{Text: query}).Matches; len(found) > 0 {
			t.Errorf("%q gave %v", query, names(ix, found))
		}
	}
}

func TestADeprecatedToolYields(t *testing.T) {
	ix := desk(t,
		tool("disk", "read_file", "Read the contents of a file. DEPRECATED: Use load_text instead."),
		tool("disk", "load_text", "Gives the characters at a path."),
		tool("maps", "geocode_old", "[Deprecated] Turns an address into coordinates."),
		tool("maps", "geocode_new", "Turns an address into coordinates, for any of the countries that are covered."),
		tool("npm", "audit", "Lists packages that are deprecated. Use git_log afterwards."),
	)
	for query, want := range map[string]string{
		"read the contents of a file":      "disk__load_text",
		"read file":                        "disk__load_text",
		"read_file":                        "disk__read_file",
		"turn an address into coordinates": "maps__geocode_new",
		"deprecated packages":              "npm__audit",
	} {
		got := names(ix, ix.Search(Query{Text: query}).Matches)
		if len(got) == 0 || got[0] != want || slices.Contains(got[1:], "disk__read_file") {
			t.Errorf("%q gave %v", query, got)
		}
	}
}

func TestAPluginsSkillRanksAsItDoesAlone(t *testing.T) {
	score := func(name string) float64 {
		return desk(t, skill(name, "Lays out REST endpoints.")).Search(Query{Text: "design a REST api"}).Matches[0].Score
	}
	if alone, inPlugin := score("api-design"), score("backend-development:api-design"); inPlugin < 0.97*alone {
		t.Errorf("%.2f in a plugin, and %.2f alone", inPlugin, alone)
	}
}

func TestAToolsTriggerFires(t *testing.T) {
	deploy := tool("ops", "promote", "Moves a build on.")
	deploy.Triggers = []string{"ship it", "🚀"}
	checkRoutes(t, desk(t, deploy), map[string]string{"ok ship it": "activate keyword ops__promote", "🚀": "activate keyword ops__promote"})
}

func TestAMissSaysWhatWasLacking(t *testing.T) {
	d := desk(t).Route(Prompt{Text: "rename the heading variable", Explain: true})
	const want = `its name or description has "heading"; it lacks "rename", "variable"; the prompt reads as ordinary work on the code at hand`
	if d.Outcome != None || len(d.Missed) == 0 || d.Missed[0].Shortfall != want {
		t.Errorf("%+v", d)
	}
}

func TestSkipIsAskedOfFew(t *testing.T) {
	var docs []Doc
	for i := range 300 {
		docs = append(docs, tool("sky", fmt.Sprint("t", i), "Get the weather forecast."))
	}
	ix := index(t, docs...)
	for firstAllowed, mostAsked := range map[int]int{0: 5, 3: 8, 297: 300} {
		asked := map[int]bool{}
		found := ix.Search(Query{Text: "weather forecast", Limit: 3, Skip: func(doc int) bool {
			if asked[doc] {
				t.Errorf("asked twice about %d", doc)
			}
			asked[doc] = true
			return doc < firstAllowed
		}}).Matches
		if len(found) != 3 || found[0].Doc != firstAllowed || len(asked) > mostAsked {
			t.Errorf("with %d skipped, asked about %d and found %v", firstAllowed, len(asked), found)
		}
	}
}

func TestLearningFromUse(t *testing.T) {
	ix := desk(t, tool("sun", "get_forecast", "Get the weather forecast for a city."))
	used := func(name string, kind Kind, prompts ...string) (past []Use) {
		for _, prompt := range prompts {
			past = append(past, Use{kind, name, ix.Route(Prompt{Text: prompt}).Wording, 1})
		}
		return past
	}
	first := func(prompt string, past []Use) string {
		return strings.Join(names(ix, ix.Route(Prompt{Text: prompt, Past: past}).Matches), " ") + " "
	}

	habit := used("chat__post_message", Tool, "holler at the crew", "holler that we are done", "give them a holler")
	d := ix.Route(Prompt{Text: "holler at the crew about lunch", Past: habit, Explain: true})
	if len(d.Matches) != 1 || !strings.Contains(fmt.Sprint(d.Matches[0].Why), "words learned from use: holler, crew") {
		t.Errorf("a habit gave %+v", d)
	}
	if found := ix.Search(Query{Text: "get pizza", Past: used("sky__get_forecast", Tool, "get pizza")}).Matches; len(found) != 1 {
		t.Errorf("with one entry learned, a search gave %v", names(ix, found))
	}
	const request = "suggest typefaces for headings"
	if got := first(request, used("tracker__get_issue", Tool, request)); !strings.HasPrefix(got, "font-picker ") {
		t.Errorf("after one accident: %s", got)
	}
	if got := first("weather forecast", used("sun__get_forecast", Tool, "the weather forecast")); got != "sun__get_forecast sky__get_forecast " {
		t.Errorf("of two twins, with one used: %s", got)
	}
	rival := desk(t, tool("sun", "get_outlook", "Get the weather outlook and forecast for a city."))
	const asked = "weather forecast for a city, for the regatta"
	regatta := Use{Tool, "sun__get_outlook", rival.Route(Prompt{Text: "regatta"}).Wording, 1}
	if got := names(rival, rival.Search(Query{Text: asked, Past: []Use{regatta, regatta}}).Matches); got[0] != "sky__get_forecast" {
		t.Errorf("a learned word outweighed the entry that says what is asked: %v", got)
	}
	if got := first(request, used("gone", Skill, request)); got != "font-picker " {
		t.Errorf("with the use of a skill that is gone: %s", got)
	}
}

func TestGroups(t *testing.T) {
	var skills []Doc
	for name := range strings.FieldsSeq("acme:py-lint acme:py-pack acme:py-type go-vet load-testing unit-testing testing-web the-a the_b poem") {
		skills = append(skills, skill(name, ""))
	}
	for n, want := range map[int]string{
		9: "[{acme:py-* [0 1 2]} {testing [4 5 6]} {other [3 7 8 9]}]",
		2: "[{acme:py-* [0 1 2]} {other [3 4 5 6 7 8 9]}]",
		0: "[]",
	} {
		if got := fmt.Sprint(Groups(skills, n)); got != want {
			t.Errorf("in %d groups: %s", n, got)
		}
	}
}

func TestPurpose(t *testing.T) {
	for tools, want := range map[string]string{
		"query":                        "Runs what it is given",
		"get_current_time convertTime": "get current time, convert time",
		"forge_get_issue forge_list_issues forge_add_issue_comment forge_get_pull_request forge_list_pull_requests": "issues, pull requests",
	} {
		var docs []Doc
		for name := range strings.FieldsSeq(tools) {
			docs = append(docs, tool("forge", name, "Runs what it is given. Takes a while."))
		}
		if got := Purpose(docs); got != want {
			t.Errorf("%s: %q", tools, got)
		}
	}
}
