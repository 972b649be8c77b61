// Package mcpserver holds every MCP handler, and offers a gateway to clients on
// stdio or over HTTP.
//
// The gateway sees one protocol: it asks a client a question and waits, and
// this package puts that into the form of the client's revision. A server has
// accounts (one for each token), an account has clients (its connections), and
// a client has requests.
package mcpserver

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"sync"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/mcp/metrics"
	"github.com/skillgate/skillgate/internal/servers/pool"
	"github.com/skillgate/skillgate/internal/servers/upstream"
)

type object = map[string]any

// Options are those of any transport.
type Options struct {
	Log *slog.Logger
	// HostOf describes a client, by its own name or else by the host that the user named.
	HostOf func(client, named string) host.Host
}

// A server is what all its clients have in common.
type server struct {
	root    *gateway.Gateway // of whoever has no name
	log     *slog.Logger
	hostOf  func(client, named string) host.Host
	metrics *metrics.Registry // nil on stdio
	shared  bool              // its clients are different people

	announcing  sync.Mutex
	watching    sync.Once
	watchCtx    context.Context
	roots       rootsRelay
	subscribers subscribers
	afterRelay  func() // called when a call on stdio has been relayed to a server

	mu      sync.Mutex
	clients []*client // those that can be told of changes, the latest last
}

func newServer(ctx context.Context, g *gateway.Gateway, o Options) *server {
	s := &server{root: g, log: o.Log, hostOf: o.HostOf, watchCtx: ctx, afterRelay: func() {}}
	s.roots.questions = make(chan *question)
	s.subscribers.counts = map[place]int{}
	g.Group().OnChange(s.followChange)
	g.OnUse(s.recordUse)
	for _, problem := range g.Config().Problems {
		s.log.Warn(problem.Message, "at", problem.Where(), "remedy", problem.Remedy)
	}
	return s
}

// watch has the gateway list its servers, as a client with these capabilities,
// and keep the catalog current. Only the first call counts.
func (s *server) watch(capabilities json.RawMessage) {
	s.watching.Do(func() {
		s.root.Group().Pool.SetClient(func(from *pool.Server) upstream.Caller {
			return upstream.Caller{Capabilities: capabilities, Ask: s.askerFor(from), Notify: s.notifierFor(from)}
		})
		s.root.Watch(s.watchCtx)
	})
}

func (s *server) followChange() {
	s.announce(toolList, promptList, resourceList)
	for _, c := range s.attached() {
		c.renewSubscriptions()
	}
}

func (s *server) attached() []*client {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.clients)
}

func (s *server) addClient(c *client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clients = append(s.clients, c)
}

func (s *server) removeClient(c *client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clients = slices.DeleteFunc(s.clients, func(other *client) bool { return other == c })
}

// askerFor puts a server's questions that belong to no call to the user's latest client.
func (s *server) askerFor(from *pool.Server) askFunc {
	return func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
		refusal := wire.Errorf(wire.CodeMethodNotFound, "no client can answer %s outside a call", method)
		if s.shared {
			return nil, refusal
		}
		for _, c := range slices.Backward(s.attached()) {
			first := c.first.Load()
			if first.stateless || !serves(first.capabilities, method) || !c.mayUse(from) {
				continue
			}
			select {
			case <-c.conn.Initialized():
				return first.ask(ctx, method, params)
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
		if method == "roots/list" {
			return s.roots.ask(ctx, params)
		}
		return nil, refusal
	}
}

// notifierFor passes on what a server says outside any call. In a shared
// gateway that could concern anybody, so only subscribers hear anything.
func (s *server) notifierFor(from *pool.Server) notifyFunc {
	return func(_ context.Context, method string, params json.RawMessage) {
		for _, c := range s.attached() {
			switch {
			case method == resourceUpdated:
				c.resourceUpdated(from, params)
			case !s.shared && !c.first.Load().stateless:
				c.later(func(ctx context.Context) {
					if c.mayUse(from) {
						c.notifyInSession(ctx, method, params)
					}
				})
			}
		}
	}
}
