// Package commands_test checks list, search, route, show, call, status and
// trust through the built binary.
package commands_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skillgate/skillgate/internal/testenv"
)

type listing struct {
	Skills []struct {
		Name, Description, Source, Path, Server string
		Hides                                   []string
	}
	Tools    []struct{ Name, Server, Tool string }
	Problems []struct {
		Path, Severity, Message string
		Line                    int
	}
}

func list(e *testenv.Env, flags ...string) (l listing) {
	e.JSON(&l, append([]string{"list"}, flags...)...)
	return l
}

func (l listing) sources() map[string]string {
	sources := map[string]string{}
	for _, s := range l.Skills {
		sources[s.Name] = s.Source
	}
	return sources
}

func skillFile(name, description string, header ...string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: %s\n%s\n---\nThe steps of %s.\n", name, description, strings.Join(header, "\n"), name)
}

func TestRoutesToABuiltInSkillWithNothingSetUp(t *testing.T) {
	e := testenv.New(t)
	testenv.Contains(t, e.OK("route", "fix the borrow checker error in src/main.rs"), "recommend", "rust-expert")
	testenv.Contains(t, e.OK("route", "--explain", "write unit tests for the parser"), "comprehensive-testing", "keyword: unit tests")

	for prompt, want := range map[string]string{
		"thanks, go on":             `{"outcome":"none","matches":[],"expanded":[]}`,
		"/rust-expert tidy this up": `"expanded":["rust-expert"]`,
	} {
		testenv.Contains(t, e.OK("route", "--json", prompt), want)
	}
	testenv.Contains(t, e.OK("route", "--json", "--file", "src/lib.rs", "tidy this up"), `"name":"rust-expert"`, `"tier":"extension"`)
}

func TestSourcesInOrderOfPrecedence(t *testing.T) {
	e := testenv.New(t)
	e.Write(".sage/skills/deploy/SKILL.md", skillFile("deploy", "The project's."))
	hidden := e.Write("~/.config/sage/skills/deploy.md", skillFile("deploy", "The user's."))
	e.Write("~/.agents/skills/greet/SKILL.md", skillFile("greet", "Beats the server's prompt."))
	e.Write("~/team/notes/SKILL.md", skillFile("notes", "From skillPaths."))
	e.Write("~/remote/rust-expert/SKILL.md", skillFile("rust-expert", "Beats the built-in one."))
	e.Configure(map[string]any{
		"skillPaths": []string{"~/team"},
		"mcpServers": map[string]any{"fake": testenv.Fake(t, "-skills", e.Path("~/remote"))},
	})
	e.Dir = filepath.Dir(e.Write("src/deep/file.txt", ""))

	l := list(e)
	want := map[string]string{
		"deploy": "project", "greet": "user", "notes": "user",
		"fake:greet": "mcp", "rust-expert": "mcp", "comprehensive-testing": "builtin",
	}
	if diff := cmp.Diff(want, l.sources()); diff != "" {
		t.Error(diff)
	}
	testenv.Contains(t, e.OK("list"), "hides "+hidden, "mcp:fake")
	testenv.Contains(t, e.OK("show", "rust-expert"), "MCP server fake", "The steps of rust-expert.")

	if got := list(e, "--skills", e.Path("~/team"), "--config", e.Write("~/empty.json", "{}")).sources(); len(got) != 1 || got["notes"] == "" {
		t.Errorf("--skills and --config left %v", got)
	}
}

func TestBrokenSkillIsAProblemAndTheRestLoad(t *testing.T) {
	e := testenv.New(t)
	e.Write("skills/good/SKILL.md", skillFile("good", "Loads."))
	broken := e.Write("skills/broken/SKILL.md", skillFile("broken", "Does not.", "allowed_tools: Bash(git"))

	l := list(e, "--skills", "skills")
	if len(l.Skills) != 1 || len(l.Problems) != 1 {
		t.Fatalf("%+v", l)
	}
	if p := l.Problems[0]; p.Path != broken || p.Line != 4 || p.Severity != "error" {
		t.Errorf("%+v", p)
	}
	testenv.Contains(t, e.Run("search", "--skills", "skills", "good").Stderr, "1 skill file did not load")
}

func TestEveryEditIsSeenAtOnce(t *testing.T) {
	e := testenv.New(t)
	describe := func() (all string) {
		for _, s := range list(e).Skills {
			if s.Source == "project" {
				all += s.Name + "=" + s.Description + " "
			}
		}
		return all
	}
	describe()

	path := e.Write(".agents/skills/a/SKILL.md", skillFile("a", "one"))
	info, _ := os.Stat(path)
	for _, step := range []struct {
		edit func()
		want string
	}{
		{func() {}, "a=one "},
		{func() { e.Write(path, skillFile("a", "two")) }, "a=two "},
		{func() { e.Write(".agents/skills/a/deep/b/SKILL.md", skillFile("b", "new")) }, "a=two b=new "},
		{func() { _ = os.RemoveAll(e.Path(".agents/skills/a/deep")) }, "a=two "},
		{func() { _ = os.Chtimes(path, info.ModTime(), info.ModTime()) }, "a=two "},
		{func() { _ = os.RemoveAll(e.Path(".agents")) }, ""},
	} {
		if step.edit(); describe() != step.want {
			t.Fatalf("got %q, want %q", describe(), step.want)
		}
	}
}

func TestWarmCommandsStartNoServer(t *testing.T) {
	e := testenv.New(t)
	called, idle := testenv.Journal(e.Path("called.log")), testenv.Journal(e.Path("idle.log"))
	e.Configure(map[string]any{"mcpServers": map[string]any{
		"called": testenv.Fake(t, "-log", string(called)), "idle": testenv.Fake(t, "-log", string(idle)),
	}})
	testenv.Contains(t, e.OK("search", "--limit", "1", "idle__ecko"), "idle__echo")
	e.OK("list")
	e.OK("status")
	e.OK("route", "echo this")
	e.OK("call", "called__echo")
	if len(called.Starts()) != 2 || len(idle.Starts()) != 1 {
		t.Errorf("starts: called %d, idle %d; want 2 and 1", len(called.Starts()), len(idle.Starts()))
	}
}

func TestWorksWithoutAWritableCache(t *testing.T) {
	e := testenv.New(t)
	e.Setenv("XDG_CACHE_HOME", e.Write("a-file", ""))
	e.Configure(map[string]any{"mcpServers": map[string]any{"fake": testenv.Fake(t), "gone": map[string]any{"command": "no-such-program"}}})
	testenv.Contains(t, e.OK("call", "fake__echo", `{"a":1}`), `{"a":1}`)
	testenv.Contains(t, e.OK("status"), "no-such-program")
}

func TestBatchAnswersStayInStep(t *testing.T) {
	input := "\ufeff{\"query\": \"rust-expert\"}\r\n\r\nnot json\r\n{\"query\": \"comprehensive-testng\", \"id\": 3}"
	r := testenv.New(t).Pipe(input, "search", "-")
	var got []string
	for line := range strings.Lines(r.Stdout) {
		var answer struct {
			Matches []struct{ Name string }
			Error   string
		}
		if err := json.Unmarshal([]byte(line), &answer); err != nil {
			t.Fatal(err)
		}
		got = append(got, fmt.Sprint(answer.Matches[:min(1, len(answer.Matches))], answer.Error))
	}
	want := []string{"[{rust-expert}]", `[]line 3 is not a JSON object with a "query" string`, "[{comprehensive-testing}]"}
	if diff := cmp.Diff(want, got); diff != "" || r.Status != 1 {
		t.Errorf("status %d\n%s", r.Status, diff)
	}
}

func TestShowFillsInTheMessageAndItsFiles(t *testing.T) {
	e := testenv.New(t)
	e.Write(".sage/skills/review.md", "---\ndescription: Reviews.\n---\nOn $ARGUMENTS, for: $USER_MESSAGE\n$FILE_CONTEXT\n")
	e.Write("named.go", "package named")
	e.Write("given.go", "package given")
	e.Write("key.pem", "a denied secret")
	e.Write("big.txt", strings.Repeat("long line\n", 10_000))
	e.Write("~/outside.txt", "an outside secret")
	e.Configure(map[string]any{"permissions": map[string]any{"deny": []string{"Read(*.pem)"}}})

	out := e.OK("show", "review", "the parser", "--file", "given.go", "--file", "big.txt", "--message", "see named.go, ./key.pem and ../outside.txt")
	testenv.Contains(t, out, "On the parser, for: see named.go", "package named", "package given", "[cut here")
	testenv.Lacks(t, out, "secret")
	if len(out) > 34<<10 {
		t.Errorf("%d bytes", len(out))
	}
}

func TestTextCannotDriveTheTerminal(t *testing.T) {
	e := testenv.New(t)
	e.Write(".sage/skills/x.md", "---\ndescription: \"clears \\e[2J the screen\"\n---\nBody.\n")
	out := e.OK("list")
	testenv.Contains(t, out, "the screen")
	testenv.Lacks(t, out, "\x1b")
}

func TestExitStatuses(t *testing.T) {
	e := testenv.New(t)
	for line, want := range map[string]struct {
		status  int
		message string
	}{
		"lst":                        {2, "list"},
		"list --nope":                {2, "unknown flag"},
		"search":                     {2, "skillgate search --help"},
		"search x --kind thing":      {2, "tool, skill"},
		"search x --limit 0":         {2, "--limit"},
		"list --host emacs":          {2, "claude, codex"},
		"call x [1]":                 {2, "JSON object"},
		"show rust-exprt":            {1, "nearest are rust-expert"},
		"list --config missing.json": {1, "missing.json"},
		"list --skills missing":      {1, "missing"},
	} {
		r := e.Run(strings.Fields(line)...)
		if r.Status != want.status || r.Stdout != "" || !strings.Contains(r.Stderr, want.message) {
			t.Errorf("%s: %+v, want %+v", line, r, want)
		}
	}
	testenv.Contains(t, e.OK("--version"), "skillgate ")
}
