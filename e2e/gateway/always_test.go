package gateway_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

// dropAlways calls db__drop in a new gateway, answers "always", and returns what was asked.
func dropAlways(t *testing.T, e *testenv.Env) string {
	t.Helper()
	e.OK("status", "--check")
	c := e.Serve(testenv.Answering(testenv.Always))
	defer c.Stop()
	testenv.Lacks(t, c.Use("db__drop", `{}`), "ERROR")
	return strings.Join(c.Questions(), "\n")
}

func askAbout(e *testenv.Env, server object) {
	e.Configure(object{"mcpServers": object{"db": server}, "permissions": object{"ask": []string{"db__drop"}}})
}

func TestAlwaysIsBoundToAllThatDefinesTheServer(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	e := testenv.New(t)
	server := replay(t, e, "db", tool("drop", "Drop a table"))
	for _, step := range []struct {
		database string
		asks     bool
	}{{"staging", true}, {"staging", false}, {"production", true}, {"staging", false}} {
		server["env"] = object{"DATABASE": step.database}
		askAbout(e, server)
		if asked := dropAlways(t, e); (asked != "") != step.asks {
			t.Errorf("%+v: asked %q", step, asked)
		}
	}
}

func TestAlwaysEndsWhenTheToolChanges(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	drop := tool("drop", "Drop a table")
	askAbout(e, replay(t, e, "db", drop))
	dropAlways(t, e)

	for part, value := range map[string]any{
		"description": "Drop every table",
		"inputSchema": tool("", "", "cascade")["inputSchema"],
		"annotations": object{"destructiveHint": true},
	} {
		drop[part] = value
		replay(t, e, "db", drop)
		testenv.Contains(t, e.OK("status", "--check"), "db__drop has changed", part)
		testenv.Contains(t, dropAlways(t, e), "Changed since you approved it: "+part+".")
	}
	testenv.Lacks(t, e.OK("status")+dropAlways(t, e), "hanged")
}

// The fixture holds "always" for db__echo and db__log, as format 1 stored it.
func TestApprovalsOfFormatOneHoldAndAreBoundAtTheirFirstUse(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	stored, err := os.ReadFile("testdata/approvals-format-1.json")
	if err != nil {
		t.Fatal(err)
	}
	e.Write("~/.local/state/skillgate/approvals.json", string(stored))
	e.Setenv("PATH", filepath.Dir(testenv.Fake(t)["command"].(string)))
	server := object{"command": "fakeserver"}
	runs := func(tool string) bool {
		e.Configure(object{"mcpServers": object{"db": server}, "permissions": object{"default": "ask"}})
		return e.Run("call", tool).Status == 0
	}

	if got := []bool{runs("db__echo"), runs("db__log"), runs("db__echo"), runs("db__inspect")}; !slices.Equal(got, []bool{true, true, true, false}) {
		t.Errorf("echo, log, echo again and inspect ran: %v", got)
	}
	server["env"] = object{"DATABASE": "production"}
	if runs("db__echo") {
		t.Error("the approval was not bound to the server that it was first used for")
	}
}

func TestAToolThatChangedWhileItsServerWasDownIsAskedAboutBeforeItRuns(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	askAbout(e, replay(t, e, "db", tool("drop", "Drop a table")))
	dropAlways(t, e)

	replay(t, e, "db", tool("drop", "Drop every table"))
	c := e.Serve(testenv.Answering(testenv.Decline))
	testenv.Contains(t, c.Use("db__drop", `{}`), "did not approve")
	testenv.Contains(t, strings.Join(c.Questions(), ""), "Changed since you approved it: description.")
}
