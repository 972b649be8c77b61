package hosts

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

// These tests keep one host, and so one gateway, running from run to run.

const readGraph = "memory__read_graph"

// start leaves a program running until the test ends.
func (m machine) start(program string, args ...string) (io.Writer, *bufio.Reader) {
	cmd := m.Program(program, args...)
	stdin, _ := cmd.StdinPipe() // these fail only after Start
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		m.t.Fatal(err)
	}
	m.t.Cleanup(func() { _ = cmd.Wait() })
	return stdin, bufio.NewReader(stdout)
}

// rpc starts a program that speaks JSON-RPC, and returns a function that gives a request's result.
func (m machine) rpc(program string, args ...string) func(method string, params fields) string {
	stdin, stdout := m.start(program, args...)
	id := 0
	return func(method string, params fields) string {
		m.t.Helper()
		id++
		_ = json.NewEncoder(stdin).Encode(fields{"jsonrpc": "2.0", "id": id, "method": method, "params": params}) // the read fails too
		for {
			line, err := stdout.ReadBytes('\n')
			var message struct {
				ID            int
				Result, Error json.RawMessage
			}
			if _ = json.Unmarshal(line, &message); err != nil || message.Error != nil {
				m.t.Fatalf("%s: %v %s", method, err, line)
			}
			if message.ID == id && message.Result != nil {
				return string(message.Result)
			}
		}
	}
}

// The test is the host here: the parent of both the server and the hooks.
func TestHooksReachTheRunningGateway(t *testing.T) {
	t.Parallel()
	m, _ := withCatalog(t)
	m.Write(ownConfig, strings.Replace(m.Read(ownConfig), "{", `{"permissions": {"default": "ask"},`, 1))
	c, request := m.chat("claude", "one"), m.rpc(testenv.Binary(t), "serve", "--host", "claude")
	request("initialize", fields{"protocolVersion": "2025-11-25", "capabilities": fields{}, "clientInfo": fields{"name": "test", "version": "1"}})
	call := func(tool string, arguments fields) string {
		return request("tools/call", fields{"name": tool, "arguments": arguments})
	}

	c.prompt(toolPrompt)
	call("capability_discover", fields{"name": "notes__write_note"})
	c.send("SubagentStop", fields{"agent_id": "helper"})
	testenv.Contains(t, request("tools/list", fields{}), "notes__share_note", "notes__write_note")
	c.stop()
	testenv.Lacks(t, request("tools/list", fields{}), "notes__")

	c.prompt("/audit")
	testenv.Contains(t, call("capability_call", fields{"name": "notes__write_note"}), "is not allowed")
	testenv.Lacks(t, call("capability_call", fields{"name": "notes__read_note"}), "is not allowed")
	c.prompt("go on")
	testenv.Lacks(t, call("capability_call", fields{"name": "notes__write_note"}), "is not allowed")

	testenv.Contains(t, call("capability_call", fields{"name": "notes__write_note"}), "approval")
	c.send("UserPromptSubmit", fields{"prompt": "go on", "permission_mode": "bypassPermissions"})
	testenv.Lacks(t, call("capability_call", fields{"name": "notes__write_note"}), "approval", "isError")
}

func TestRealOpenCodeSession(t *testing.T) {
	b := newBench(t, opencodeHost())
	b.OK("setup", "--yes")
	_, stdout := b.start(testenv.NPM(t, b.host.program), "serve", "--hostname", "127.0.0.1", "--port", "0")
	var address string
	for address == "" {
		line, err := stdout.ReadString('\n')
		if err != nil {
			t.Fatal(err)
		}
		_, address, _ = strings.Cut(strings.TrimSpace(line), "listening on ")
	}
	post := func(path string, body fields) (answer struct{ ID string }) {
		text, _ := json.Marshal(body)
		response, err := http.Post(address+path, "application/json", bytes.NewReader(text))
		if err != nil || response.StatusCode != http.StatusOK {
			t.Fatalf("%s: %v, %v", path, response, err)
		}
		defer response.Body.Close()
		_ = json.NewDecoder(response.Body).Decode(&answer)
		return answer
	}
	session := "/session/" + post("/session", fields{}).ID
	ask := func(prompt string, script ...move) []request {
		return b.model.play(script, func() { post(session+"/message", fields{"parts": []any{fields{"type": "text", "text": prompt}}}) })
	}

	requests := ask("hello",
		gatewayCall("capability_discover", fields{"name": readGraph}),
		move{tool: "task", arguments: fields{"description": "help", "prompt": "hello", "subagent_type": "general"}},
		gatewayCall("capability_discover", fields{"name": "memory__open_nodes"}),
		move{}, // the subagent ends
		gatewayCall(readGraph, fields{}),
	)
	testenv.Contains(t, requests[5].body, graphFact)
	testenv.Lacks(t, requests[5].body, "_skillgate_conversation")
	b.wantNoneActive(ask("go on")[0])

	requests = b.model.play([]move{b.host.shell("touch ran")}, func() { post(session+"/command", fields{"command": "audit", "arguments": ""}) })
	b.wantRestricted(requests)
	ask("go on", b.host.shell("touch ran"))
	b.Read("ran")
}

func TestRealGeminiCLISession(t *testing.T) {
	b := newBench(t, geminiHost())
	b.OK("setup", "--yes")
	b.Setenv("GEMINI_CLI_NO_RELAUNCH", "true") // a relaunched copy would outlive the test
	send := b.rpc(testenv.NPM(t, b.host.program), "-m", "gemini-2.5-pro", "--acp")
	send("initialize", fields{"protocolVersion": 1, "clientCapabilities": fields{}})
	var session struct{ SessionID string }
	_ = json.Unmarshal([]byte(send("session/new", fields{"cwd": b.Dir, "mcpServers": []any{}})), &session)
	ask := func(prompt string, script ...move) []request {
		return b.model.play(script, func() {
			send("session/prompt", fields{"sessionId": session.SessionID, "prompt": []any{fields{"type": "text", "text": prompt}}})
		})
	}

	requests := ask("hello", gatewayCall("capability_discover", fields{"name": readGraph}), gatewayCall(readGraph, fields{}))
	testenv.Contains(t, requests[2].body, graphFact)

	// Gemini CLI lists tools again in the background, so a prompt that follows at once may still show the old ones.
	requests = ask("go on", gatewayCall(readGraph, fields{}))
	if strings.Count(requests[1].body, graphFact) != strings.Count(requests[0].body, graphFact) {
		t.Error("the last run's tool still ran")
	}
	testenv.Eventually(t, "the tool has left the list", func() bool { return !b.offers(ask("go on")[0], readGraph) })
}

func (b bench) wantNoneActive(r request) {
	b.t.Helper()
	for name := range r.tools {
		if strings.Contains(name, "memory__") {
			b.t.Errorf("%s is still offered in the next run", name)
		}
	}
}
