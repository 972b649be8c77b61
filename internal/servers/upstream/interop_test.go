package upstream

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

// The fake server shares this package's reading of the protocol. These do not.

func TestTheGoSDKsStatelessServer(t *testing.T) {
	for _, revisions := range [][]string{nil, {wire.Stateless}} {
		server := mcp.NewServer(&mcp.Implementation{Name: "sdk", Version: "1"}, &mcp.ServerOptions{SupportedProtocolVersions: revisions})
		schema := json.RawMessage(`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`)
		greet := func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			answer, answered := r.Params.InputResponses["who"].(*mcp.ElicitResult)
			if !answered {
				return &mcp.CallToolResult{RequestState: "asked", InputRequests: mcp.InputRequestMap{"who": &mcp.ElicitParams{Message: "Who?", RequestedSchema: schema}}}, nil
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: r.Params.RequestState + " " + answer.Action}}}, nil
		}
		server.AddTool(&mcp.Tool{Name: "greet", InputSchema: schema}, greet)
		site := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
		t.Cleanup(site.Close)

		var tools atomic.Int64
		s := open(t, config.Server{Type: config.HTTP, URL: site.URL}, Options{OnListing: func(l Listing) { tools.Store(int64(len(l.Tools))) }})
		if got := mustCall(t, s, "greet", `{"region":" é"}`, answering(`{"action":"decline"}`)); got != "asked decline" {
			t.Errorf("%v: got %q", revisions, got)
		}
		server.AddTool(&mcp.Tool{Name: "second", InputSchema: schema}, greet)
		testenv.Eventually(t, "the new tool is listed", func() bool { return tools.Load() == 2 })
	}
}

func TestServerEverythingOverHTTP(t *testing.T) {
	testenv.Slow(t)
	for mode, def := range map[string]config.Server{"streamableHttp": {Type: config.HTTP, URL: "/mcp"}, "sse": {Type: config.HTTP, URL: "/sse"}} {
		// It takes only a port, so a preloaded script keeps it on loopback.
		preload := testenv.WriteFile(t, t.TempDir()+"/loopback.cjs",
			`const {prototype} = require("net").Server, {listen} = prototype;
			prototype.listen = function (port, done) { return listen.call(this, port, "127.0.0.1", done) }`)
		free, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		_ = free.Close()
		cmd := exec.CommandContext(t.Context(), testenv.Installed(t, "node"), "-r", preload, testenv.NPM(t, "@modelcontextprotocol/server-everything/dist/index.js"), mode)
		cmd.Env = append(os.Environ(), fmt.Sprint("PORT=", free.Addr().(*net.TCPAddr).Port))
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = cmd.Wait() })
		testenv.Eventually(t, "it listens", func() bool {
			conn, err := net.Dial("tcp", free.Addr().String())
			return err == nil && conn.Close() == nil
		})

		def.URL = "http://" + free.Addr().String() + def.URL
		s := open(t, def, Options{})
		testenv.Contains(t, mustCall(t, s, "trigger-elicitation-request", "{}", answering(`{"action":"decline"}`)), "declined")
		p := &person{}
		mustCall(t, s, "trigger-long-running-operation", `{"duration":0.1,"steps":2}`, p.caller())
		if l := mustList(t, s); len(p.messages(`"mine"`)) != 2 || !slices.Contains(names(l.Prompts), "simple-prompt") || l.Problems != nil {
			t.Errorf("%s: heard %q, and listed %q with problems %q", mode, p.messages(""), names(l.Prompts), l.Problems)
		}
	}
}

// answering returns a client that can be elicited, and always says the same.
func answering(answer string) Caller {
	return Caller{Capabilities: json.RawMessage(`{"elicitation":{"form":{}}}`), Ask: func(context.Context, string, json.RawMessage) (json.RawMessage, error) {
		return json.RawMessage(answer), nil
	}}
}
