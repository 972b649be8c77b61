package serve_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
	"github.com/skillgate/skillgate/internal/wire"
)

// The suite calls tools by fixed names, and sends no token. It gets the tools
// from the Go SDK's conformance server, and an adapter sees to the rest.

const (
	conformanceServer = "github.com/modelcontextprotocol/go-sdk/conformance/everything-server"
	suitePrefix       = "suite__"
)

// conformanceExceptions are the checks that do not succeed, all of them
// recommendations. docs/gateway.md explains them.
var conformanceExceptions = []string{
	"server-sse-priming-event WARNING",
	"server-sse-retry-field WARNING",
}

// adapter adds the token, and the server's prefix to the names of tools. It
// changes nothing else, not even Host and Origin.
func adapter(t *testing.T, target string) string {
	gateway, _ := url.Parse(strings.TrimSuffix(target, "/mcp"))
	proxy := httputil.NewSingleHostReverseProxy(gateway)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m, _ := wire.Parse(body)
		switch params := wire.ParseObject(m.Params); m.Method {
		case "tools/call":
			params.Set("name", wire.Quote(suitePrefix+wire.Text(params.Get("name"))))
			m.Params = params.JSON()
			body = m.Append(nil)
		case "tools/list":
			w = unprefixed{w}
		}
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		r.Header.Set("Authorization", "Bearer "+token)
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL + "/mcp"
}

type unprefixed struct{ http.ResponseWriter }

func (u unprefixed) Write(p []byte) (int, error) {
	_, err := u.ResponseWriter.Write(bytes.ReplaceAll(p, []byte(suitePrefix), nil))
	return len(p), err
}

func TestConformanceSuite(t *testing.T) {
	t.Parallel()
	suite, env := testenv.NPM(t, ".bin/conformance"), testenv.New(t)
	fixture := env.Path("~/conformance-server.exe")
	if out, err := exec.Command("go", "build", "-o", fixture, conformanceServer).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	env.Configure(object{"mcpServers": object{"suite": object{"command": fixture}}, "alwaysOn": []string{suitePrefix + "*"}})
	env.OK("list")
	s := serveHTTP(t, env)

	results := env.Path("~/results")
	out, err := env.Program(testenv.Installed(t, "node"), "--import", testdata("node20.mjs"),
		suite, "server", "--suite", "all", "--url", adapter(t, s.url), "-o", results).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	scenarios, _ := filepath.Glob(filepath.Join(results, "*", "checks.json"))
	var exceptions []string
	passed := 0
	for _, file := range scenarios {
		content, _ := os.ReadFile(file)
		for _, check := range wire.View(content).Array() {
			switch status := check.Get("status").Str; status {
			case "SUCCESS":
				passed++
			case "INFO":
			default:
				exceptions = append(exceptions, check.Get("id").Str+" "+status)
			}
		}
	}
	slices.Sort(exceptions)
	equal(t, "exceptions", strings.Join(exceptions, ", "), strings.Join(conformanceExceptions, ", "))
	equal(t, "scenarios", len(scenarios), 32)
	// Some scenarios would take any text for a result, even the gateway's refusal.
	equal(t, "calls that ended in a tool's error", strings.Count(s.log.String(), `"tool error"`), 1)
	t.Logf("%d checks passed in %d scenarios", passed, len(scenarios))
}
