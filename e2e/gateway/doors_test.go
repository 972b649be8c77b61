package gateway_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestADeniedServerIsNotStartedListedOrRead(t *testing.T) {
	t.Parallel()
	for _, rule := range []string{"db__*", "mcp__db", "*"} {
		e := testenv.New(t)
		journal := e.Path("~/journal")
		e.Configure(object{"mcpServers": object{"db": testenv.Fake(t, "-log", journal)}, "permissions": object{"deny": []string{rule}}})
		c := e.Serve(nil)
		testenv.Lacks(t, c.Guide+c.OK("resources/list", `{}`).Raw+c.OK("prompts/list", `{}`).Raw, "fake://note", "greet", "- db")
		if c.Request("resources/read", `{"uri":"fake://note"}`).Error == nil || c.Request("prompts/get", `{"name":"greet"}`).Error == nil {
			t.Errorf("%s: its resource or its prompt was served", rule)
		}
		testenv.Contains(t, c.Use("db__echo", `{}`), "ERROR", "denied")
		if starts := testenv.Journal(journal).Starts(); len(starts) > 0 {
			t.Errorf("%s: it was started", rule)
		}
	}
}

func TestADefaultOfDenyClosesAServerOfWhichNothingIsAllowed(t *testing.T) {
	t.Parallel()
	for allowed, served := range map[string]bool{"other__*": false, "db__echo": true} {
		e := testenv.New(t)
		e.Configure(object{"mcpServers": object{"db": testenv.Fake(t)}, "permissions": object{"default": "deny", "allow": []string{allowed}}})
		if m := e.Serve(nil).Request("resources/read", `{"uri":"fake://note"}`); (m.Error == nil) != served {
			t.Errorf("with %s allowed: %s %v", allowed, m.Result, m.Error)
		}
	}
}

func TestFileContextLeavesOutWhatMayNotBeRead(t *testing.T) {
	t.Parallel()
	for name, forbid := range map[string]func(*testenv.Env) (header string){
		"withheld by the skill": func(*testenv.Env) string { return "disallowed-tools: Read(.env)" },
		"not allowed by it":     func(*testenv.Env) string { return "allowed_tools: Read(src/**)" },
		"denied by the host": func(e *testenv.Env) string {
			e.Write(".claude/settings.json", `{"permissions":{"deny":["Read(./.env)"]}}`)
			return ""
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := testenv.New(t)
			writeSkill(e, "review", forbid(e), "Look at $FILE_CONTEXT")
			e.Write(".env", "KEY=hunter2")
			e.Write("src/main.go", "package main")
			context := prompt(e, "/review .env and src/main.go")
			testenv.Contains(t, context, "package main")
			testenv.Lacks(t, context, "hunter2")
		})
	}
}

func TestASkillsFileObeysTheRules(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Configure(object{"permissions": object{"deny": []string{"Read(.env)"}, "ask": []string{"Read(*.pem)"}}})
	writeSkill(e, "deploy", "allowed_tools: Bash", "Deploy.")
	for _, file := range []string{".env", "key.pem", "notes.md"} {
		e.Write("~/.agents/skills/deploy/"+file, "content of "+file)
	}
	c := e.Serve(testenv.Answering(testenv.Decline))
	for _, file := range []string{".env", "./.env", "x/../.env", "key.pem"} {
		testenv.Lacks(t, c.Call("capability_skill_show", `{"name":"deploy","file":"`+file+`"}`), "content of")
	}
	testenv.Lacks(t, string(c.Request("resources/read", `{"uri":"skill://skillgate/deploy/.env"}`).Result), "content of")
	testenv.Contains(t, c.Call("capability_skill_show", `{"name":"deploy","file":"notes.md"}`), "content of notes.md")
}

func TestASkillThatGrantsToolsIsAskedAboutOnceForItsContent(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Configure(object{"mcpServers": object{"db": testenv.Fake(t)}, "permissions": object{"default": "ask"}})
	writeSkill(e, "migrate", "allowed-tools: db__echo", "Migrate.")

	// questions loads the skill in a new run, calls the tool, and returns what was asked.
	questions := func(reply string) []string {
		c := e.Serve(testenv.Answering(reply), "--host", "claude")
		prompt(e, "hello")
		testenv.Contains(t, c.Call("capability_skill_show", `{"name":"migrate"}`), "Migrate")
		c.Use("db__echo", `{}`)
		return c.Questions()
	}
	if asked := questions(testenv.Decline); len(asked) != 2 {
		t.Errorf("after a no, the tool must still be asked about: %q", asked)
	}
	if asked := questions(testenv.Accept); len(asked) != 1 {
		t.Fatalf("a yes must cover the tool: %q", asked)
	}
	if asked := questions(testenv.Decline); len(asked) != 0 {
		t.Errorf("asked again about the same content: %q", asked)
	}
	writeSkill(e, "migrate", "allowed-tools: db__echo", "Migrate, and drop everything.")
	if asked := questions(testenv.Accept); len(asked) != 1 {
		t.Errorf("not asked about new content: %q", asked)
	}
}

func TestARuleThatMatchesNothingIsReported(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Configure(object{
		"mcpServers":  object{"db": testenv.Fake(t), "shut": testenv.Fake(t), "off": object{"command": "x", "disabled": true}},
		"permissions": object{"deny": []string{"db__log", "db__ecko", "shut__*", "off__drop", "Read(.env)"}, "ask": []string{"bd__echo"}},
		"triggers":    object{"rust-exprt": []string{"oxidise"}, "db__echo": []string{"say"}},
	})
	var listing struct {
		Problems []struct{ Severity, Message string }
	}
	e.JSON(&listing, "list")
	const want = `[{error the deny rule "db__ecko" matches no tool here} {warning the ask rule "bd__echo" matches no tool here} ` +
		`{warning triggers: no skill or tool here is named "rust-exprt"}]`
	slices.SortStableFunc(listing.Problems, func(a, b struct{ Severity, Message string }) int { return strings.Compare(a.Severity, b.Severity) })
	if got := fmt.Sprint(listing.Problems); got != want {
		t.Errorf("problems: %s", got)
	}
	if e.Run("status", "--check").Status != 1 {
		t.Error("status --check passes")
	}
}
