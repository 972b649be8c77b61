package morehosts_test

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestClaudeDesktop(t *testing.T) {
	testenv.Slow(t)
	const file = "~/.config/Claude/claude_desktop_config.json"
	env := newMachine(t)
	env.Setenv("XDG_STATE_HOME", env.Path("~/state"))
	env.Setenv("DOCS_TOKEN", "not-to-be-copied")
	env.Configure(object{"mcpServers": object{"docs": object{"command": "cat", "env": object{"KEY": "${DOCS_TOKEN}"}, "disabled": true}}})
	db := newDatabase(t, env)
	addSkill(env, "ship", "description: Release a version")
	original := `{"preferences": {"sidebarMode": "chat"}, "mcpServers": {"db": ` + encode(db.entry) + `, "web": {"url": "http://127.0.0.1:1/mcp"}}}`
	env.Write(file, original)

	testenv.Contains(t, setUp(env), "Claude Desktop", "starts only commands", "add DOCS_TOKEN", "permissions deny")
	servers := gjson.Get(env.Read(file), "mcpServers")
	testenv.Contains(t, servers.Get("skillgate").Raw, testenv.Binary(t), "claude-desktop", env.Path("~/state"))
	testenv.Lacks(t, servers.Raw, "tools.json", "not-to-be-copied")

	env.OK("permissions", "deny", "db__drop")
	env.Dir = "/" // where the app starts its servers
	app := env.Serve(nil, "--host", "claude-desktop")
	testenv.Contains(t, descriptions(app), "ship", "db")
	app.Use("db__query", "{}")
	app.Use("db__drop", "{}")
	wantRan(t, "behind the app's own question", db.ran(), "query")
	undoes(t, env, file, original)
}
