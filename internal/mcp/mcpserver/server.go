// Package mcpserver offers a gateway to MCP clients, on stdio or over HTTP.
//
// The official SDK does the handshakes, sessions and streams. Everything with a
// payload is answered here, from the gateway, as raw JSON. The gateway sees one
// protocol: it asks a client a question and waits, and this package puts that
// into the form of the client's revision.
package mcpserver

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"slices"
	"sync"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/conversation"
	"github.com/skillgate/skillgate/internal/servers/pool"
	"github.com/skillgate/skillgate/internal/servers/upstream"
)

// A server is what the clients of one gateway have in common.
type server struct {
	g         *gateway.Gateway
	log       *slog.Logger
	resources *resourceSet
	shared    bool // its clients are different people
	waiting   waitingRoom
	roots     rootsRelay
	start     func(first *request) // sets the gateway to work, once

	mu      sync.Mutex
	clients []*client // those that can be told of changes, the latest last
}

func newServer(g *gateway.Gateway, log *slog.Logger) *server {
	s := &server{g: g, log: log, resources: newResourceSet(g), start: func(*request) {}}
	s.roots.questions = make(chan *question)
	g.Group().OnChange(func() { s.announce(toolList, promptList, resourceList) })
	return s
}

func known(g *gateway.Gateway) *live.Snapshot { return g.Snapshot(context.Background(), live.Known) }

// ServeStdio serves one client, until its input or ctx ends.
func ServeStdio(ctx context.Context, g *gateway.Gateway, in io.Reader, out io.Writer, log *slog.Logger) error {
	s := newServer(g, log)
	// What some servers offer depends on what their client can do, so none is
	// started before the client has said.
	var once sync.Once
	s.start = func(first *request) { once.Do(func() { s.watch(ctx, first.capabilities) }) }

	c := s.newClient("", conversation.Follow(ctx, g, func() { s.announce(toolList) }))
	defer c.runs.Close()
	session, err := c.sdk.Connect(ctx, newPipe(c, in, out), nil)
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- session.Wait() }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}

// watch has the gateway list its servers, as a client with these capabilities,
// and keep the catalog current.
func (s *server) watch(ctx context.Context, capabilities json.RawMessage) {
	s.g.Group().Pool.SetClient(func(*pool.Server) upstream.Caller {
		return upstream.Caller{Capabilities: capabilities, Ask: s.askOutsideCall, Notify: s.notifyOutsideCall}
	})
	s.g.Watch(ctx)
}

func (s *server) attached() []*client {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.clients)
}

func (s *server) enlist(c *client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clients = append(s.clients, c)
}

func (s *server) dismiss(c *client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clients = slices.DeleteFunc(s.clients, func(other *client) bool { return other == c })
}

// askOutsideCall puts to the user's latest client a question that belongs to no call.
func (s *server) askOutsideCall(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	refusal := wire.Errorf(wire.CodeMethodNotFound, "no client can answer %s outside a call", method)
	if s.shared {
		return nil, refusal
	}
	for _, c := range slices.Backward(s.attached()) {
		if hello := c.hello.Load(); !hello.stateless && serves(hello.capabilities, method) {
			select {
			case <-c.initialized:
				return hello.ask(ctx, method, params)
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
	}
	if method == "roots/list" {
		return s.roots.ask(ctx, params)
	}
	return nil, refusal
}

// notifyOutsideCall passes on what a server says outside any call. In a shared
// gateway that could concern anybody, so only subscribers hear anything.
func (s *server) notifyOutsideCall(_ context.Context, method string, params json.RawMessage) {
	for _, c := range s.attached() {
		switch {
		case method == resourceUpdated:
			c.resourceUpdated(params)
		case !s.shared && !c.hello.Load().stateless:
			c.later(func(ctx context.Context) { c.notifyLegacy(ctx, method, params) })
		}
	}
}
