package permissions_test

import (
	"testing"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestCursorAndVSCodeAskOnce(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	m := newMachine(t)
	m.Configure(fields{"mcpServers": fields{"db": m.db()}, "permissions": rule("allow", "db__update")})
	m.OK("call", "db__drop", "--host", "cursor") // which is not on this machine yet
	m.Write("~/.cursor/mcp.json", "{}")

	vscode := m.session("vscode")
	vscode.want(runs, "query")
	vscode.want(runs, "update")
	vscode.want(hostAsks, "drop")

	cursor := m.session("cursor")
	cursor.want(gatewayAsks, "drop")
	m.writeJSON("~/.cursor/permissions.json", rule("mcpAllowlist", "db:*"))
	cursor.want(runs, "drop")
	m.writeJSON(".cursor/cli.json", fields{"permissions": rule("deny", "Mcp(db:drop)")})
	cursor.want(refused, "drop")
}

func TestAnAgentsRulesHoldBeforeTheServerIsListed(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.Configure(fields{"mcpServers": fields{"db": m.db()}})
	for tool, want := range map[string]string{"db__drop": `"deny"`, "db__query": "{}"} {
		testenv.Contains(t, m.chat("opencode", "one").send("tool.execute.before", fields{
			"tool_name": "skillgate_capability_call", "tool_input": fields{"name": tool},
			"permission": fields{}, "agent_permission": fields{"db_drop": "deny"},
		}), want)
	}
}

func TestCrushAsksUnderTheToolsOwnName(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	m := newMachine(t)
	m.writeJSON("~/.config/crush/crush.json", fields{"mcp": fields{"db": m.db()}, "permissions": rule("allowed_tools", "mcp_db_insert")})
	m.OK("setup", "crush", "--yes")
	m.writeJSON("crush.json", fields{"mcp": fields{"db": rule("disabled_tools", "drop")}})

	c, gateway := m.chat("crush", "one"), m.Serve(nil, "--host", "crush")
	call := func(tool string, arguments fields) (answer, result string) {
		answer = c.beforeTool("mcp_skillgate_"+tool, arguments)
		return answer, gateway.Call(tool, string(wire.Encode(arguments)))
	}
	for tool, want := range map[string][2]string{"insert": {"allow", ""}, "update": {"allow", "capability_discover"}, "drop": {"deny", "ERROR"}} {
		answer, result := call("capability_call", fields{"name": "db__" + tool})
		testenv.Contains(t, answer, want[0])
		testenv.Contains(t, result, want[1])
	}
	call("capability_discover", fields{"name": "db__update"})
	if answer, _ := call("db__update", fields{}); answer != "{}" || m.calls("insert") != 1 || m.calls("update") != 1 || m.calls("drop") != 0 {
		t.Errorf("got %s, and the calls %q", answer, m.log.Lines("tools/call"))
	}
}
