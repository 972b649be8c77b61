package upstream

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

// A dialect is one way for a server to speak.
type dialect struct{ transport, revision string }

func eachDialect(t *testing.T, test func(*testing.T, dialect)) {
	for _, d := range []dialect{
		{config.Stdio, "2025-06-18"},
		{config.Stdio, wire.Stateless},
		{config.HTTP, wire.Handshake},
		{config.HTTP, wire.Stateless},
		{config.SSE, "2024-11-05"},
	} {
		t.Run(d.transport+" "+d.revision, func(t *testing.T) {
			t.Parallel()
			test(t, d)
		})
	}
}

var stdio = dialect{config.Stdio, wire.Handshake}

// fake returns the definition of a fake server, and its journal.
func (d dialect) fake(t testing.TB, flags ...string) (config.Server, testenv.Journal) {
	journal := filepath.Join(t.TempDir(), "journal")
	flags = append([]string{"-revision", d.revision, "-log", journal}, flags...)
	def := config.Server{Type: d.transport}
	if d.transport == config.Stdio {
		def.Command, def.Args = testenv.Fake(t)["command"].(string), flags
	} else {
		base, _ := testenv.FakeURL(t, flags...)
		def.URL = base + map[string]string{config.HTTP: "/mcp", config.SSE: "/sse"}[d.transport]
	}
	return def, testenv.Journal(journal)
}

func open(t testing.TB, def config.Server, o Options) *Server {
	s := New("fake", def, o)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func callTool(ctx context.Context, s *Server, name, arguments string, c Caller) (string, error) {
	params := fmt.Appendf(nil, `{"name":%q,"arguments":%s,"_meta":{"progressToken":"mine"}}`, name, arguments)
	result, err := s.Request(ctx, "tools/call", params, c)
	return gjson.GetBytes(result, "content.0.text").Str, err
}

func mustCall(t testing.TB, s *Server, name, arguments string, c Caller) string {
	t.Helper()
	text, err := callTool(t.Context(), s, name, arguments, c)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return text
}

func mustList(t testing.TB, s *Server) Listing {
	t.Helper()
	l, err := s.List(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	testenv.Contains(t, err.Error(), parts...)
}

func names(items []json.RawMessage) []string {
	var names []string
	for _, item := range items {
		names = append(names, gjson.GetBytes(item, "name").Str)
	}
	return names
}

// A person is a client that answers every question with its id, and keeps
// what it was asked and told.
type person struct {
	id     string
	before func(context.Context) // runs before each answer

	mu    sync.Mutex
	heard []string
}

func (p *person) caller() Caller {
	return Caller{
		ID:           p.id,
		Capabilities: json.RawMessage(`{"elicitation":{},"sampling":{},"roots":{}}`),
		Notify:       func(_ context.Context, method string, params json.RawMessage) { p.hear(method, params) },
		Ask: func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
			p.hear(method, params)
			if p.before != nil {
				p.before(ctx)
			}
			return fmt.Appendf(nil, `{"from":%q}`, p.id), ctx.Err()
		},
	}
}

func (p *person) hear(method string, params json.RawMessage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heard = append(p.heard, method+" "+string(params))
}

// messages returns what the person heard that contains text.
func (p *person) messages(text string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.heard), func(m string) bool { return !strings.Contains(m, text) })
}
