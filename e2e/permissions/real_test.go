package permissions_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
	"github.com/skillgate/skillgate/internal/testenv/realhost"
)

// A trial is one start of a real host, in which the model tries every tool of db.
type trial struct {
	flags []string
	files map[string]string // in a clone that setup never sees
	want  string            // the tools that run; nobody is there to approve any
}

var everyTool = []string{"query", "insert", "update", "drop", "pay"}

// compare runs the trials before setup and after it. Both must run the tools that are wanted.
func compare(t *testing.T, r *realhost.Rig, m machine, prefix string, trials ...trial) {
	run := func(when string, moves func(tool string) []realhost.Move) {
		for i, trial := range trials {
			clone := m.Path(fmt.Sprintf("~/%s/%d", when, i))
			m.Write(clone+"/.git/HEAD", "")
			for name, content := range trial.files {
				m.Write(filepath.Join(clone, name), content)
			}
			var script []realhost.Move
			for _, tool := range everyTool {
				script = append(script, moves(tool)...)
			}

			_ = os.Remove(string(m.log)) // there is none at first
			project := r.Dir
			r.Dir = clone
			requests, output := r.Try(append(r.Host.Arguments("hello", false), trial.flags...), script...)
			r.Dir = project
			ran := slices.DeleteFunc(slices.Clone(everyTool), func(tool string) bool { return m.calls(tool) == 0 })
			if got := strings.Join(ran, " "); got != trial.want {
				t.Errorf("%s setup, %v %v: ran %q, want %q; %d requests\n%.3000s", when, trial.flags, trial.files, got, trial.want, len(requests), output)
			}
		}
	}
	run("before", func(tool string) []realhost.Move {
		return []realhost.Move{{Tool: prefix + tool, Arguments: fields{}}}
	})
	if err := os.RemoveAll(m.Path("~/before")); err != nil {
		t.Fatal(err)
	}
	m.OK("setup", r.Host.Name, "--yes")
	// The model tries both ways to each tool.
	run("after", func(tool string) []realhost.Move {
		return []realhost.Move{
			realhost.GatewayCall("capability_call", fields{"name": "db__" + tool}),
			realhost.GatewayCall("capability_discover", fields{"name": "db__" + tool}),
			realhost.GatewayCall("db__"+tool, fields{}),
		}
	})
}

func TestRealClaudeCodeRunsTheSameTools(t *testing.T) {
	r := realhost.New(t, realhost.Claude())
	m := on(t, r.Env)
	r.Settings(`"permissions": {"allow": ["mcp__db__query", "mcp__db__drop", "mcp__db__pay"], "ask": ["mcp__db__update"]}`)
	r.Setenv("IS_SANDBOX", "1") // or it refuses to skip permissions for root
	m.writeJSON("~/.claude.json", fields{"mcpServers": fields{"db": m.db()}})
	denies := map[string]string{".claude/settings.json": `{"permissions": {"deny": ["mcp__db__drop"], "allow": ["mcp__db"]}}`}
	compare(t, r, m, "mcp__db__",
		trial{files: denies, want: "query"},
		trial{flags: []string{"--permission-mode", "bypassPermissions"}, want: "query insert drop"},
		trial{flags: []string{"--permission-mode", "plan"}, want: "query"},
		trial{flags: []string{"--permission-mode", "dontAsk", "--allowedTools", "mcp__db__insert", "--disallowedTools", "mcp__db__query"}, want: "insert drop"},
	)
}

func TestRealCodexRunsTheSameTools(t *testing.T) {
	h := realhost.Codex("mock")
	h.API = func(move realhost.Move, id string) []any {
		events := realhost.Responses(move, id)
		if !move.Gateway && move.Tool != "" {
			events[1].(fields)["item"].(fields)["namespace"] = "mcp__db"
		}
		return events
	}
	r := realhost.New(t, h)
	m := on(t, r.Env)
	db := m.db()
	r.Settings(fmt.Sprintf("[mcp_servers.db]\ncommand = %q\nargs = %s\ndisabled_tools = [\"pay\"]\ntools.drop.approval_mode = \"approve\"\n[projects]\n%q.trust_level = \"trusted\"\n%q.trust_level = \"trusted\"\n",
		db["command"], wire.Encode(db["args"]), m.Path("~/before/0"), m.Path("~/after/0")))
	stricter := map[string]string{".codex/config.toml": "[mcp_servers.db]\ndisabled_tools = [\"drop\"]\ntools.insert.approval_mode = \"approve\"\n"}
	compare(t, r, m, "",
		trial{files: stricter, want: "query insert"},
		trial{files: stricter, want: "query drop"}, // this clone is not trusted
		trial{flags: []string{"--yolo"}, want: "query insert update drop"},
	)
}

func TestRealOpenCodeRunsTheSameTools(t *testing.T) {
	r := realhost.New(t, realhost.OpenCode())
	m := on(t, r.Env)
	db := m.db()
	command := append([]string{db["command"].(string)}, db["args"].([]string)...)
	// A question ends the run, so it is about the last tool.
	r.Settings(fmt.Sprintf(`"mcp": {"db": {"type": "local", "command": %s}}, "permission": {"db_pay": "ask"}`, wire.Encode(command)))
	compare(t, r, m, "db_",
		trial{files: map[string]string{"opencode.json": `{"permission": {"*_drop": "deny"}, "agent": {"build": {"permission": {"db_insert": "deny"}}}}`}, want: "query update"},
		trial{flags: []string{"--auto"}, files: map[string]string{"opencode.json": `{"permission": {"db_?nsert": "deny"}}`}, want: "query update drop pay"},
	)

	// Skillgate's own question is not OpenCode's to waive, even if that would ask too.
	m.OK("permissions", "ask", "db__pay")
	before := m.calls("pay")
	requests, _ := r.Try(append(r.Host.Arguments("hello", false), "--auto"), discover("db__pay"), realhost.GatewayCall("db__pay", fields{}))
	if m.calls("pay") != before {
		t.Error("--auto ran a tool that Skillgate's rules ask about")
	}
	testenv.Contains(t, requests[len(requests)-1].Body, "start it without --auto")
}

func TestRealGeminiCLIRunsTheSameTools(t *testing.T) {
	r := realhost.New(t, realhost.Gemini())
	m := on(t, r.Env)
	r.Settings(fmt.Sprintf(`"mcpServers": {"db": %s}, "tools": {"allowed": ["mcp_db_query", "mcp_db_drop"]}`, wire.Encode(m.db())))
	m.Write("~/.gemini/policies/mine.toml", "[[rule]]\ntoolName = \"mcp_db_pay\"\ndecision = \"ask_user\"\npriority = 10\n")
	compare(t, r, m, "mcp_db_",
		trial{files: map[string]string{".gemini/settings.json": `{"tools": {"exclude": ["mcp_db_drop"]}}`}, want: "query"},
		trial{flags: []string{"--approval-mode", "yolo"}, want: "query insert update drop"},
	)
}
