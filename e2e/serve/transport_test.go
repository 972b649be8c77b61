package serve_test

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

const token = "a-token-for-the-tests"

// output collects what a process writes while a test reads it.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// A process is a server that is asked to stop when the test ends.
type process struct {
	*exec.Cmd
	log output
}

func launch(t testing.TB, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{Cmd: cmd}
	cmd.Stderr, cmd.Cancel = &p.log, func() error { return interrupt(cmd) }
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Wait()
		if log := p.log.String(); t.Failed() || strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") {
			t.Errorf("%s wrote:\n%s", cmd.Path, log[max(0, len(log)-4000):])
		}
	})
	return p
}

func interrupt(cmd *exec.Cmd) error {
	if cmd.Process.Signal(syscall.SIGTERM) != nil {
		return cmd.Process.Kill()
	}
	return nil
}

// onStdio starts a server, and connects the peer to it without a greeting.
func (p *peer) onStdio(cmd *exec.Cmd) (stdin io.Writer) {
	p.t.Helper()
	stdin, _ = cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	var writing sync.Mutex
	p.send = func(m wire.Message) {
		writing.Lock()
		defer writing.Unlock()
		_, _ = stdin.Write(m.Append(nil))
	}
	launch(p.t, cmd)
	go func() {
		for lines := wire.NewReader(stdout); ; {
			line, err := lines.Line()
			if err != nil {
				return
			}
			p.receive(line)
		}
	}()
	return stdin
}

func (p *peer) overStdio(env *testenv.Env, flags ...string) *peer {
	p.t.Helper()
	p.onStdio(env.Command(append([]string{"serve"}, flags...)...))
	return p.greet()
}

// A site is a gateway on HTTP.
type site struct {
	*process
	url string
}

func serveHTTP(t testing.TB, env *testenv.Env, flags ...string) site {
	t.Helper()
	cmd := env.Command(append([]string{"serve", "--http", ":0"}, flags...)...)
	cmd.Env = append([]string{"SKILLGATE_TOKEN=" + token}, cmd.Env...)
	s := site{process: launch(t, cmd)}
	testenv.Eventually(t, "the server listens", func() bool {
		for line := range strings.Lines(s.log.String()) {
			if entry := wire.View([]byte(line)); entry.Get("msg").Str == "listening" {
				s.url = entry.Get("url").Str
			}
		}
		return s.url != ""
	})
	return s
}

var httpClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// codeBroken stands for an HTTP exchange that ended without a response.
const codeBroken = 1

// overHTTP connects the peer, and opens the stream for what belongs to no request.
func (p *peer) overHTTP(url, token string) *peer {
	p.t.Helper()
	var cancels sync.Map
	p.send = func(m wire.Message) {
		switch {
		case m.Method == "notifications/cancelled" && p.stateless():
			cancel, _ := cancels.Load(wire.View(m.Params).Get("requestId").Raw)
			cancel.(context.CancelFunc)()
		case m.Method == "" || m.ID == nil:
			p.post(p.t.Context(), url, token, m)
		default:
			ctx, cancel := context.WithCancel(p.t.Context())
			cancels.Store(string(m.ID), cancel)
			go func() {
				defer cancel()
				p.failIfPending(m.ID, p.post(ctx, url, token, m))
			}()
		}
	}
	p.greet()
	if !p.stateless() {
		stream, err := httpClient.Do(p.httpRequest(p.t.Context(), http.MethodGet, url, token, nil)) //nolint:bodyclose // read does
		if err != nil {
			p.t.Fatal(err)
		}
		go p.read(stream)
	}
	return p
}

func (p *peer) failIfPending(id []byte, why string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if reply := p.pending[string(id)]; reply != nil {
		reply <- wire.Message{Error: wire.Errorf(codeBroken, "%s", why)}
		delete(p.pending, string(id))
	}
}

func (p *peer) httpRequest(ctx context.Context, method, url, token string, body []byte) *http.Request {
	request, _ := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Mcp-Protocol-Version", p.revision)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.session != "" {
		request.Header.Set("Mcp-Session-Id", p.session)
	}
	return request
}

// post sends a message, takes in the replies, and says how the exchange ended.
func (p *peer) post(ctx context.Context, url, token string, m wire.Message) string {
	request := p.httpRequest(ctx, http.MethodPost, url, token, m.Append(nil))
	if params := wire.View(m.Params); p.stateless() {
		request.Header.Set("Mcp-Method", m.Method)
		request.Header.Set("Mcp-Name", wire.EncodeHeader(params.Get("name").Str+params.Get("uri").Str))
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return err.Error()
	}
	if m.Method == "initialize" {
		p.mu.Lock()
		p.session = response.Header.Get("Mcp-Session-Id")
		p.mu.Unlock()
	}
	p.read(response)
	return response.Status
}

func (p *peer) read(response *http.Response) {
	defer response.Body.Close()
	isJSON := strings.HasPrefix(response.Header.Get("Content-Type"), "application/json")
	for lines := wire.NewReader(response.Body); ; {
		line, err := lines.Line()
		if err != nil {
			return
		}
		if data, isEvent := bytes.CutPrefix(line, []byte("data: ")); (isEvent || isJSON) && bytes.HasSuffix(data, []byte("}")) {
			p.receive(data)
		}
	}
}

// A way is a transport and a revision.
type way struct{ transport, revision string }

var ways = []way{
	{"stdio", oldest},
	{"stdio", wire.Handshake},
	{"stdio", wire.Stateless},
	{"http", wire.Handshake},
	{"http", wire.Stateless},
}

// connect starts a gateway, and connects the peer to it. Only a "shared" one is for several people.
func (w way) connect(p *peer, env *testenv.Env, flags ...string) *peer {
	p.t.Helper()
	switch w.transport {
	case "stdio":
		return p.overStdio(env, flags...)
	case "http":
		flags = append(flags, "--single-user")
	}
	return p.overHTTP(serveHTTP(p.t, env, flags...).url, token)
}

func eachWay(t *testing.T, test func(t *testing.T, w way)) {
	t.Parallel()
	for _, w := range ways {
		t.Run(w.transport+"-"+w.revision, func(t *testing.T) {
			t.Parallel()
			test(t, w)
		})
	}
}

// eachPairing also tries both kinds of revision on the server behind the gateway.
func eachPairing(t *testing.T, test func(t *testing.T, w way, env *testenv.Env, journal testenv.Journal)) {
	eachWay(t, func(t *testing.T, w way) {
		for _, revision := range []string{wire.Handshake, wire.Stateless} {
			t.Run("to-"+revision, func(t *testing.T) {
				env, journal := withFake(t, nil, "-revision", revision)
				test(t, w, env, journal)
			})
		}
	})
}

type object = map[string]any

// withFake returns a machine with the fake server as "fake", and these other settings.
func withFake(t testing.TB, settings object, flags ...string) (*testenv.Env, testenv.Journal) {
	t.Helper()
	env := testenv.New(t)
	journal := env.Path("~/journal")
	all := object{"mcpServers": object{"fake": testenv.Fake(t, append(flags, "-log", journal)...)}}
	maps.Copy(all, settings)
	env.Configure(all)
	return env, testenv.Journal(journal)
}
