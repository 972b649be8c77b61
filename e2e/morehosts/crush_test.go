package morehosts_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
	"github.com/skillgate/skillgate/internal/testenv/realhost"
)

// Crush is on no npm registry as a program, so this takes the one on PATH.
// It holds for 0.46, which has no hooks, and shows nothing of those.
func TestRealCrush(t *testing.T) {
	program, err := exec.LookPath("crush")
	if err != nil {
		t.Skip("needs crush")
	}
	t.Parallel()
	r := realhost.New(t, realhost.Host{API: realhost.Chat("mcp_skillgate_"), ToolPrefix: "mcp_skillgate_"})
	r.Setenv("CRUSH_DISABLE_PROVIDER_AUTO_UPDATE", "1")
	r.Setenv("CRUSH_DISABLE_METRICS", "1")
	run := func(script ...realhost.Move) []realhost.Request {
		return r.Model.Play(script, func() {
			if out, err := r.Program(program, "run", "--quiet", "tidy up").CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
		})
	}
	db := newDatabase(t, r.Env)
	db.entry["type"] = "stdio"
	db.entry["disabled_tools"] = []string{"drop"}
	addSkill(r.Env, "ship", "description: Release a version")
	model := object{"provider": "mock", "model": "m"}
	r.Write("~/.config/crush/crush.json", encode(object{
		"providers": object{"mock": object{
			"type": "openai-compat", "base_url": r.Model.URL + "/v1", "api_key": "dummy",
			"models": []object{{"id": "m", "name": "m", "context_window": 200_000, "default_max_tokens": 1000}},
		}},
		"models":      object{"large": model, "small": model},
		"mcp":         object{"db": db.entry},
		"permissions": object{"allowed_tools": []string{"mcp_db_query"}},
	}))

	run(realhost.Move{Tool: "mcp_db_query", Arguments: object{}}, realhost.Move{Tool: "mcp_db_drop", Arguments: object{}})
	wantRan(t, "without the gateway", db.ran(), "query")

	setUp(r.Env, "crush")
	requests := run(viaGateway("db__query"), viaGateway("db__drop"), realhost.GatewayCall("capability_skill_show", object{"name": "ship"}))
	wantRan(t, "with the gateway", db.ran(), "query")
	testenv.Contains(t, requests[0].Body, "ship", "capability_catalog")
	testenv.Lacks(t, requests[0].Body, `"name":"mcp_db_query"`)
	testenv.Contains(t, requests[len(requests)-1].Body, "INSTRUCTIONS-OF-ship")

	// "crush run" approves every call. That answers its own question, and not Skillgate's.
	run(viaGateway("db__look"))
	wantRan(t, "a tool that no rule names", db.ran(), "look")
	r.OK("permissions", "ask", "db__look")
	r.Write(".skillgate.json", `{"alwaysOn": ["db__look"]}`)
	r.OK("trust", "--yes")
	requests = run(viaGateway("db__look"), realhost.GatewayCall("db__look", object{}))
	wantRan(t, "a tool that Skillgate asks about", db.ran())
	if got := strings.Count(requests[2].Body, "without run or --yolo"); got != 2 {
		t.Errorf("%d of the two calls were refused with the remedy", got)
	}
}
