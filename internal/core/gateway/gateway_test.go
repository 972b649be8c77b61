package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/testenv"
)

type object = map[string]any

// openWith returns a gateway for a user with this configuration and these files.
func openWith(t *testing.T, settings object, files map[string]string) *Gateway {
	t.Helper()
	home := testenv.Isolate(t)
	for name, content := range files {
		testenv.WriteFile(t, filepath.Join(home, name), content)
	}
	if settings != nil {
		content, _ := json.Marshal(settings)
		testenv.WriteFile(t, config.UserFile(), string(content))
	}
	testenv.WriteFile(t, filepath.Join(home, "project", ".git", "HEAD"), "")
	return reopen(t)
}

func reopen(t *testing.T) *Gateway {
	t.Helper()
	g, err := Open(Options{Config: config.Options{Dir: filepath.Join(config.Home(), "project")}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = g.Close() })
	return g
}

// use makes a call as a model would, and returns the text that it reads.
func use(t *testing.T, r *Run, caller Caller, name, arguments string) string {
	t.Helper()
	result, err := r.Call(t.Context(), Call{Name: name, Arguments: json.RawMessage(arguments)}, caller)
	if err != nil {
		t.Fatal(err)
	}
	text, failed := ResultText(result)
	if failed {
		return "ERROR " + text
	}
	return text
}

func nativeTools(r *Run) (names []string) {
	for _, tool := range r.Tools() {
		if !IsCapability(tool.Name) {
			names = append(names, tool.Name)
		}
	}
	return names
}

func register(t *testing.T, g *Gateway, name, description string) {
	t.Helper()
	definition, _ := json.Marshal(object{"name": name, "description": description, "inputSchema": object{"type": "object"}})
	err := g.Register(name, definition, func(context.Context, json.RawMessage) (json.RawMessage, error) { return TextResult("ran " + name), nil })
	if err != nil {
		t.Fatal(err)
	}
}

func TestToolIsDormantUntilDiscoveredAndOnlyInThatRun(t *testing.T) {
	testenv.Slow(t)
	g := openWith(t, object{"mcpServers": object{"s": testenv.Fake(t, "-instructions", "Be brief.")}, "alwaysOn": []string{"s__log"}}, nil)
	run, other := g.NewRun(), g.NewRun()

	testenv.Contains(t, use(t, run, Caller{}, Catalog, `{"query":"s__ecko"}`), "s__echo", `"type":"object"`, "Be brief.")
	testenv.Contains(t, use(t, run, Caller{}, Discover, `{"name":"s__ecko"}`), "ERROR", "nearest are s__echo")
	testenv.Contains(t, use(t, run, Caller{}, CallTool, `{"name":"s__echo "}`), "ERROR", "nearest are s__echo")
	testenv.Contains(t, use(t, run, Caller{}, "s__echo", `{}`), "ERROR", "not active")
	testenv.Lacks(t, use(t, run, Caller{}, Discover, `{"name":"s__echo"}`), "ERROR", "Be brief.")
	if got := use(t, run, Caller{}, "s__echo", `{"n":9007199254740993}`); got != `{"n":9007199254740993}` {
		t.Errorf("native call gave %s", got)
	}
	if diff := cmp.Diff([][]string{{"s__log", "s__echo"}, {"s__log"}}, [][]string{nativeTools(run), nativeTools(other)}); diff != "" {
		t.Error(diff)
	}

	run.End()
	testenv.Contains(t, use(t, run, Caller{}, "s__echo", `{}`), "not active")
	testenv.Contains(t, use(t, run, Caller{}, "s__log", `{}`), "logged")
}

func TestInstructionsJoinAResultOnlyIfTheModelWouldMissThem(t *testing.T) {
	g := openWith(t, object{"mcpServers": object{"s": testenv.Fake(t, "-instructions", "Be brief.")}}, nil)
	run, call := g.NewRun(), `{"name":"s__echo"}`
	testenv.Lacks(t, use(t, run, Caller{}, CallTool, call), "Be brief.")
	testenv.Lacks(t, use(t, run, Caller{}, Catalog, `{"query":"return text"}`), "Be brief.")
	testenv.Contains(t, use(t, run, Caller{}, CallTool, call), "Be brief.")
	testenv.Lacks(t, use(t, run, Caller{}, CallTool, call), "Be brief.")
}

func TestArgumentsOfCapabilityCall(t *testing.T) {
	run := openWith(t, object{"mcpServers": object{"s": testenv.Fake(t)}}, nil).NewRun()
	for rest, want := range map[string]string{
		``:                             `{}`,
		`,"arguments":null`:            `{}`,
		`,"arguments":"{\"a\":\"1\"}"`: `{"a":"1"}`,
		`,"arguments":"a.txt"`:         "ERROR the arguments are a string",
		`,"arguments":""`:              "ERROR the arguments are a string",
		`,"arguments":"\"{}\""`:        "ERROR the arguments must be a JSON object",
		`,"arguments":[1]`:             "ERROR the arguments must be a JSON object",
		`,"path":"a.txt"`:              "ERROR the tool's own arguments",
	} {
		if got := use(t, run, Caller{}, CallTool, `{"name":"s__echo"`+rest+`}`); !strings.HasPrefix(got, want) {
			t.Errorf("%s gave %s, want %s", rest, got, want)
		}
	}
}

func TestAskIsPerToolAndAlwaysIsRemembered(t *testing.T) {
	g := openWith(t, object{"mcpServers": object{"s": testenv.Fake(t)}, "permissions": object{"default": "ask"}}, nil)
	var asked []string
	answering := func(answer Answer) Caller {
		return Caller{Confirm: func(_ context.Context, q Question) (Answer, error) {
			asked = append(asked, q.Tool)
			return answer, nil
		}}
	}
	echo, log := `{"name":"s__echo"}`, `{"name":"s__log"}`

	testenv.Contains(t, use(t, g.NewRun(), Caller{}, CallTool, echo), "ERROR", "cannot ask", config.UserFile())
	testenv.Contains(t, use(t, g.NewRun(), answering(No), CallTool, echo), "ERROR", "did not approve")
	testenv.Lacks(t, use(t, g.NewRun(), answering(Once), CallTool, echo), "ERROR")
	testenv.Lacks(t, use(t, g.NewRun(), answering(Always), CallTool, echo), "ERROR")

	later := reopen(t).NewRun()
	testenv.Lacks(t, use(t, later, answering(No), CallTool, echo), "ERROR")
	testenv.Contains(t, use(t, later, answering(No), CallTool, log), "ERROR")
	testenv.Contains(t, use(t, later, Caller{User: "another"}, CallTool, echo), "ERROR")
	if diff := cmp.Diff([]string{"s__echo", "s__echo", "s__echo", "s__log"}, asked); diff != "" {
		t.Error(diff)
	}

	parked := errors.New("ask later")
	_, err := later.Call(t.Context(), Call{Name: CallTool, Arguments: json.RawMessage(log)}, Caller{
		Confirm: func(context.Context, Question) (Answer, error) { return No, parked },
	})
	if !errors.Is(err, parked) {
		t.Errorf("the caller's own error came back as %v", err)
	}
}

func TestRestrictionsIntersectAndEndWithTheRun(t *testing.T) {
	g := openWith(t, nil, map[string]string{
		".agents/skills/narrow.md": "---\nallowed_tools: a, b\nmodel: haiku\n---\nNarrow.",
		".agents/skills/other.md":  "---\nallowed_tools: b, c\n---\nOther.",
	})
	for _, name := range []string{"a", "b", "c"} {
		register(t, g, name, "Does lettering.")
	}
	runnable := func(r *Run) (names string) {
		for _, name := range []string{"a", "b", "c"} {
			if use(t, r, Caller{}, CallTool, fmt.Sprintf(`{"name":%q}`, name)) == "ran "+name {
				names += name
			}
		}
		return names
	}

	run := g.NewOwnedRun()
	if _, err := run.Prompt(t.Context(), "/narrow now", nil); err != nil || runnable(run) != "ab" || run.Model() != "haiku" {
		t.Fatalf("after /narrow: %q, model %q, %v", runnable(run), run.Model(), err)
	}
	use(t, run, Caller{}, SkillShow, `{"name":"other"}`)
	testenv.Contains(t, use(t, run, Caller{}, Discover, `{"name":"c"}`), "ERROR", "narrow")
	testenv.Lacks(t, use(t, run, Caller{}, Catalog, `{"query":"lettering"}`), "tool a", "tool c")
	if runnable(run) != "b" {
		t.Errorf("with both skills: %q", runnable(run))
	}
	if run.End(); runnable(run) != "abc" || run.Model() != "" {
		t.Errorf("after the run: %q, model %q", runnable(run), run.Model())
	}

	hosted := g.NewRun()
	testenv.Contains(t, use(t, hosted, Caller{}, SkillShow, `{"name":"narrow"}`), "Narrow.", "use only these tools: a, b")
	if runnable(hosted) != "abc" {
		t.Errorf("a run that may never end was restricted to %q", runnable(hosted))
	}
}

func TestOnlyTrustedSkillsPreapprove(t *testing.T) {
	const grant = "---\nallowed-tools: a, b\n---\nGrants."
	g := openWith(t, object{"permissions": object{"default": "ask", "ask": []string{"b"}}}, map[string]string{
		".agents/skills/mine.md": grant, "project/.agents/skills/theirs.md": grant,
	})
	runs := func(g *Gateway, skill, tool string) bool {
		run := g.NewOwnedRun()
		if _, err := run.Prompt(t.Context(), "/"+skill, nil); err != nil {
			t.Fatal(err)
		}
		return use(t, run, Caller{}, CallTool, fmt.Sprintf(`{"name":%q}`, tool)) == "ran "+tool
	}
	register(t, g, "a", "")
	register(t, g, "b", "")
	if got := []bool{runs(g, "mine", "a"), runs(g, "mine", "b"), runs(g, "theirs", "a")}; !slices.Equal(got, []bool{true, false, false}) {
		t.Errorf("the user's grant, one against an ask rule, the project's: %v", got)
	}

	if err := g.Config().Trust.Grant(t.Context()); err != nil {
		t.Fatal(err)
	}
	trusted := reopen(t)
	if register(t, trusted, "a", ""); !runs(trusted, "theirs", "a") {
		t.Error("a trusted project's grant was ignored")
	}
}

func TestUserOnlySkillStaysFromTheModel(t *testing.T) {
	g := openWith(t, nil, map[string]string{".agents/skills/launch.md": "---\ndescription: Fires rockets.\ndisable-model-invocation: true\n---\nGo to $ARGUMENTS."})
	run := g.NewRun()
	testenv.Lacks(t, g.Guide()+g.fullGuide(g.known()).instructions+use(t, run, Caller{}, Catalog, `{}`)+use(t, run, Caller{}, Catalog, `{"query":"launch rockets"}`)+
		use(t, run, Caller{}, SkillShow, `{"name":"launc"}`), "launch", "rockets")
	testenv.Contains(t, use(t, run, Caller{}, SkillShow, `{"name":"launch"}`), "ERROR only the user")

	if _, err := run.Prompt(t.Context(), "/launch Mars", nil); err != nil {
		t.Fatal(err)
	}
	testenv.Contains(t, use(t, run, Caller{}, SkillShow, `{"name":"launch"}`), "Go to Mars.")
}

func TestSearchSaysWhatItLacks(t *testing.T) {
	testenv.Slow(t)
	g := openWith(t, object{"mcpServers": object{
		"ok": testenv.Fake(t), "hung": testenv.Fake(t, "-fault", "mute"), "gone": object{"command": "no-such-program"},
	}}, nil)
	run := g.NewRun()
	testenv.Lacks(t, use(t, run, Caller{}, CallTool, `{"name":"ok__echo"}`), "ERROR")
	testenv.Contains(t, use(t, run, Caller{}, Catalog, `{"query":"echo"}`), "ok__echo", "search again shortly: hung", "says why): gone")
	testenv.Contains(t, use(t, run, Caller{}, CallTool, `{"name":"gone__x"}`), "ERROR", "no-such-program")
}

func TestActivationsAreCappedAndLapse(t *testing.T) {
	g := openWith(t, nil, nil)
	for i := range maxActiveTools + 1 {
		register(t, g, fmt.Sprint("t", i), "")
	}
	g.known()
	synctest.Test(t, func(t *testing.T) {
		run := g.NewRun()
		for i := range maxActiveTools + 1 {
			time.Sleep(time.Minute)
			run.activate(fmt.Sprint("t", i))
			run.keepActive("t0")
		}
		if active := nativeTools(run); len(active) != maxActiveTools || active[0] != "t0" || active[1] != "t2" {
			t.Errorf("active: %q", active)
		}
		time.Sleep(idleLapse + time.Second)
		if active := nativeTools(run); active != nil {
			t.Errorf("still active: %q", active)
		}
	})
}

func TestSwitchedOffListsEverything(t *testing.T) {
	openWith(t, object{"mcpServers": object{"s": testenv.Fake(t)}, "permissions": object{"deny": []string{"s__log"}}}, nil)
	t.Setenv(SwitchVariable, "0")
	g := reopen(t)
	g.Snapshot(t.Context(), live.Complete)
	run := g.NewRun()

	if tools := nativeTools(run); !slices.Contains(tools, "s__echo") || slices.Contains(tools, "s__log") || len(run.Tools()) != len(tools)+1 {
		t.Errorf("tools: %q", tools)
	}
	testenv.Contains(t, g.Guide(), "- rust-expert: ", "- comprehensive-testing: ")
	testenv.Lacks(t, use(t, run, Caller{}, "s__echo", `{}`), "ERROR")
	testenv.Contains(t, use(t, run, Caller{}, "s__log", `{}`), "ERROR", "denied")
	testenv.Contains(t, use(t, run, Caller{}, SkillShow, `{"name":"rust-expert"}`), "<active_skill>")
}

func TestPromptArguments(t *testing.T) {
	for line, want := range map[string]map[string]string{
		``:                         {},
		`Paris`:                    {"city": "Paris"},
		`"New York" the big state`: {"city": "New York", "state": "the big state"},
		`state=TX Austin a=b`:      {"city": "Austin a=b", "state": "TX"},
		`{"state":"TX"}`:           {"state": "TX"},
		`null`:                     {"city": "null"},
	} {
		if diff := cmp.Diff(want, promptArguments([]string{"city", "state"}, line)); diff != "" {
			t.Errorf("%s: %s", line, diff)
		}
	}
}
