// Package morehosts_test sets up Copilot CLI, Claude Desktop and Zed through the
// built binary, and runs Copilot CLI and Crush against the scripted model.
package morehosts_test

import (
	"os"
	"runtime"
	"slices"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
	"github.com/skillgate/skillgate/internal/testenv/realhost"
)

func TestMain(m *testing.M) { realhost.Main(m) }

type object = map[string]any

func encode(v any) string { return string(wire.Encode(v)) }

func newMachine(t *testing.T) *testenv.Env {
	if runtime.GOOS != "linux" {
		t.Skip("the hosts' folders are given as on Linux")
	}
	t.Parallel()
	return realhost.NewEnv(t)
}

// A database is a server with the tools look, which only reads, query and drop.
type database struct {
	entry   object
	journal testenv.Journal
}

func newDatabase(t *testing.T, env *testenv.Env) database {
	tools := env.Write("~/tools.json", `{"tools": [
		{"name": "look", "description": "Show the schema of a table", "annotations": {"readOnlyHint": true}},
		{"name": "query", "description": "Run a SELECT statement"},
		{"name": "drop", "description": "Delete a table"}]}`)
	journal := env.Path("~/journal")
	return database{testenv.Fake(t, "-tools", tools, "-log", journal), testenv.Journal(journal)}
}

// ran returns the tools that were called since it was last asked.
func (d database) ran() []string {
	var tools []string
	for _, line := range d.journal.Lines(`"tools/call"`) {
		tools = append(tools, gjson.Get(line, "params.name").Str)
	}
	_ = os.Truncate(string(d.journal), 0) // there is none before the first start
	return tools
}

func wantRan(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: %q ran, want %q", what, got, want)
	}
}

// addSkill adds one that no host lists by itself.
func addSkill(env *testenv.Env, name, header string) {
	env.Write("~/.config/sage/skills/"+name+"/SKILL.md", "---\nname: "+name+"\n"+header+"\n---\nINSTRUCTIONS-OF-"+name+"\n")
}

func setUp(env *testenv.Env, args ...string) string {
	return env.OK(append([]string{"setup", "--yes"}, args...)...)
}

// undoes requires that undo gives a file back as it was.
func undoes(t *testing.T, env *testenv.Env, file, original string) {
	t.Helper()
	setUp(env, "--undo")
	if got := env.Read(file); got != original {
		t.Errorf("after undo:\n%s\nwant:\n%s", got, original)
	}
}

// descriptions returns all that a host which drops instructions shows of the gateway.
func descriptions(c *testenv.Client) string {
	return c.OK("tools/list", "{}").Get("tools.#.description").Raw
}

func viaGateway(tool string) realhost.Move {
	return realhost.GatewayCall("capability_call", object{"name": tool, "arguments": object{}})
}
