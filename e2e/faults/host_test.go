// Package faults_test puts misbehaving servers behind the built binary.
package faults_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/testenv"
)

const patience = 2 * time.Minute

type object = map[string]any

// machine returns a home whose configuration has these servers.
func machine(t *testing.T, servers object) *testenv.Env {
	t.Parallel()
	env := testenv.New(t)
	env.Setenv("SKILLGATE_KEYRING", "0")
	env.Configure(object{"mcpServers": servers})
	return env
}

// watched returns a fake server's entry and its journal.
func watched(t *testing.T, flags ...string) (object, testenv.Journal) {
	journal := filepath.Join(t.TempDir(), "journal")
	return testenv.Fake(t, append(flags, "-log", journal)...), testenv.Journal(journal)
}

// replaying returns the entry of a server with these tools.
func replaying(t *testing.T, tools ...string) object {
	file := testenv.WriteFile(t, filepath.Join(t.TempDir(), "tools.json"), `{"tools":[`+strings.Join(tools, ",")+"]}")
	return testenv.Fake(t, "-tools", file)
}

func with(entry object, key string, value any) object {
	entry[key] = value
	return entry
}

// A transcript is what a process has written so far.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// A process is a running skillgate.
type process struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout io.Reader
	stderr transcript
}

func start(t *testing.T, env *testenv.Env, args ...string) *process {
	t.Helper()
	p := &process{cmd: env.Command(args...)}
	p.cmd.Stderr = &p.stderr
	p.stdin, _ = p.cmd.StdinPipe()
	p.stdout, _ = p.cmd.StdoutPipe()
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		p.kill()
		if t.Failed() {
			t.Logf("stderr of %q:\n%.3000s", args, p.stderr.String())
		}
	})
	return p
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// A host is a client of "skillgate serve" on stdio. It shares no code with the
// gateway, and fails the test at any output that is not a protocol message.
type host struct {
	*process
	t       *testing.T
	writing sync.Mutex

	mu      sync.Mutex
	lastID  int
	pending map[string]chan gjson.Result
	heard   []gjson.Result // the gateway's requests and notifications
}

func serve(t *testing.T, env *testenv.Env, flags ...string) *host {
	t.Helper()
	h := &host{process: start(t, env, append([]string{"serve"}, flags...)...), t: t, pending: map[string]chan gjson.Result{}}
	go h.read()
	h.request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}},"clientInfo":{"name":"test","version":"1"}}`)
	h.send(`"method":"notifications/initialized"`)
	return h
}

func (h *host) read() {
	for lines := bufio.NewReader(h.stdout); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		m := gjson.ParseBytes(line)
		if !json.Valid(line) || m.Get("jsonrpc").Str != "2.0" {
			h.t.Errorf("the gateway printed %.200q", line)
		}
		h.mu.Lock()
		if id := m.Get("id").Raw; m.Get("method").Exists() {
			h.heard = append(h.heard, m)
		} else if reply := h.pending[id]; reply != nil {
			delete(h.pending, id)
			reply <- m
		} else {
			h.t.Errorf("a response to nothing: %.200s", line)
		}
		h.mu.Unlock()
	}
}

func (h *host) send(format string, args ...any) {
	h.writing.Lock()
	defer h.writing.Unlock()
	fmt.Fprintf(h.stdin, `{"jsonrpc":"2.0",`+format+"}\n", args...)
}

// begin sends a request, and returns its id and a way to wait for its response.
func (h *host) begin(method, params string) (id string, wait func() gjson.Result) {
	reply := make(chan gjson.Result, 1)
	h.mu.Lock()
	h.lastID++
	id = strconv.Quote("host-" + strconv.Itoa(h.lastID))
	h.pending[id] = reply
	h.mu.Unlock()
	h.send(`"id":%s,"method":%q,"params":%s`, id, method, params)
	return id, func() gjson.Result {
		select {
		case m := <-reply:
			return m
		case <-time.After(patience):
			h.t.Errorf("no response to %s %.200s", method, params)
			return gjson.Result{}
		}
	}
}

func (h *host) request(method, params string) gjson.Result {
	_, wait := h.begin(method, params)
	return wait()
}

func direct(tool, arguments string) string {
	return fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments)
}

func byName(tool, arguments string) string { return direct("capability_call", direct(tool, arguments)) }

// call calls a tool through capability_call, and returns the result.
func (h *host) call(tool, arguments string) gjson.Result {
	return h.request("tools/call", byName(tool, arguments)).Get("result")
}

func textOf(result gjson.Result) string { return result.Get("content.0.text").Str }

// succeeds returns the text of a call that must work.
func (h *host) succeeds(tool, arguments string) string {
	h.t.Helper()
	response := h.request("tools/call", byName(tool, arguments))
	if !response.Get("result").Exists() || response.Get("result.isError").Bool() {
		h.t.Errorf("%s: %.500s", tool, response.Raw)
	}
	return textOf(response.Get("result"))
}

// fails makes a call that must end in an error with these parts, and returns its text.
func (h *host) fails(tool, arguments string, parts ...string) string {
	h.t.Helper()
	result := h.call(tool, arguments)
	if !result.Get("isError").Bool() {
		h.t.Errorf("%s should have failed: %.500s", tool, result.Raw)
	}
	testenv.Contains(h.t, textOf(result), parts...)
	return textOf(result)
}

// messages returns the gateway's requests or notifications of one method.
func (h *host) messages(method string) (all []gjson.Result) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, m := range h.heard {
		if m.Get("method").Str == method {
			all = append(all, m)
		}
	}
	return all
}

func (h *host) hears(method string) gjson.Result {
	h.t.Helper()
	testenv.Eventually(h.t, method+" arrives", func() bool { return h.messages(method) != nil })
	return h.messages(method)[0]
}

func list(env *testenv.Env) gjson.Result { return gjson.Parse(env.OK("list", "--json")) }

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %.1000s\nwant %.1000s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}
