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
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

// As a client the suite calls tools by fixed names, and sends no token. It gets
// the tools from the Go SDK's conformance server, and an adapter sees to the rest.

const (
	conformanceServer = "github.com/modelcontextprotocol/go-sdk/conformance/everything-server"
	suitePrefix       = "suite__"
)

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

// runSuite runs one side's scenarios, and requires that only these have a check
// that fails or warns. docs/gateway.md explains each of them.
func runSuite(t *testing.T, env *testenv.Env, scenarios int, exceptions []string, arguments ...string) {
	t.Helper()
	results := env.Path("~/results")
	arguments = append([]string{"--import", testdata("node20.mjs"), testenv.NPM(t, ".bin/conformance")}, arguments...)
	out, _ := env.Program(testenv.Installed(t, "node"), append(arguments, "--suite", "all", "-o", results)...).CombinedOutput()

	files, _ := doublestar.Glob(os.DirFS(results), "**/checks.json")
	var faulted []string
	for _, file := range files {
		scenario := path.Dir(file)
		scenario = scenario[:len(scenario)-len("-2006-01-02T15-04-05-000Z")]
		for _, check := range wire.View([]byte(env.Read(filepath.Join(results, file)))).Array() {
			// How late a reconnection is depends on how busy the machine is.
			late := check.Get("id").Str == "client-sse-retry-timing" && !check.Get("details.tooEarly").Bool()
			if status := check.Get("status").Str; !late && (status == "FAILURE" || status == "WARNING") {
				faulted = append(faulted, scenario+" "+status)
			}
		}
	}
	slices.Sort(faulted)
	equal(t, "exceptions", strings.Join(slices.Compact(faulted), ", "), strings.Join(exceptions, ", "))
	equal(t, "scenarios", len(files), scenarios)
	_, summary, found := strings.Cut(string(out), "SUMMARY ===")
	if !found {
		summary = string(out)
	}
	t.Log(summary)
}

func TestConformanceAsAServer(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	env := testenv.New(t)
	fixture := env.Path("~/conformance-server.exe")
	if out, err := exec.Command("go", "build", "-o", fixture, conformanceServer).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	env.Configure(object{"mcpServers": object{"suite": object{"command": fixture}}, "alwaysOn": []string{suitePrefix + "*"}})
	env.OK("list")
	s := serveHTTP(t, env)

	runSuite(t, env, 32, []string{"server-server-sse-polling WARNING"}, "server", "--url", adapter(t, s.url))
	// Some scenarios would take any text for a result, even the gateway's refusal.
	equal(t, "calls that ended in a tool's error", strings.Count(s.log.String(), `"tool error"`), 1)
}

func TestConformanceAsAClient(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	env := testenv.New(t)
	env.Setenv("NODE_PATH", testenv.NPM(t, "."))
	runSuite(t, env, 26, []string{
		"auth/basic-cimd WARNING",
		"auth/client-credentials-jwt FAILURE",
		"auth/cross-app-access-complete-flow FAILURE",
	}, "client", "--timeout", "240000", "--command", `node "`+testdata("user.cjs")+`" skillgate`)
}
