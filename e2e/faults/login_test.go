package faults_test

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/testenv"
)

const remedy = "skillgate login docs"

// login runs "skillgate login docs", with browse in the place of the user.
func login(t *testing.T, env *testenv.Env, browse func(p *process, page string)) (stderr string, ok bool) {
	t.Helper()
	env.Setenv("BROWSER", "no-such-browser")
	p := start(t, env, "login", "docs")
	var page string
	testenv.Eventually(t, "login shows its page", func() bool {
		page = regexp.MustCompile(`http://\S+/authorize\S+`).FindString(p.stderr.String())
		return page != ""
	})
	browse(p, page)
	err := p.cmd.Wait()
	return p.stderr.String(), err == nil
}

func visit(t *testing.T) func(*process, string) {
	return func(_ *process, page string) {
		response, err := web.Get(page)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		equal(t, "the status of the last page", response.StatusCode, http.StatusOK)
	}
}

// signIn logs in to "docs", or with these arguments, and visits each page shown.
func signIn(t *testing.T, env *testenv.Env, args ...string) {
	t.Helper()
	if args == nil {
		args = []string{"docs"}
	}
	env.Setenv("BROWSER", "no-such-browser")
	cmd := env.Command(append([]string{"login"}, args...)...)
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var said strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(stderr, &said)); lines.Scan(); {
		if strings.Contains(lines.Text(), "/authorize?") {
			visit(t)(nil, strings.TrimSpace(lines.Text()))
		}
	}
	if err := cmd.Wait(); err != nil {
		t.Fatal(said.String())
	}
}

func guarded(t *testing.T) (*provider, *testenv.Env) {
	p := newProvider(t, "/mcp")
	return p, machine(t, object{"docs": object{"url": p.resource}})
}

func TestLoginReachesARunningGateway(t *testing.T) {
	for transport, path := range map[string]string{"http": "/mcp", "sse": "/sse"} {
		t.Run(transport, func(t *testing.T) {
			p := newProvider(t, path)
			env := machine(t, object{"docs": object{"type": transport, "url": p.resource}})
			h := serve(t, env)
			for range 3 {
				h.fails("docs__echo", "{}", remedy)
			}
			signIn(t, env)
			equal(t, "result", h.succeeds("docs__echo", `{"a":1}`), `{"a":1}`)
			equal(t, "scope", p.state().scope, "read")

			files, _ := filepath.Glob(env.Path("~/.local/state/skillgate/logins/*.json"))
			if info, err := os.Stat(files[0]); err != nil || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
				t.Errorf("the tokens are in %v, %v", info.Mode(), err)
			}
			testenv.Lacks(t, h.stderr.String()+env.OK("status"), "access-", "refresh-")

			env.OK("logout", "docs")
			testenv.Contains(t, env.Run("call", "docs__echo").Stderr, remedy)
		})
	}
}

func TestOneRefreshServesEveryCallAndProcess(t *testing.T) {
	p, env := guarded(t)
	signIn(t, env)
	hosts := []*host{serve(t, env), serve(t, env), serve(t, env)}
	for _, h := range hosts {
		h.succeeds("docs__echo", "{}")
	}
	// The second expiry is survived only if the first stored its new refresh token.
	for expiry := 1; expiry <= 2; expiry++ {
		p.with(func() { clear(p.access) })
		var waits []func() gjson.Result
		for i := range 5 * len(hosts) {
			_, wait := hosts[i%len(hosts)].begin("tools/call", byName("docs__echo", fmt.Sprintf(`{"n":%d}`, i)))
			waits = append(waits, wait)
		}
		for i, wait := range waits {
			equal(t, "result", textOf(wait().Get("result")), fmt.Sprintf(`{"n":%d}`, i))
		}
		equal(t, "refreshes", p.state().refreshes, expiry)
	}
}

func TestATokenIsRefreshedBeforeItExpires(t *testing.T) {
	p, env := guarded(t)
	p.with(func() { p.lifetime = 1 })
	signIn(t, env)
	h := serve(t, env)
	testenv.Eventually(t, "the token is refreshed", func() bool {
		h.succeeds("docs__echo", "{}")
		return p.state().refreshes > 0
	})
	equal(t, "requests turned away", p.state().refusals, 0)
}

func TestARefusedRefreshAsksForLoginOnce(t *testing.T) {
	p, env := guarded(t)
	signIn(t, env)
	h := serve(t, env)
	h.succeeds("docs__echo", "{}")
	p.with(func() { clear(p.access); clear(p.refresh) })
	for range 5 {
		h.fails("docs__echo", "{}", remedy)
	}
	testenv.Contains(t, env.Run("call", "docs__echo").Stderr, remedy)
	equal(t, "refreshes", p.state().refreshes, 1)
	testenv.Contains(t, env.Run("status").Stdout, remedy)
	signIn(t, env)
	testenv.Lacks(t, env.OK("status"), remedy)
	h.succeeds("docs__echo", "{}")
}

func TestAnOutageOfTheProviderCostsNoLogin(t *testing.T) {
	p, env := guarded(t)
	signIn(t, env)
	p.with(func() { clear(p.access); p.down = true })
	testenv.Contains(t, env.Run("call", "docs__echo").Stderr, "cannot refresh", "503")
	p.with(func() { p.down = false })
	env.OK("call", "docs__echo")
}

func TestTheNextLoginAsksForAMissingScope(t *testing.T) {
	p, env := guarded(t)
	signIn(t, env)
	h := serve(t, env)
	h.succeeds("docs__echo", "{}")
	p.with(func() { p.needs = "write" })
	h.fails("docs__echo", "{}", `scope "write"`, remedy)
	signIn(t, env)
	equal(t, "scope", p.state().scope, "read write")
	h.succeeds("docs__echo", "{}")
	equal(t, "the token in use", gjson.Get(h.succeeds("docs__inspect", "{}"), "header.Authorization.0").Str, "Bearer "+p.state().latest)
}

func TestLoginWithARegisteredClient(t *testing.T) {
	p, env := guarded(t)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := free.Addr().(*net.TCPAddr).Port
	p.with(func() { p.clients["mine"] = client{fmt.Sprintf("http://localhost:%d/callback", port), "its-secret"} })
	settings := object{"clientId": "mine", "clientSecret": "its-secret", "callbackPort": port, "scopes": []string{"read", "write"}}
	env.Configure(object{"hosts": object{"codex": object{"mcpServers": object{"docs": object{"url": p.resource, "oauth": settings}}}}})
	_ = free.Close()
	signIn(t, env)
	p.with(func() { clear(p.access) })
	env.OK("call", "docs__echo", "--host", "codex", "--yes")
	equal(t, "scope", p.state().scope, "read write")
}

func TestLoginFromABrowserElsewhere(t *testing.T) {
	_, env := guarded(t)
	stderr, ok := login(t, env, func(p *process, page string) {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, page, nil)
		response, err := web.Transport.RoundTrip(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		fmt.Fprintf(p.stdin, "\n %s\r\n", response.Header.Get("Location"))
	})
	if !ok {
		t.Fatal(stderr)
	}
	env.OK("call", "docs__echo")
}

func TestFailedLoginsSayWhyAndStoreNothing(t *testing.T) {
	p, env := guarded(t)
	for want, spoil := range map[string]func(){
		"access_denied": func() { p.declines, p.issuer = true, p.URL },
		"issuer":        func() { p.declines, p.issuer = false, p.URL+"/other" },
	} {
		p.with(spoil)
		stderr, ok := login(t, env, visit(t))
		equal(t, "success", ok, false)
		testenv.Contains(t, stderr, want)
		testenv.Contains(t, env.Run("call", "docs__echo").Stderr, remedy)
	}

	open, _ := testenv.FakeURL(t)
	env.Configure(object{"mcpServers": object{"local": testenv.Fake(t), "open": object{"url": open + "/mcp"}}})
	for name, want := range map[string]string{"local": "runs on this machine", "open": "offers no login", "typo": `"local" "open"`} {
		result := env.Run("login", name)
		equal(t, "status", result.Status, 1)
		testenv.Contains(t, result.Stderr, want)
	}
}

func TestATokenStaysWithItsAddress(t *testing.T) {
	_, env := guarded(t)
	signIn(t, env)
	other, _ := testenv.FakeURL(t)
	env.Configure(object{"mcpServers": object{"docs": object{"url": other + "/mcp"}}})
	headers := env.OK("call", "docs__inspect")
	testenv.Contains(t, headers, "User-Agent")
	testenv.Lacks(t, headers, "Authorization")
}

// tokenOf returns the token that a call through these arguments carries.
func tokenOf(env *testenv.Env, tool string, args ...string) string {
	header := gjson.Get(env.OK(append([]string{"call", tool, "--yes"}, args...)...), "header.Authorization.0").Str
	return strings.TrimPrefix(header, "Bearer ")
}

func TestTwoAccountsAtOneAddressStayApart(t *testing.T) {
	p := newProvider(t, "/mcp")
	entry := object{"url": p.resource}
	env := machine(t, nil)
	env.Configure(object{"mcpServers": object{"docs": entry, "private": entry}})
	signIn(t, env)
	first := p.state().latest
	testenv.Contains(t, env.Run("call", "private__echo").Stderr, "skillgate login private")
	signIn(t, env, "private")
	equal(t, "the second entry's token", tokenOf(env, "private__inspect"), p.state().latest)
	env.OK("logout", "private")
	equal(t, "the first entry's token", tokenOf(env, "docs__inspect"), first)
}

func TestOneCommandSignsInTheEntryOfEachHost(t *testing.T) {
	p, env := guarded(t)
	scope := object{"mcpServers": object{"docs": object{"url": p.resource}}}
	env.Configure(object{"hosts": object{"codex": scope, "gemini": scope}})
	signIn(t, env)
	if codex := tokenOf(env, "docs__inspect", "--host", "codex"); codex == tokenOf(env, "docs__inspect", "--host", "gemini") {
		t.Errorf("both have %q", codex)
	}
}

func TestALoginAndALogoutReachASessionUnderWay(t *testing.T) {
	for transport, path := range map[string]string{"http": "/mcp", "sse": "/sse"} {
		t.Run(transport, func(t *testing.T) {
			p := newProvider(t, path)
			env := machine(t, object{"docs": object{"type": transport, "url": p.resource}})
			h := serve(t, env)
			for range 2 {
				signIn(t, env)
				testenv.Contains(t, h.succeeds("docs__inspect", "{}"), p.state().latest)
			}
			env.OK("logout", "docs")
			h.fails("docs__echo", "{}", remedy)
		})
	}
}

func TestALoginKeptByAddressStillOpens(t *testing.T) {
	p := newProvider(t, "/mcp")
	entry := object{"url": p.resource}
	env := machine(t, nil)
	env.Configure(object{"mcpServers": object{"docs": entry, "other": entry}})
	stored, err := os.ReadFile("testdata/login-by-address.json")
	if err != nil {
		t.Fatal(err)
	}
	id := sha256.Sum256([]byte(p.resource + "\n"))
	placed := strings.NewReplacer("{server}", p.URL, "{provider}/oauth2/grant", p.URL+"/token").Replace(string(stored))
	env.Write(fmt.Sprintf("~/.local/state/skillgate/logins/%x.json", id[:12]), placed)
	p.with(func() {
		p.clients["made-up"] = client{}
		p.refresh["alice"] = true
	})

	// Both entries have it, and so its one refresh.
	shared := tokenOf(env, "docs__inspect")
	equal(t, "the other entry's token", tokenOf(env, "other__inspect"), shared)
	equal(t, "refreshes", p.state().refreshes, 1)

	signIn(t, env)
	env.OK("logout", "docs")
	testenv.Contains(t, env.Run("call", "docs__echo").Stderr, remedy)
	equal(t, "the other entry's token", tokenOf(env, "other__inspect"), shared)
	env.OK("logout", "other")
	testenv.Contains(t, env.Run("call", "other__echo").Stderr, "needs a login")
}

func TestATeamMemberHasTheirOwnLogin(t *testing.T) {
	p, env := guarded(t)
	servers := object{"mcpServers": object{"docs": object{"url": p.resource}}}
	env.Configure(object{"mcpServers": servers["mcpServers"], "users": object{"ana": servers, "ben": servers}})
	tokens := map[string]string{}
	for _, name := range []string{"ana", "ben", "cy"} {
		tokens[name] = strings.TrimSpace(env.OK("token", "add", name))
	}
	_, url := listen(t, env)
	inspect := func(name string) string {
		_, session, _ := postAs(t, tokens[name], url, "", `"id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
		_, _, answer := postAs(t, tokens[name], url, session, `"id":2,"method":"tools/call","params":`+byName("docs__inspect", "{}"))
		return answer.Raw
	}

	signIn(t, env, "docs", "--user", "ana")
	anas := p.state().latest
	testenv.Contains(t, inspect("ana"), anas)
	testenv.Contains(t, inspect("ben"), remedy+" --user ben")
	testenv.Contains(t, inspect("cy"), remedy)
	signIn(t, env, "docs", "--user", "ben")
	testenv.Contains(t, inspect("ben"), p.state().latest)
	testenv.Contains(t, inspect("ana"), anas)
	testenv.Contains(t, env.Run("login", "docs", "--user", "cy").Stderr, "is everybody's", "users.cy.mcpServers")
}
