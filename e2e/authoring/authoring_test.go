// Package authoring tests new, lint, test, add, update and remove through the built binary.
package authoring

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

func skillFile(name, description string) string {
	return "---\nname: " + name + "\ndescription: " + description + "\n---\n\nWork through the request step by step.\n"
}

// fails requires exit status 1 and each of wants in the output, which it returns.
func fails(t *testing.T, r testenv.Result, wants ...string) string {
	t.Helper()
	if r.Status != 1 {
		t.Fatalf("got %+v, want status 1", r)
	}
	output := filepath.ToSlash(r.Stdout + r.Stderr)
	testenv.Contains(t, output, wants...)
	return output
}

func TestANewSkillPassesItsOwnChecks(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.OK("new", "release-notes", "--description", `Use when: a "release" is near # or due`)
	e.OK("new", "sql-review", "--single-file")
	e.OK("new", "2048")
	e.OK("new", "--user", "mine")

	e.OK("lint", "--strict")
	testenv.Contains(t, e.Run("test").Stderr, "6 passed, 0 failed")
	e.OK("test", ".sage/skills/sql-review.md", "mine")
	testenv.Contains(t, e.OK("show", "release-notes", "v2"), "Work on: v2")
	testenv.Contains(t, e.OK("list"), `Use when: a "release" is near # or due`)
}

func TestNewOverwritesNothing(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Write(".sage/skills/taken.md", "mine")
	fails(t, e.Run("new", "taken"), "already exists")
	fails(t, e.Run("new", "taken", "--single-file"), "already exists")
	fails(t, e.Run("new", "../My Skill"), "such as my-skill")
	if got := e.Read(".sage/skills/taken.md"); got != "mine" {
		t.Errorf("the file became %q", got)
	}
}

func TestLint(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	fails(t, e.Run("lint"), "no skill")
	e.Write("skills/a,b/one/SKILL.md", skillFile("one", "Use when: asked"))
	e.Write("skills/two/SKILL.md", skillFile("two", "Counts sheep."))

	fails(t, e.Run("lint"), "skills/a,b/one/SKILL.md:3: yaml: ", "skills/two/SKILL.md:3: when-to-use: ", "1 error, 1 warning; --fix repairs 1")
	fails(t, e.Run("lint", "--format", "github"), "::error file=skills/a%2Cb/one/SKILL.md,line=3,title=yaml::", "::warning file=")
	fails(t, e.Run("lint", "--json"), `"line":3,"severity":"error","message":`, `"rule":"yaml"`)

	e.OK("lint", "--fix")
	if got, want := e.Read("skills/a,b/one/SKILL.md"), skillFile("one", `"Use when: asked"`); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	fails(t, e.Run("lint", "--strict"), "0 errors, 1 warning")
	testenv.Contains(t, e.OK("lint", "--json", "skills/a,b"), `"problems":[]`)
}

func TestLintSaysRepeatedAdviceOnce(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	for name := range strings.FieldsSeq("ants bees cows dogs eels foxes") {
		e.Write("skills/"+name+"/SKILL.md", skillFile(name, "Counts "+name+"."))
	}
	folded := e.OK("lint")
	testenv.Contains(t, filepath.ToSlash(folded), "skills/ants/SKILL.md:3: when-to-use: ", "skills/dogs/SKILL.md:3 and 2 more")
	for out, want := range map[string]int{folded: 1, e.OK("lint", "--all"): 6, e.OK("lint", "--json"): 6} {
		if got := strings.Count(out, "when-to-use"); got != want {
			t.Errorf("the rule comes %d times, want %d, in\n%s", got, want, out)
		}
	}
}

func TestBuiltinSkillsPassTheirOwnChecks(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.OK("lint", "--strict", filepath.Join(testenv.Root(), "skill", "builtin"))
	var report struct{ Passed int }
	if e.JSON(&report, "test", "rust-expert", "comprehensive-testing"); report.Passed < 20 {
		t.Errorf("only %d tests ran", report.Passed)
	}
}

func TestTriggersAreTestedAmongTheUsersOtherSkills(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Write("drafts/bills/SKILL.md", skillFile("bills", "Drafts an invoice from a timesheet.\ntriggers: [timesheet]"))
	e.Write("drafts/bills/evals/triggers.json", "\uFEFF[\r\n"+`{"query": "bill this timesheet", "should_trigger": true}, // easy
		{"query": "remind the client of the overdue timesheet", "should_trigger": true},
		{"query": "what is a timesheet?", "should_trigger": false},
	]`)
	testenv.Lacks(t, fails(t, e.Run("test", "drafts"), "triggers.json:4: trigger: ", "should not trigger bills", "keyword"), "json:3")

	e.Write("~/.config/sage/skills/chase/SKILL.md", skillFile("chase", "Chases a late payment.\npriority: 5\ntriggers: [overdue timesheet]"))
	fails(t, e.Run("test", "drafts"), "triggers.json:3: trigger: ", "chase wins", "overdue timesheet", "1 passed, 2 failed")
}

func TestTestsThatCannotRunFail(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Write(".sage/skills/a/SKILL.md", skillFile("a", "Counts sheep."))
	fails(t, e.Run("test"), "no skill here has trigger tests")
	fails(t, e.Run("test", "nowhere"), "neither a path nor")
	for content, want := range map[string]string{
		"[\n{\"query\": \"x\"}]":                               ":2: tests: a test lacks",
		"[\n\n{\"query\": \"x\", \"should_trigger\": \"no\"}]": ":3: tests: should_trigger cannot be a JSON string",
		"[\n{\"query\" \"x\"}]":                                ":2: tests: this is not JSON",
		"[]":                                                   ":1: tests: there are no tests",
	} {
		e.Write(".sage/skills/a/evals/triggers.json", content)
		fails(t, e.Run("test"), want)
	}

	e.Write(".claude/skills/a/SKILL.md", skillFile("a", "Counts goats."))
	e.Write(".claude/skills/a/evals/triggers.json", `[{"query": "/a", "should_trigger": true}]`)
	e.Write(".claude/skills/b/SKILL.md", "---\n")
	fails(t, e.Run("test", ".claude/skills"), "hides this skill", "never closes")
}

func TestTriggerTestsIgnoreWhatWasLearned(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	const query = "wrap up the zorblax quarter"
	e.Write(".sage/skills/ledger/SKILL.md", skillFile("ledger", "Tidies a ledger."))
	e.Write(".sage/skills/ledger/evals/triggers.json", `[{"query": "`+query+`", "should_trigger": true}]`)
	before := fails(t, e.Run("test", "--json"))
	testenv.Lacks(t, e.OK("search", query, "--json"), "ledger")

	client := e.Serve(nil)
	client.Call("capability_catalog", `{"query": "`+query+`"}`)
	client.Call("capability_skill_show", `{"name": "ledger"}`)
	testenv.Eventually(t, "the wording is learned", func() bool { return strings.Contains(e.OK("search", query, "--json"), "ledger") })

	if after := fails(t, e.Run("test", "--json")); after != before {
		t.Errorf("the result changed from\n%s\nto\n%s", before, after)
	}
}
