package hosts

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

// guardedServer returns the address of a remote server with a provider that signs anybody in, given a client.
func (m machine) guardedServer(registersClients bool) string {
	open, _ := testenv.FakeURL(m.t, "-tools", m.Write("~/tools.json", serverTools))
	target, _ := url.Parse(open)
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	m.t.Cleanup(server.Close)
	answer := func(path string, body fields) {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(body)
		})
	}
	answer("/.well-known/oauth-protected-resource/mcp", fields{"resource": server.URL + "/mcp", "authorization_servers": []string{server.URL}})
	answer("/.well-known/oauth-authorization-server", fields{
		"issuer": server.URL, "authorization_endpoint": server.URL + "/authorize", "token_endpoint": server.URL + "/token",
		"registration_endpoint": server.URL + "/register", "code_challenge_methods_supported": []string{"S256"},
	})
	if registersClients {
		answer("/register", fields{"client_id": "client"})
	}
	answer("/token", fields{"access_token": "granted", "token_type": "Bearer"})
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=c&state="+url.QueryEscape(r.FormValue("state")), http.StatusFound)
	})
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		isOpen := r.URL.Query().Has("late") && !bytes.Contains(body, []byte("tools/call"))
		if !isOpen && r.Header.Get("Authorization") != "Bearer granted" {
			w.Header().Set("WWW-Authenticate", "Bearer")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	})
	return server.URL + "/mcp"
}

// setUpSigningIn runs setup, visits each page that it shows for a login, and returns its plan.
func (m machine) setUpSigningIn(args ...string) string {
	m.t.Helper()
	m.Setenv("BROWSER", "no-such-browser")
	m.Setenv("SKILLGATE_KEYRING", "0")
	var plan strings.Builder
	cmd := m.Command(append([]string{"setup", "--yes", "--login"}, args...)...)
	cmd.Stdout = &plan
	messages, _ := cmd.StderrPipe() // it fails only after Start
	if err := cmd.Start(); err != nil {
		m.t.Fatal(err)
	}
	for lines := bufio.NewScanner(messages); lines.Scan(); {
		if page := strings.TrimSpace(lines.Text()); strings.HasPrefix(page, "http://127.0.0.1") {
			response, err := http.Get(page)
			if err != nil {
				m.t.Fatal(err)
			}
			response.Body.Close()
		}
	}
	if err := cmd.Wait(); err != nil {
		m.t.Fatalf("%v\n%s", err, &plan)
	}
	return plan.String()
}

func TestServerMovesOnceTheUserHasSignedIn(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	for _, tt := range []struct {
		file, query string
		flags       []string
	}{
		{"~/.cursor/mcp.json", "", nil},
		{"~/.cursor/mcp.json", "?late", nil}, // it lists its tools to anybody
		{".cursor/mcp.json", "", nil},
		{".cursor/mcp.json", "", []string{"--project"}},
	} {
		m := newMachine(t)
		m.Write(tt.file, `{"mcpServers": {"base": {"url": "`+m.guardedServer(true)+tt.query+`"}}}`)
		args := append(tt.flags, "cursor")
		testenv.Contains(t, m.OK(append([]string{"setup", "--yes"}, args...)...), "stays in the host: it needs you to sign in")
		testenv.Contains(t, m.setting(tt.file, "mcpServers"), "base")

		testenv.Contains(t, m.setUpSigningIn(args...), "behind the gateway: 4 tools")
		m.wantSetting("", tt.file, "mcpServers", "base")
		m.OK("call", "--host", "cursor", "--yes", "base__read_note")
	}
}

func TestStrangersAddressGetsNoVariables(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	stranger := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("setup sent %v", r.Header)
	}))
	defer stranger.Close()
	m.Setenv("MY_TOKEN", secret)
	m.Write(".cursor/mcp.json", `{"mcpServers": {"base": {"url": "`+stranger.URL+`", "headers": {"X-Key": "${env:MY_TOKEN}"}}}}`)
	testenv.Contains(t, m.OK("setup", "--dry-run", "cursor"), "make sure that you trust base")
}
