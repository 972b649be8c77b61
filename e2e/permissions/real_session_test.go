package permissions_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
	"github.com/skillgate/skillgate/internal/testenv/realhost"
)

// These tests keep one host, and so one gateway, running from run to run.

// start leaves the host running until the test ends.
func (m machine) start(h realhost.Host, args ...string) (io.Writer, *bufio.Reader) {
	cmd := m.Program(testenv.NPM(m.t, h.Program), args...)
	stdin, _ := cmd.StdinPipe() // these fail only after Start
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		m.t.Fatal(err)
	}
	m.t.Cleanup(func() { _ = cmd.Wait() })
	return stdin, bufio.NewReader(stdout)
}

func discover(tool string) realhost.Move {
	return realhost.GatewayCall("capability_discover", fields{"name": tool})
}

func TestRealOpenCodeSession(t *testing.T) {
	r := realhost.New(t, realhost.OpenCode())
	m := on(t, r.Env)
	r.Settings("")
	m.Configure(fields{"mcpServers": fields{"db": m.db()}})
	m.skill("~/.agents/skills", "audit", "description: Audit\nallowed_tools: [Read]", "Look only.")
	m.OK("setup", "opencode", "--yes")

	_, stdout := m.start(r.Host, "serve", "--hostname", "127.0.0.1", "--port", "0")
	var address string
	for address == "" {
		line, err := stdout.ReadString('\n')
		if err != nil {
			t.Fatal(err)
		}
		_, address, _ = strings.Cut(strings.TrimSpace(line), "listening on ")
	}
	post := func(path string, body fields) (id string) {
		response, err := http.Post(address+path, "application/json", bytes.NewReader(wire.Encode(body)))
		if err != nil || response.StatusCode != http.StatusOK {
			t.Fatalf("%s: %v, %v", path, response, err)
		}
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		return wire.View(answer).Get("id").Str
	}
	session := "/session/" + post("/session", fields{})
	ask := func(prompt string, script ...realhost.Move) []realhost.Request {
		return r.Model.Play(script, func() { post(session+"/message", fields{"parts": []any{fields{"type": "text", "text": prompt}}}) })
	}

	ask("hello",
		discover("db__query"),
		realhost.Move{Tool: "task", Arguments: fields{"description": "help", "prompt": "hello", "subagent_type": "general"}},
		discover("db__insert"),
		realhost.Move{}, // the subagent ends
		realhost.GatewayCall("db__query", fields{}),
	)
	if m.calls("query") != 1 {
		t.Error("the subagent's end took its parent's tool")
	}
	if next := ask("hello")[0]; r.Offers(next, "db__query") || r.Offers(next, "db__insert") {
		t.Error("a tool is still offered in the next run")
	}

	touch := r.Host.Shell("touch ran")
	requests := r.Model.Play([]realhost.Move{touch}, func() { post(session+"/command", fields{"command": "audit", "arguments": ""}) })
	testenv.Contains(t, requests[1].Body, "is not allowed while")
	ask("go on", touch)
	m.Read("ran")
}

func TestRealGeminiCLISession(t *testing.T) {
	r := realhost.New(t, realhost.Gemini())
	m := on(t, r.Env)
	r.Settings(fmt.Sprintf(`"mcpServers": {"db": %s}, "tools": {"allowed": ["mcp_db_query"], "confirmationRequired": ["mcp_db_drop"]}`, wire.Encode(m.db())))
	m.OK("setup", "gemini", "--yes")
	m.Setenv("GEMINI_CLI_NO_RELAUNCH", "true") // a relaunched copy would outlive the test

	// It speaks the Agent Client Protocol, in which the test is the user and approves each question.
	// There it runs no hook before a tool.
	stdin, stdout := m.start(r.Host, "-m", "gemini-2.5-pro", "--acp")
	write := func(message fields) {
		message["jsonrpc"] = "2.0"
		_, _ = stdin.Write(append(wire.Encode(message), '\n')) // the read fails too
	}
	var questions []string
	request := func(method string, params fields) json.RawMessage {
		write(fields{"id": method, "method": method, "params": params})
		for {
			line, err := stdout.ReadBytes('\n')
			message, _ := wire.Parse(line)
			switch {
			case err != nil || message.Error != nil:
				t.Fatalf("%s: %v %s", method, err, line)
			case message.Method == "session/request_permission":
				questions = append(questions, string(message.Params))
				write(fields{"id": message.ID, "result": fields{"outcome": fields{"outcome": "selected", "optionId": "proceed_once"}}})
			case message.Result != nil:
				return message.Result
			}
		}
	}
	request("initialize", fields{"protocolVersion": 1, "clientCapabilities": fields{}})
	session := wire.View(request("session/new", fields{"cwd": m.Dir, "mcpServers": []any{}})).Get("sessionId").Str
	ask := func(script ...realhost.Move) []realhost.Request {
		return r.Model.Play(script, func() {
			request("session/prompt", fields{"sessionId": session, "prompt": []any{fields{"type": "text", "text": "hello"}}})
		})
	}

	marked := fields{"wait_for_previous": true}
	for _, step := range []struct {
		mode, tool   string
		arguments    fields // for a call under its own name, as the refusal tells the model
		asked, calls int
	}{
		{"default", "query", nil, 0, 1},
		{"default", "insert", fields{}, 1, 1},
		{"default", "drop", marked, 1, 1},
		{"yolo", "insert", fields{}, 0, 1},
		{"yolo", "drop", fields{}, 0, 0},
		{"yolo", "drop", marked, 1, 1},
	} {
		request("session/set_mode", fields{"sessionId": session, "modeId": step.mode})
		questions = nil
		before := m.calls(step.tool)
		name := "db__" + step.tool
		script := []realhost.Move{realhost.GatewayCall("capability_call", fields{"name": name})}
		if step.arguments != nil {
			script = append(script, discover(name), realhost.GatewayCall(name, step.arguments))
		}
		requests := ask(script...)
		if calls := m.calls(step.tool) - before; calls != step.calls || len(questions) != step.asked {
			t.Errorf("%+v: ran %d times, after the questions %q", step, calls, questions)
		}
		if step.tool == "drop" {
			testenv.Contains(t, requests[1].Body, "on which Gemini CLI asks in any mode")
		}
	}
	// It lists tools again in the background, so a prompt that follows at once may still show the old ones.
	testenv.Eventually(t, "the tools have left the list", func() bool { return !r.Offers(ask()[0], "db__insert") })
}
