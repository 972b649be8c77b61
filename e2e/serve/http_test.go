package serve_test

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

const (
	initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{}}}`
	ping       = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
)

// exchange makes one HTTP request with the test's token, and these headers in place of the usual ones.
func exchange(t testing.TB, method, url, body string, headers ...string) (status int, text string) {
	t.Helper()
	request := newPeer(t, wire.Handshake, "").httpRequest(t.Context(), method, url, token, []byte(body))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
		if name == "Host" {
			request.Host = value
		}
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(content)
}

func TestWhoIsAdmitted(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	guarded, open := serveHTTP(t, env, "--allow-origin", "https://chat.example.com"), serveHTTP(t, env, "--no-auth")
	testenv.Contains(t, guarded.url, "http://127.0.0.1:")

	for _, c := range []struct {
		site    site
		headers string
		want    int
	}{
		{guarded, "Accept: */*", 200},
		{guarded, "Authorization: bearer " + token, 200},
		{guarded, "Authorization: ", 401},
		{guarded, "Authorization: Bearer ", 401},
		{guarded, "Authorization: Bearer " + token + "x", 401},
		{guarded, "Authorization: Basic " + token, 401},
		{guarded, "Host: gateway.example.com", 200},
		{guarded, "Origin: https://chat.example.com", 200},
		{guarded, "Origin: " + strings.TrimSuffix(guarded.url, "/mcp"), 200},
		{guarded, "Origin: http://localhost:1", 403},
		{guarded, "Origin: https://other.example.com", 403},
		{guarded, "Origin: null", 403},
		{guarded, "Origin: http://other.example.com\nHost: other.example.com", 403},
		{open, "Authorization: ", 200},
		{open, "Origin: https://other.example.com", 403},
		{open, "Host: other.example.com", 403},
	} {
		status, _ := exchange(t, http.MethodPost, c.site.url, initialize, strings.Split(c.headers, "\n")...)
		equal(t, c.headers, status, c.want)
	}
	status, _ := exchange(t, http.MethodGet, guarded.url, "", "Origin: https://other.example.com")
	equal(t, "a stream for another origin", status, 403)
	status, text := exchange(t, http.MethodGet, strings.Replace(guarded.url, "/mcp", "/healthz", 1), "", "Authorization: ")
	equal(t, "health", status, 200)
	testenv.Contains(t, text, `"ok"`)
}

func TestLoopbackGoesByEitherName(t *testing.T) {
	t.Parallel()
	s := serveHTTP(t, testenv.New(t))
	status, _ := exchange(t, http.MethodPost, s.url, ping, "Origin: http://"+strings.Replace(s.address(), "127.0.0.1", "localhost", 1))
	equal(t, "its own origin as localhost", status, 200)
	status, _ = exchange(t, http.MethodGet, "http://"+s.address()+"/health", "")
	equal(t, "/health", status, 200)
}

func TestTokenIsMadeOnFirstUse(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Setenv("SKILLGATE_TOKEN", "")
	first, second := serveHTTP(t, env), serveHTTP(t, env)
	file := env.Path("~/.local/state/skillgate/tokens")
	made := strings.TrimSpace(env.Read(file))

	status, _ := exchange(t, http.MethodPost, first.url, initialize)
	equal(t, "another token", status, 401)
	equal(t, "tools", newPeer(t, wire.Handshake, "").overHTTP(second.url, made).listed(), theFour)
	equal(t, "tools", newPeer(t, wire.Stateless, "").overHTTP(first.url, made).listed(), theFour)
	testenv.Contains(t, first.log.String(), "tokens")
	testenv.Lacks(t, first.log.String(), made)
	if info, _ := os.Stat(file); runtime.GOOS != "windows" {
		equal(t, "mode", info.Mode().Perm(), 0o600)
	}
}

func TestWrongUse(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	equal(t, "an HTTP flag on stdio", env.Run("serve", "--no-auth").Status, 2)
	result := env.Run("serve", "--http", ":0", "--token-file", env.Write("tokens", "one "+token+"\nbob\n"))
	equal(t, "status", result.Status, 1)
	testenv.Contains(t, result.Stderr, "tokens: line 2")
	testenv.Lacks(t, result.Stderr, token)
}

func TestBadRequests(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	url := serveHTTP(t, testenv.New(t)).url
	for body, want := range map[string]int{"": 400, "{": 400, "[" + ping + "]": 400, strings.Repeat(" ", wire.MaxMessage+1): 413} {
		status, text := exchange(t, http.MethodPost, url, body)
		equal(t, text, status, want)
	}

	p := newPeer(t, wire.Handshake, "").overHTTP(url, token)
	inSession := func(method, id string) int {
		status, _ := exchange(t, method, url, ping, "Mcp-Session-Id: "+id)
		return status
	}
	equal(t, "a live session", inSession(http.MethodPost, p.session), 200)
	for _, id := range []string{"0" + p.session[1:], p.session + "x", p.session[:len(p.session)-1]} {
		equal(t, "an altered id", inSession(http.MethodPost, id), 404)
	}
	equal(t, "deleting it", inSession(http.MethodDelete, p.session), 204)
	for _, id := range []string{p.session, "unknown", "a.b", "a.MTIz", "a.e30"} {
		equal(t, "the session "+id, inSession(http.MethodPost, id), 404)
	}
}

func TestSessionOpensOnlyWithItsToken(t *testing.T) {
	t.Parallel()
	const other = "the-token-of-one-01"
	env := testenv.New(t)
	url := serveHTTP(t, env, "--token-file", env.Write("~/tokens", other+"\n"+token)).url
	one := newPeer(t, wire.Handshake, "").overHTTP(url, other)
	for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
		status, _ := exchange(t, method, url, ping, "Mcp-Session-Id: "+one.session)
		equal(t, method+" in another's session", status, 404)
	}
	equal(t, "its own list", one.listed(), theFour)
}

func TestCallersAreKeptApart(t *testing.T) {
	t.Parallel()
	env, journal := withFake(t, nil)
	s := serveHTTP(t, env)
	connect := func(revision string) *peer { return newPeer(t, revision, canDoAll).overHTTP(s.url, token) }
	one, two, stateless := connect(wire.Handshake), connect(wire.Handshake), connect(wire.Stateless)

	one.discover("fake__echo")
	stateless.discover("fake__log")
	equal(t, "one's tools", one.listed(), theFour+" fake__echo")
	for _, other := range []*peer{two, stateless} {
		equal(t, "another's tools", other.listed(), theFour)
		testenv.Contains(t, other.refusal(native("fake__echo", `{}`)), "not active")
	}

	one.answer = func(string, gjson.Result) string { return `{"action":"accept","content":{"name":"Orion"}}` }
	testenv.Contains(t, one.text(byName("fake__ask", `{}`)), "Orion")
	one.text(byName("fake__log", `{"text":"for one"}`))
	seen := one.text(byName("fake__inspect", `{"env":"SKILLGATE_TOKEN"}`))
	testenv.Lacks(t, seen, token)
	testenv.Lacks(t, gjson.Get(seen, "capabilities").Raw, "roots")

	one.listen("fake://note")
	two.listen("fake://note", "fake://item/1")
	one.text(byName("fake__touch", about("fake://item/1")))
	two.ok("resources/unsubscribe", about("fake://note"))
	two.text(byName("fake__touch", about("fake://note")))
	one.hears(resourceUpdated, "fake://note")
	two.hears(resourceUpdated, "fake://item/1")
	equal(t, "updates", len(one.notes(resourceUpdated))+len(two.notes(resourceUpdated)), 2)
	for _, method := range []string{toolsChanged, "elicitation/create", "notifications/message"} {
		equal(t, "one's "+method, len(one.notes(method)), 1)
		equal(t, "two's "+method, len(two.notes(method)), 0)
	}

	one.start("tools/call", byName("fake__sleep", `{"ms":600000}`))
	testenv.Eventually(t, "the call runs", func() bool { return len(journal.Lines("600000")) > 0 })
	exchange(t, http.MethodDelete, s.url, "", "Mcp-Session-Id: "+one.session)
	testenv.Eventually(t, "the call ends with its session", func() bool { return len(journal.Lines("cancelled {")) == 1 })
	testenv.Eventually(t, "the last subscriber's leaving is passed on", func() bool { return len(journal.Lines("resources/unsubscribe")) == 1 })
}

func TestGracefulStopAndLogs(t *testing.T) {
	testenv.Slow(t)
	if runtime.GOOS == "windows" {
		t.Skip("needs SIGTERM")
	}
	t.Parallel()
	env, journal := withFake(t, nil)
	s := serveHTTP(t, env)
	listener, caller := newPeer(t, wire.Stateless, "").overHTTP(s.url, token), newPeer(t, wire.Handshake, "").overHTTP(s.url, token)
	listener.listen()
	_, response := caller.start("tools/call", byName("fake__sleep", `{"ms":700,"secret":"hush"}`))
	testenv.Eventually(t, "the call runs", func() bool { return len(journal.Lines("hush")) > 0 })

	_ = interrupt(s.Cmd)
	testenv.Contains(t, string(caller.await(response).Result), "hush")
	equal(t, "exit", s.Wait(), nil)
	for _, pid := range journal.Starts() {
		equal(t, "a server is still running", testenv.Alive(t, pid), false)
	}
	log := s.log.String()
	for line := range strings.Lines(log) {
		equal(t, "JSON: "+line, json.Valid([]byte(line)), true)
	}
	testenv.Contains(t, log, `"method":"tools/call","name":"fake__sleep","outcome":"ok"`, `"stopping"`)
	testenv.Lacks(t, log, "hush", token, caller.session, "cut off")
}
