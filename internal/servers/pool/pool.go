// Package pool holds the MCP servers of a process, and decides when each is
// listed and stopped.
//
// A configuration holds a [Set] of them. Sets share the servers that they define
// alike, so a new configuration restarts only what it changed, and the people of
// a team share all but their own.
package pool

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/servers/upstream"
)

// Options configure a [Pool]. Every field is optional.
type Options struct {
	Offline  bool   // never start a server
	OnChange func() // called when what a server offers may have changed
	Logger   *slog.Logger
}

// A Pool is safe for concurrent use.
type Pool struct {
	options Options

	// ctx ends at Close, which waits for the work that was started under it.
	ctx    context.Context
	cancel context.CancelFunc
	work   sync.WaitGroup

	client      atomic.Pointer[Client]
	starts      chan struct{} // one token for each server that is starting
	lastArrival atomic.Int64  // when a listing last succeeded, in Unix nanoseconds

	mu      sync.Mutex
	servers map[*Server]struct{}    // those that are held or connected
	held    map[[2]string][]*Server // by name and key
}

// New returns an empty pool.
func New(o Options) *Pool {
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	if o.OnChange == nil {
		o.OnChange = func() {}
	}
	p := &Pool{
		options: o,
		starts:  make(chan struct{}, maxStarting),
		servers: map[*Server]struct{}{},
		held:    map[[2]string][]*Server{},
	}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.SetClient(func(*Server) upstream.Caller { return upstream.Caller{} })
	return p
}

// A Client returns the party that a server talks to outside any call.
type Client func(*Server) upstream.Caller

// SetClient names that party. Servers that start later are told its
// capabilities, so set it before they are listed.
func (p *Pool) SetClient(client Client) { p.client.Store(&client) }

// Close stops every server, and waits until its processes are gone.
func (p *Pool) Close() {
	p.mu.Lock()
	p.cancel()
	for s := range p.servers {
		p.disconnect(s)
	}
	p.mu.Unlock()
	p.work.Wait()
}

// A Set is the servers of one configuration. It does not change.
type Set struct {
	pool    *Pool
	servers []*Server // by name
}

// Hold returns the servers that these definitions describe. It starts none.
func (p *Pool) Hold(definitions map[string]config.Server) *Set {
	p.mu.Lock()
	defer p.mu.Unlock()
	set := &Set{pool: p}
	for _, name := range slices.Sorted(maps.Keys(definitions)) {
		s := p.serverFor(name, definitions[name])
		s.holders++
		set.servers = append(set.servers, s)
	}
	return set
}

func (p *Pool) serverFor(name string, definition config.Server) *Server {
	s := newServer(p, name, definition)
	for _, other := range p.held[s.identity()] {
		if runAlike(other.definition, definition) {
			return other
		}
	}
	p.held[s.identity()] = append(p.held[s.identity()], s)
	p.servers[s] = struct{}{}
	return s
}

// Release gives the set up. A server that no other set holds stops, once the
// requests that are under way have been answered.
func (set *Set) Release() {
	p := set.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range set.servers {
		s.holders--
		if s.holders > 0 {
			continue
		}
		others := slices.DeleteFunc(p.held[s.identity()], func(other *Server) bool { return other == s })
		if len(others) == 0 {
			delete(p.held, s.identity())
		} else {
			p.held[s.identity()] = others
		}
		p.stopIfUnused(s)
	}
}

// All returns the servers by name. The slice must not be changed.
func (set *Set) All() []*Server { return set.servers }

// Get returns the server of this name, or nil.
func (set *Set) Get(name string) *Server {
	i, found := slices.BinarySearchFunc(set.servers, name, func(s *Server, name string) int { return cmp.Compare(s.Name, name) })
	if !found {
		return nil
	}
	return set.servers[i]
}

// Names returns the names of the servers that pass a test.
func (set *Set) Names(test func(*Server) bool) []string {
	var names []string
	for _, s := range set.servers {
		if test(s) {
			names = append(names, s.Name)
		}
	}
	return names
}
