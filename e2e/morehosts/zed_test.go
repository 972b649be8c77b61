package morehosts_test

import (
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

const zedSettings = "~/.config/zed/settings.json"

func TestZed(t *testing.T) {
	testenv.Slow(t)
	env := newMachine(t)
	db := newDatabase(t, env)
	addSkill(env, "ship", "description: Release a version")
	original := `// Zed settings
{
  "theme": "One Dark", // mine
  "context_servers": {
    "db": ` + encode(db.entry) + `,
    "postgres": {"source": "extension", "settings": {"database_url": "x"}},
  },
  "agent": {"tool_permissions": {"default": "allow", "tools": {
    "mcp:db:query": {"default": "confirm"},
    "mcp:db:drop": {"default": "deny"},
  }}},
}
`
	env.Write(zedSettings, original)
	testenv.Contains(t, setUp(env), "Zed", "an extension starts it")
	after := env.Read(zedSettings)
	testenv.Contains(t, after, "// mine", `"postgres"`, `"mcp:skillgate:db__query"`)
	testenv.Lacks(t, after, "tools.json", "capability_skill_show")

	zed := env.Serve(nil, "--host", "zed")
	testenv.Contains(t, descriptions(zed), "ship", "db")
	for _, tool := range []string{"db__look", "db__query", "db__drop"} {
		zed.Use(tool, "{}")
	}
	wantRan(t, "through capability_call, which Zed lets through", db.ran(), "look")
	testenv.Contains(t, zed.Use("db__query", "{}"), "capability_discover")
	zed.Call("capability_discover", `{"name":"db__query"}`)
	zed.Call("db__query", "{}")
	wantRan(t, "under the name that Zed asks about", db.ran(), "query")

	env.Write(zedSettings, strings.Replace(after, `"mcp:db:drop"`, `"mcp:db:look"`, 1))
	zed.Use("db__look", "{}")
	zed.Use("db__drop", "{}")
	wantRan(t, "after an edit of the rules", db.ran(), "drop")

	env.Write(zedSettings, after)
	undoes(t, env, zedSettings, original)
}

func TestZedDoesNotRunWhatNobodyWasAskedAbout(t *testing.T) {
	testenv.Slow(t)
	env := newMachine(t)
	db := newDatabase(t, env)
	env.Write(zedSettings, encode(object{"context_servers": object{"db": db.entry}}))
	setUp(env, "zed")
	env.Write(zedSettings, `{"agent": {"tool_permissions": {"default": "allow", "tools": {"mcp:db:drop": {"default": "confirm"}}}}}`)
	zed := env.Serve(nil, "--host", "zed")
	zed.Call("capability_discover", `{"name":"db__drop"}`)
	testenv.Contains(t, zed.Call("db__drop", "{}"), "ERROR", "approval")
	wantRan(t, "with no rule for the new name", db.ran())
}

func TestZedForATeam(t *testing.T) {
	env := newMachine(t)
	original := `{"context_servers": {"docs": {"command": "cat", "args": ["-u"], "timeout": 300}}}`
	env.Write(".zed/settings.json", original)
	setUp(env, "--project", "zed")
	testenv.Contains(t, env.Read(".skillgate.json"), `"docs"`)
	testenv.Contains(t, env.Read(".zed/settings.json"), `"skillgate"`, "300")
	testenv.Lacks(t, env.Read(".zed/settings.json"), env.Home, "tool_permissions")
}
