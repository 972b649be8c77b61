package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/testenv"
)

var quiet = Options{Log: slog.New(slog.DiscardHandler), HostOf: hosts.OfClient}

func openGateway(t testing.TB) *gateway.Gateway {
	g, err := gateway.Open(gateway.Options{Config: config.Options{Dir: testenv.Isolate(t)}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = g.Close() })
	return g
}

func TestClientsThatLeaveLeaveNothing(t *testing.T) {
	g := openGateway(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- ServeHTTP(ctx, g, listener, HTTPOptions{Options: quiet}) }()

	connections := &http.Transport{}
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {}, // so that it listens
	})
	visit := func(revision string) {
		transport := &mcp.StreamableClientTransport{Endpoint: "http://" + listener.Addr().String(), HTTPClient: &http.Client{Transport: connections}}
		session, err := client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		if _, err := session.CallTool(ctx, &mcp.CallToolParams{Name: gateway.Catalog}); err != nil {
			t.Fatal(err)
		}
	}
	visit(wire.Handshake)
	before := runtime.NumGoroutine()
	for range 50 {
		visit(wire.Handshake)
		visit(wire.Stateless)
	}
	testenv.Eventually(t, "their goroutines have ended", func() bool {
		connections.CloseIdleConnections()
		return runtime.NumGoroutine() <= before
	})
	stop()
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}

// Whatever comes in on stdio, only JSON-RPC goes out, and no handler panics.
func FuzzStdio(f *testing.F) {
	const greeting = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{}}}` + "\n"
	const stateless = `"_meta":{"` + wire.MetaVersion + `":"2026-07-28","` + wire.MetaCapabilities + `":{"roots":{}}}`
	for _, method := range append([]string{"tools/call", "prompts/get", "resources/read", "resources/subscribe", "completion/complete"}, extensionMethods...) {
		for _, params := range []string{`null`, `{}`, `{"name":"rust-expert","uri":"skill://skillgate/rust-expert/","ref":{}}`, `{"requestState":"x",` + stateless + `}`} {
			f.Add(`{"jsonrpc":"2.0","id":"a","method":"` + method + `","params":` + params + `}`)
		}
	}
	g := openGateway(f)
	f.Fuzz(func(t *testing.T, input string) {
		reader, writer := io.Pipe()
		go func() {
			writer.CloseWithError(ServeStdio(t.Context(), g, strings.NewReader(greeting+input), writer, quiet))
		}()
		output, err := io.ReadAll(reader)
		if err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(output) {
			if _, err := wire.Parse(line); err != nil || bytes.Contains(line, []byte("see Skillgate's log")) {
				t.Errorf("wrote %s", line)
			}
		}
	})
}

func FuzzSessionID(f *testing.F) {
	f.Add(`{"protocolVersion":"2025-11-25","capabilities":{"roots":{}},"clientInfo":{"name":"é"}}`)
	f.Fuzz(func(t *testing.T, initialize string) {
		if !json.Valid([]byte(initialize)) {
			return
		}
		const one, two = "one", "two"
		id := newSessionID([]byte(initialize), one)
		greeting, issued := unseal(id, one)
		if strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' }) || !issued || !strings.Contains(id, "..") && greeting == nil {
			t.Errorf("the id %q cannot be used", id)
		}
		if _, issued := unseal(id, two); issued {
			t.Errorf("the id %q works with another token", id)
		}
		if _, issued := unseal(initialize, one); issued {
			t.Errorf("%q passes for an id", initialize)
		}
	})
}
