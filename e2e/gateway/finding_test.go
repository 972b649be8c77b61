package gateway_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

// withGit returns a user who has a git server and a forge's.
func withGit(t *testing.T, settings object) *testenv.Env {
	e := testenv.New(t)
	settings["mcpServers"] = object{
		"git": replay(t, e, "git",
			tool("git_create_branch", "Create a new branch", "repo_path", "branch_name"),
			tool("git_checkout", "Switch branches", "repo_path", "branch_name"),
			tool("git_add", "Add file contents to the staging area", "repo_path", "files"),
			tool("git_commit", "Record changes to the repository", "repo_path", "message"),
			tool("git_log", "Show the commit logs", "repo_path")),
		"forge": replay(t, e, "forge",
			tool("create_pull_request", "Create a pull request", "title", "head", "base"),
			tool("merge_pull_request", "Merge a pull request", "number"),
			tool("list_issues", "List a repository's issues", "repo"),
			tool("close_issue", "Close an issue", "number")),
	}
	e.Configure(settings)
	e.OK("list")
	return e
}

func TestOneSearchIsEnoughForATaskOfFiveTools(t *testing.T) {
	t.Parallel()
	c := withGit(t, object{}).Serve(nil)
	found := c.Call("capability_catalog", `{"queries":["create a branch","checkout branch","stage files","commit","open a pull request"]}`)
	testenv.Contains(t, found, "git__git_create_branch(branch_name, repo_path)", "git__git_checkout(", "git__git_add(files, repo_path)",
		"git__git_commit(message, repo_path)", "forge__create_pull_request(base, head, title)")
	if n := strings.Count(found, "git__git_checkout("); n != 1 {
		t.Errorf("a tool is described %d times:\n%s", n, found)
	}
	testenv.Lacks(t, c.Use("git__git_commit", `{"repo_path":".","message":"m"}`), "ERROR")
}

func TestSearchSaysWhenNothingFits(t *testing.T) {
	t.Parallel()
	found := withGit(t, object{}).Serve(nil).Call("capability_catalog", `{"query":"bake sourdough bread"}`)
	testenv.Contains(t, found, "Nothing fits")
	testenv.Lacks(t, found, "tool ", "skill ")
}

func TestSearchSaysWhenItHasOnlyTheNearest(t *testing.T) {
	t.Parallel()
	c := withGit(t, object{}).Serve(nil)
	found := c.Call("capability_catalog", `{"query":"opening hours of the nearest bank branch"}`)
	testenv.Contains(t, found, "Nothing fits well")
	if n := strings.Count(found, "git__") + strings.Count(found, "forge__"); n != 2 {
		t.Errorf("%d are offered:\n%s", n, found)
	}
	testenv.Lacks(t, c.Call("capability_catalog", `{"query":"branch"}`), "Nothing fits")
}

func TestDiscoverTakesSeveralNamesAndAWrongOneCostsTheOthersNothing(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	c := withGit(t, object{}).Serve(nil)
	answer := c.Call("capability_discover", `{"names":["git__git_add","git__git_comit","mcp__git__git_log"]}`)
	testenv.Contains(t, answer, "git__git_add is active", "the nearest are git__git_commit", "git__git_log is active")
	if got := c.Tools()[4:]; !slices.Equal(got, []string{"git__git_add", "git__git_log"}) {
		t.Errorf("active: %q", got)
	}
}

func TestANameAsTheHostKnewItIsExactOnAColdCache(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Configure(object{"mcpServers": object{"s": testenv.Fake(t)}, "permissions": object{"deny": []string{"s__log"}}})
	testenv.Contains(t, e.OK("call", "mcp__s__echo", `{"a":1}`), `{"a":1}`)
	if r := e.Run("call", "mcp__s__log"); r.Status != 1 {
		t.Errorf("a denied tool ran under its old name: %+v", r)
	}
}

func TestAFailureBringsTheSchemaOnlyIfTheArgumentsDoNotFit(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Configure(object{"mcpServers": object{"s": testenv.Fake(t)}})
	c := e.Serve(nil)
	const failing = `"result":"{\"content\":[{\"type\":\"text\",\"text\":\"no\"}],\"isError\":true}"`
	testenv.Contains(t, c.Use("s__raw", `{`+failing+`,"stray":1}`), "ERROR no", `"properties":{"result":{"type":"string"}}`)
	if got := c.Use("s__raw", `{`+failing+`}`); got != "ERROR no" {
		t.Errorf("with the right arguments: %s", got)
	}
}

func TestConfiguredTriggersReachToolsAndSkills(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	e := withGit(t, object{"triggers": object{"forge__merge_pull_request": []string{"ship it"}, "rust-expert": []string{"oxidise"}}})
	testenv.Contains(t, prompt(e, "ok, ship it"), "\ntool forge__merge_pull_request(number)")
	testenv.Contains(t, prompt(e, "oxidise this module"), "\nskill rust-expert")
}

func TestExplainSaysWhyTheNearestFellShort(t *testing.T) {
	t.Parallel()
	testenv.Contains(t, withGit(t, object{}).OK("route", "--explain", "my cat sleeps on a branch of the old tree all day"),
		"fell short", "git__git_", "triggers")
}

func TestAFollowUpCanCallTheLastRunsTool(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	e := withGit(t, object{})
	c := e.Serve(testenv.Answering(testenv.Accept), "--host", "claude")
	prompt(e, "hello")
	c.Call("capability_discover", `{"names":["git__git_log","git__git_add"]}`)
	testenv.Lacks(t, c.Call("git__git_log", `{}`), "ERROR")

	hook(e, object{"hook_event_name": "Stop"})
	testenv.Contains(t, c.Call("git__git_log", `{}`), "not active")
	prompt(e, "once more")
	testenv.Lacks(t, c.Call("git__git_log", `{}`), "ERROR")
	testenv.Contains(t, c.Call("git__git_add", `{}`), "not active")
}

func TestEveryNameReachesAHostThatCutsAtTwoKilobytes(t *testing.T) {
	t.Parallel()
	e := withGit(t, object{})
	var names []string
	for i := range 200 {
		names = append(names, fmt.Sprintf("handbook-chapter-%03d", i))
		writeSkill(e, names[i], "", "Text.")
	}
	c := e.Serve(nil, "--host", "claude")
	texts := []string{c.Guide}
	for _, description := range c.OK("tools/list", `{}`).Get("tools.#.description").Array() {
		texts = append(texts, description.Str)
	}
	for _, text := range texts {
		if len(text) > 2048 {
			t.Errorf("%d bytes would be cut: %s", len(text), text)
		}
	}
	all := strings.Join(texts, "\n")
	testenv.Contains(t, all, "\n- git: ", "\n- forge: ")
	for _, name := range names {
		if n := strings.Count(all, name); n != 1 {
			t.Errorf("%s is named %d times", name, n)
		}
	}
}

func TestGuideFallsBackToGroupsWithinItsBudget(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Configure(object{"guideBytes": 600})
	for i := range 100 {
		writeSkill(e, fmt.Sprint("cloud-service-", i), "", "Text.")
	}
	e.Write(".agents/skills/zoo-keeping.md", "---\ndescription: Feeds the animals.\n---\nFeed.")
	guide := e.Serve(nil).Guide
	testenv.Contains(t, guide, "zoo-keeping", "cloud-")
	if _, names, _ := strings.Cut(guide, "\n"); len(names) > 600 || !strings.HasSuffix(names, ")") {
		t.Errorf("%d bytes: %s", len(names), names)
	}
}

func TestAHintDoesNotSilenceALaterClearMatch(t *testing.T) {
	t.Parallel()
	e := withGit(t, object{})
	testenv.Contains(t, prompt(e, "use git__git_log, git__git_add and forge__merge_pull_request"), "\ntool forge__merge_pull_request")
	said := prompt(e, "use forge__merge_pull_request")
	testenv.Contains(t, said, "The first tool here fits")
	testenv.Lacks(t, prompt(e, "use forge__merge_pull_request"), "forge__merge_pull_request")
}

func TestAServerWhoseResourcesAreReadIsNotCalledUnused(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	e := testenv.New(t)
	e.Configure(object{"mcpServers": object{
		"notes": testenv.Fake(t), "busy": replay(t, e, "busy", tool("work", "Work")), "idle": replay(t, e, "idle", tool("rest", "Rest")),
	}})
	c := e.Serve(nil)
	c.OK("resources/read", `{"uri":"fake://note"}`)
	c.Use("busy__work", `{}`)
	var stats string
	testenv.Eventually(t, "the uses are recorded", func() bool {
		stats = e.OK("stats")
		return strings.Contains(stats, "mcp disable idle")
	})
	testenv.Lacks(t, stats, "mcp disable notes")
}
