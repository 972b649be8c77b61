package skillgate_test

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"runtime"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillgate/skillgate"
	"github.com/skillgate/skillgate/internal/testenv"
)

func openWithClock(t *testing.T) *skillgate.Gateway {
	g, err := skillgate.Open(skillgate.Options{Dir: testenv.Isolate(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = g.Close() })
	noon := func(context.Context, json.RawMessage) (string, error) { return "noon", nil }
	if err := g.Register(skillgate.Tool{Name: "clock", Description: "Tell the time"}, noon); err != nil {
		t.Fatal(err)
	}
	return g
}

// askTheClock serves until a client has had its answer.
func askTheClock(t *testing.T, transport mcp.Transport, serve func(context.Context) error) {
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error, 1)
	go func() { served <- serve(ctx) }()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "capability_call", Arguments: map[string]any{"name": "clock"}})
	if err != nil || result.Content[0].(*mcp.TextContent).Text != "noon" {
		t.Errorf("got %+v, %v", result, err)
	}
	_ = session.Close()
	stop()
	if err := <-served; err != nil {
		t.Error(err)
	}
}

func TestAProgramServesItsOwnToolAndKeepsItsThreads(t *testing.T) {
	g := openWithClock(t)
	threads := runtime.GOMAXPROCS(0)
	near, far := net.Pipe()
	askTheClock(t, &mcp.IOTransport{Reader: near, Writer: near}, func(ctx context.Context) error { return g.Serve(ctx, far, far) })
	if got := runtime.GOMAXPROCS(0); got != threads {
		t.Errorf("%d threads are left of %d", got, threads)
	}
}

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func TestAProgramServesATeam(t *testing.T) {
	const token = "the-token-of-the-team"
	g := openWithClock(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	transport := &mcp.StreamableClientTransport{Endpoint: "http://" + listener.Addr().String() + "/mcp", HTTPClient: &http.Client{Transport: bearer(token)}}
	askTheClock(t, transport, func(ctx context.Context) error {
		return g.ServeTeam(ctx, listener, skillgate.TeamOptions{Token: token})
	})
}
