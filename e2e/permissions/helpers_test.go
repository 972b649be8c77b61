// Package permissions_test tests, through the built binary, that a tool is
// allowed, asked about or refused as it would be without the gateway.
package permissions_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
	"github.com/skillgate/skillgate/internal/testenv/realhost"
)

func TestMain(m *testing.M) { realhost.Main(m) }

type fields = map[string]any

const ownConfig = "~/.config/skillgate/config.json"

// A machine is a user's, with the server db.
type machine struct {
	*testenv.Env
	log testenv.Journal
	t   *testing.T
}

const dbTools = `{"tools": [
	{"name": "query", "description": "Query a table", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}},
	{"name": "insert", "description": "Insert a row", "inputSchema": {"type": "object"}},
	{"name": "update", "description": "Update a row", "inputSchema": {"type": "object"}},
	{"name": "drop", "description": "Drop a table", "inputSchema": {"type": "object"}},
	{"name": "pay", "description": "Pay a bill", "inputSchema": {"type": "object"}, "_meta": {"anthropic/requiresUserInteraction": true}}
]}`

func newMachine(t *testing.T) machine { return on(t, realhost.NewEnv(t)) }

func on(t *testing.T, e *testenv.Env) machine {
	return machine{Env: e, log: testenv.Journal(e.Path("~/db.log")), t: t}
}

// db returns the server's entry.
func (m machine) db() fields {
	return testenv.Fake(m.t, "-tools", m.Write("~/db.json", dbTools), "-log", string(m.log))
}

func (m machine) writeJSON(name string, v any) { m.Write(name, string(wire.Encode(v))) }

// edit sets a key in a file of JSON.
func (m machine) edit(name, key string, v any) {
	settings := wire.ParseObject([]byte(m.Read(name)))
	settings.Set(key, wire.Encode(v))
	m.Write(name, string(settings.JSON()))
}

func (m machine) skill(folder, name, header, body string) {
	m.Write(folder+"/"+name+"/SKILL.md", fmt.Sprintf("---\nname: %s\n%s\n---\n%s\n", name, header, body))
}

// in returns the machine with another working folder.
func (m machine) in(dir string) machine {
	e := *m.Env
	e.Dir = m.Path(dir)
	m.Env = &e
	return m
}

// calls returns how often a tool of db has run.
func (m machine) calls(tool string) int { return len(m.log.Lines(`"name":"` + tool + `"`)) }

// A chat is one conversation, as a host's hooks report it.
type chat struct {
	machine
	host string
	ids  fields
}

// events holds each host's names for a prompt, a tool call and the end of a run.
var events = map[string][3]string{
	"claude":   {"UserPromptSubmit", "PreToolUse", "Stop"},
	"codex":    {"UserPromptSubmit", "PreToolUse", "Stop"},
	"opencode": {"chat.message", "tool.execute.before", "session.idle"},
	"gemini":   {"BeforeAgent", "BeforeTool", "AfterAgent"},
	"cursor":   {"beforeSubmitPrompt", "preToolUse", "stop"},
	"vscode":   {"UserPromptSubmit", "PreToolUse", "Stop"},
	"crush":    {"", "PreToolUse", ""},
}

func (m machine) chat(host, id string) chat {
	if host == "cursor" {
		return chat{m, host, fields{"conversation_id": id, "workspace_roots": []string{m.Dir}}}
	}
	return chat{m, host, fields{"session_id": id, "cwd": m.Dir}}
}

// with returns the chat with one more field in each event.
func (c chat) with(key, value string) chat {
	c.ids = maps.Clone(c.ids)
	c.ids[key] = value
	return c
}

func (c chat) encode(event string, input fields) string {
	input["hook_event_name"] = event
	maps.Copy(input, c.ids)
	return string(wire.Encode(input))
}

func (c chat) send(event string, input fields) string {
	c.t.Helper()
	r := c.Pipe(c.encode(event, input), "hook", c.host)
	if r.Status != 0 || !json.Valid([]byte(r.Stdout)) {
		c.t.Fatalf("%s: %+v", event, r)
	}
	return strings.TrimSpace(r.Stdout)
}

// prompt returns the context that the hook adds.
func (c chat) prompt(text string) string {
	c.t.Helper()
	answer := wire.View([]byte(c.send(events[c.host][0], fields{"prompt": text})))
	return answer.Get("context").Str + answer.Get("hookSpecificOutput.additionalContext").Str
}

func (c chat) stop() { c.send(events[c.host][2], fields{}) }

// beforeTool returns the hook's answer.
func (c chat) beforeTool(tool string, input fields) string {
	c.t.Helper()
	return c.send(events[c.host][1], fields{"tool_name": tool, "tool_input": input})
}

// wantAllowed checks the answer on one of the host's own tools, which the hook must never approve.
func (c chat) wantAllowed(want bool, tool string, input fields) {
	c.t.Helper()
	answer := c.beforeTool(tool, input)
	if strings.Contains(answer, `"deny"`) == want || strings.Contains(answer, `"permissionDecision":"allow"`) {
		c.t.Errorf("%s, %s %v: got %s, want allowed to be %v", c.host, tool, input, answer, want)
	}
}

// A session is a chat and the gateway that its host has started. The test is
// the host, and so the parent of both. Its user approves whatever is asked.
type session struct {
	chat
	gateway *testenv.Client
}

func (m machine) session(host string) session {
	return session{m.chat(host, "one"), m.Serve(testenv.Answering(testenv.Accept), "--host", host)}
}

func (s session) inMode(mode string) session {
	s.chat = s.with("permission_mode", mode)
	return s
}

// What can come of a call.
const (
	runs        = "runs"
	hostAsks    = "the host asks"
	gatewayAsks = "the gateway asks"
	refused     = "refused"
)

// try calls a tool of db through capability_call, and says what came of it.
func (s session) try(tool string) string {
	s.t.Helper()
	prefix := map[string]string{"claude": "mcp__skillgate__", "codex": "mcp__skillgate__", "cursor": "MCP:", "vscode": "mcp_skillgate_"}[s.host]
	answer := s.beforeTool(prefix+"capability_call", fields{"name": "db__" + tool, "arguments": fields{"n": 1}})
	if strings.Contains(answer, `"deny"`) {
		return refused
	}
	outcome := s.tryWithoutHook(tool)
	if strings.Contains(answer, `"ask"`) {
		testenv.Contains(s.t, answer, "db__"+tool)
		if outcome != runs {
			return hostAsks + ", and then " + outcome
		}
		return hostAsks
	}
	return outcome
}

func (s session) tryWithoutHook(tool string) string {
	before := s.calls(tool)
	s.gateway.Use("db__"+tool, `{ "n": 1.0 }`) // a host may encode the arguments anew
	switch asked := s.gateway.Questions(); {
	case s.calls(tool) == before:
		return refused
	case len(asked) > 0:
		return gatewayAsks
	}
	return runs
}

func (s session) want(want, tool string) {
	s.t.Helper()
	if got := s.try(tool); got != want {
		s.t.Errorf("%s in %s %v: %s, want: %s", tool, s.host, s.ids["permission_mode"], got, want)
	}
}

func (s session) wantWithoutHook(want, tool string) {
	s.t.Helper()
	if got := s.tryWithoutHook(tool); got != want {
		s.t.Errorf("%s in %s with no hook: %s, want: %s", tool, s.host, got, want)
	}
}
