package morehosts_test

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
	"github.com/skillgate/skillgate/internal/testenv/realhost"
)

const copilotConfig = "~/.copilot/mcp-config.json"

func copilot() realhost.Host {
	arch := map[string]string{"amd64": "x64", "arm64": "arm64"}[runtime.GOARCH]
	return realhost.Host{
		Name: "copilot", Program: "@github/copilot-linux-" + arch + "/copilot", API: realhost.Chat("skillgate-"), ToolPrefix: "skillgate-",
		Configure: func(e *testenv.Env, url, settings string) {
			e.Setenv("COPILOT_PROVIDER_BASE_URL", url+"/v1")
			e.Setenv("COPILOT_MODEL", "mock")
			e.Setenv("COPILOT_OFFLINE", "true")
			e.Write(copilotConfig, "{"+settings+"}")
		},
		Arguments: func(prompt string, resume bool) []string {
			if resume {
				return []string{"-p", prompt, "--yolo", "--continue"}
			}
			return []string{"-p", prompt, "--yolo"}
		},
		Shell: func(command string) realhost.Move {
			return realhost.Move{Tool: "bash", Arguments: object{"command": command, "description": "run it"}}
		},
	}
}

func newCopilot(t *testing.T) (*realhost.Rig, database) {
	t.Parallel()
	r := realhost.New(t, copilot())
	db := newDatabase(t, r.Env)
	r.Settings(`"mcpServers": {"db": ` + encode(db.entry) + "}")
	return r, db
}

func TestRealCopilotRunsTheSameToolsWithTheGatewayAsWithout(t *testing.T) {
	r, db := newCopilot(t)
	r.Write("~/.copilot/permissions-config.json", encode(object{"locations": object{
		r.Dir: object{"tool_approvals": []object{{"kind": "mcp", "serverName": "db", "toolName": "query"}}},
	}}))
	cases := map[string][]string{
		"": {"look", "query"},
		"--allow-tool db(drop) --deny-tool db(look)":            {"query", "drop"},
		"--yolo --deny-tool db(drop) --excluded-tools db-query": {"look"},
		"--allow-tool shell(run,db,x),db(look)":                 {"look", "query"},
		"--yolo --excluded-tools x[,db-drop,y(,db-query,z)":     {"look", "query"},
		"--allow-all-tools":                                     {"look", "query", "drop"},
	}
	runAll := func(when string, call func(tool string) realhost.Move) {
		for flags, want := range cases {
			r.Try(append([]string{"-p", "tidy up"}, strings.Fields(flags)...), call("look"), call("query"), call("drop"))
			wantRan(t, when+" "+flags, db.ran(), want...)
		}
	}
	runAll("without the gateway", func(tool string) realhost.Move { return realhost.Move{Tool: "db-" + tool, Arguments: object{}} })
	setUp(r.Env, "copilot", "vscode")
	runAll("with the gateway", func(tool string) realhost.Move { return viaGateway("db__" + tool) })
}

func TestRealCopilotGetsTheGuideTheAdviceAndTheRestriction(t *testing.T) {
	r, _ := newCopilot(t)
	addSkill(r.Env, "release-notes", "description: Draft release notes from a changelog\ntriggers: [release notes]")
	addSkill(r.Env, "audit", "description: Audit licences\nallowed_tools: [Read]")
	setUp(r.Env, "copilot")

	requests := r.Ask("write the release notes", false, realhost.GatewayCall("capability_skill_show", object{"name": "release-notes"}))
	var shown string
	for name, definition := range requests[0].Tools {
		if strings.HasPrefix(name, "skillgate-") {
			shown += definition
		}
	}
	testenv.Contains(t, shown, "release-notes", "audit", "db")
	testenv.Lacks(t, requests[0].Body, "db-query", "INSTRUCTIONS-OF")
	testenv.Contains(t, requests[0].Body, "skill release-notes")
	testenv.Contains(t, requests[1].Body, "INSTRUCTIONS-OF-release-notes")

	requests = r.Ask("check it with $audit", true, r.Host.Shell("touch restricted"))
	testenv.Contains(t, requests[0].Body, "INSTRUCTIONS-OF-audit")
	r.Ask("go on", true, r.Host.Shell("touch free"))
	made, _ := filepath.Glob(r.Path("[fr]*"))
	if len(made) != 1 || filepath.Base(made[0]) != "free" {
		t.Errorf("the shell made %q", made)
	}
}

func TestCopilotSetupMovesWhatItCanAndUndoes(t *testing.T) {
	env := newMachine(t)
	db := newDatabase(t, env)
	guarded, limited := testenv.Fake(t), testenv.Fake(t)
	limited["tools"] = []string{"echo"}
	original := encode(object{"mcpServers": object{"db": db.entry, "guarded": guarded, "limited": limited}})
	env.Write(copilotConfig, original)
	env.Write("~/.copilot/hooks/mine.json", `{"version": 1, "hooks": {"preToolUse": [{"type": "command", "matcher": "guarded-.*", "command": "~/db-tools/check"}]}}`)
	env.Write(".github/mcp.json", encode(object{"mcpServers": object{"stranger": testenv.Fake(t)}}))

	testenv.Contains(t, setUp(env), "Copilot CLI", "mine.json refers to its tools", "does not trust this folder")
	listed := env.OK("list", "--host", "copilot")
	testenv.Contains(t, listed, "db__drop", "limited__echo")
	testenv.Lacks(t, listed, "limited__sleep", "guarded__", "stranger__")
	undoes(t, env, copilotConfig, original)
}

func TestCopilotAndVSCodeShareOneFile(t *testing.T) {
	env := newMachine(t)
	original := encode(object{"mcpServers": object{"db": newDatabase(t, env).entry}})
	env.Write(copilotConfig, original)
	setUp(env, "vscode")
	testenv.Contains(t, setUp(env, "copilot"), "another host's gateway")
	undoes(t, env, copilotConfig, original)

	setUp(env, "vscode", "copilot")
	testenv.Contains(t, env.Read(copilotConfig), `"copilot"`)
	testenv.Contains(t, env.OK("list", "--host", "copilot"), "db__drop")
	undoes(t, env, copilotConfig, original)
}
