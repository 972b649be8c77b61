package pool

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"sync"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/version"
	"github.com/skillgate/skillgate/internal/servers/upstream"
)

// A Server is one definition of an MCP server, running or not. It starts when
// it is first asked something.
type Server struct {
	Name string
	Key  string // of its definition

	pool       *Pool
	definition config.Server

	// The pool's lock guards these.
	holders    int
	requests   int
	connection *upstream.Server // nil until it is needed
	attempt    *attempt         // the latest

	mu      sync.Mutex
	saves   int               // of listings, by this process
	unsaved *upstream.Listing // what a full or read-only disk refused
}

func newServer(p *Pool, name string, definition config.Server) *Server {
	return &Server{Name: name, Key: definition.Key(), pool: p, definition: definition}
}

func (s *Server) identity() [2]string { return [2]string{s.Name, s.Key} }

func (s *Server) client() upstream.Caller { return (*s.pool.client.Load())(s) }

// runAlike reports whether two definitions differ only in what the running server never sees.
func runAlike(a, b config.Server) bool {
	a.File, a.Line = b.File, b.Line
	a.Entry = b.Entry // the key has it where it matters
	a.Description = b.Description
	a.IncludeTools, a.ExcludeTools = b.IncludeTools, b.ExcludeTools
	return reflect.DeepEqual(a, b)
}

// connect returns the connection, which stays open at least until done is
// called. A call that began under an older configuration so still ends there.
func (s *Server) connect() (connection *upstream.Server, done func()) {
	p := s.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.connection == nil {
		s.connection = upstream.New(s.Name, s.definition, upstream.Options{
			Logger: p.options.Logger, Version: version.String(),
			Host:   s.client,
			Cached: s.Listing, OnListing: s.Save, OnFailure: s.saveFailure,
		})
		p.servers[s] = struct{}{}
		if p.options.Offline || p.ctx.Err() != nil {
			_ = s.connection.Close() // so that it refuses to start
		}
	}
	s.requests++
	return s.connection, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		s.requests--
		p.stopIfUnused(s)
	}
}

// stopIfUnused and disconnect need the pool's lock.
func (p *Pool) stopIfUnused(s *Server) {
	if s.holders == 0 && s.requests == 0 && p.ctx.Err() == nil {
		p.disconnect(s)
	}
}

func (p *Pool) disconnect(s *Server) {
	if connection := s.connection; connection != nil {
		p.work.Go(func() { _ = connection.Close() }) // it is killed if it will not stop
	}
	s.connection = nil
	delete(p.servers, s)
}

// running returns the connection if the server is up or starting, or else nil.
func (s *Server) running() *upstream.Server {
	s.pool.mu.Lock()
	connection := s.connection
	s.pool.mu.Unlock()
	if connection == nil || !connection.Running() {
		return nil
	}
	return connection
}

// Running reports whether the server is up or starting.
func (s *Server) Running() bool { return s.running() != nil }

// Request is [upstream.Server.Request].
func (s *Server) Request(ctx context.Context, method string, params json.RawMessage, c upstream.Caller) (json.RawMessage, error) {
	connection, done := s.connect()
	defer done()
	return connection.Request(ctx, method, params, c)
}

// Start is [upstream.Server.Start].
func (s *Server) Start(ctx context.Context, c upstream.Caller) error {
	connection, done := s.connect()
	defer done()
	return connection.Start(ctx, c)
}

// ReadSkillFile is [upstream.Server.ReadSkillFile].
func (s *Server) ReadSkillFile(ctx context.Context, record json.RawMessage, file string) ([]byte, error) {
	connection, done := s.connect()
	defer done()
	return connection.ReadSkillFile(ctx, record, file)
}

// Expect is [upstream.Server.Expect].
func (s *Server) Expect(c upstream.Caller) {
	connection, done := s.connect()
	defer done()
	connection.Expect(c)
}

// Notify sends a notification, if the server is running.
func (s *Server) Notify(ctx context.Context, method string, params json.RawMessage) {
	if connection := s.running(); connection != nil {
		connection.Notify(ctx, method, params)
	}
}

// MayOfferMore reports whether the server could have tools that its cached list
// lacks: it may have been warming up, and some offer more to a client that has roots, can ask its user or shows apps.
func (s *Server) MayOfferMore() bool {
	listing, listed := s.Listing()
	switch {
	case !listed || listing.Provisional:
		return true
	case s.Running():
		return false
	}
	now := wire.View(s.client().Capabilities)
	then := wire.View(listing.Client)
	return slices.ContainsFunc([]string{"roots", "elicitation", "sampling", `extensions.io\.modelcontextprotocol/ui`}, func(capability string) bool {
		return now.Get(capability).Exists() && !then.Get(capability).Exists()
	})
}
