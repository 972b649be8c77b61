package gateway

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/version"
	"github.com/skillgate/skillgate/internal/servers/upstream"
	"github.com/skillgate/skillgate/skill"
)

// A server is an upstream server and the latest attempt to list it.
type server struct {
	*upstream.Server

	mu      sync.Mutex
	attempt *attempt
}

func (g *Gateway) openServers() {
	g.SetHost(upstream.Caller{})
	g.names = slices.Sorted(maps.Keys(g.config.Servers))
	g.servers = make(map[string]*server, len(g.config.Servers))
	options := upstream.Options{Logger: g.log, Version: version.String(), Host: func() upstream.Caller { return *g.host.Load() }}
	for name, definition := range g.config.Servers {
		options.OnListing = func(listing upstream.Listing) { g.saveListing(name, listing) }
		options.OnFailure = func(err error, took time.Duration) { g.saveFailure(name, err, took) }
		g.servers[name] = &server{Server: upstream.New(name, definition, options)}
		if g.offline {
			_ = g.servers[name].Close()
		}
	}
}

// SetHost names the client that servers talk to outside any call. Servers that
// start later are told its capabilities, so set it before Watch or Complete.
func (g *Gateway) SetHost(host upstream.Caller) { g.host.Store(&host) }

// ServerNames returns the names of the configured servers, sorted.
func (g *Gateway) ServerNames() []string { return slices.Clone(g.names) }

// Server returns a configured server, or nil. It starts when it is first asked something.
func (g *Gateway) Server(name string) *upstream.Server {
	if s := g.servers[name]; s != nil {
		return s.Server
	}
	return nil
}

// RootsChanged tells the running servers that the host's roots have changed.
func (g *Gateway) RootsChanged(ctx context.Context) {
	for _, s := range g.servers {
		s.Notify(ctx, "notifications/roots/list_changed", nil)
	}
}

func (g *Gateway) saveListing(name string, listing upstream.Listing) {
	// Another gateway may have saved the same list, which is still news here.
	s := g.snapshot.Load()
	first := s == nil || !s.Server(name).Listed
	if first {
		g.lastArrival.Store(time.Now().UnixNano())
	}
	if g.sources.Listings.Put(name, listing) || first {
		g.noteChange()
	}
}

func (g *Gateway) saveFailure(name string, err error, took time.Duration) {
	g.sources.Listings.SetHealth(name, catalog.Health{Error: err.Error(), Took: took})
}

// Listing returns all that a server offered when it last ran. It reads the disk.
func (g *Gateway) Listing(name string) (upstream.Listing, bool) { return g.sources.Listings.Get(name) }

// listedForHost reports whether a server's cached list can be taken as whole:
// some servers offer more to a client that has roots or can ask its user.
func (g *Gateway) listedForHost(name string) bool {
	listing, listed := g.Listing(name)
	if !listed || g.Server(name).Running() {
		return listed
	}
	host, known := wire.ParseObject(g.host.Load().Capabilities), wire.ParseObject(listing.Client)
	return !slices.ContainsFunc([]string{"roots", "elicitation", "sampling"}, func(capability string) bool {
		return host.Get(capability) != nil && known.Get(capability) == nil
	})
}

// Health returns how the last attempt to start or list a server went.
func (g *Gateway) Health(name string) catalog.Health {
	if a := g.servers[name].latest(); a != nil && !a.running() && a.err != nil {
		if saved := g.sources.Listings.Health(name); !saved.Checked.After(a.started) {
			return catalog.Health{Checked: a.started, Error: a.err.Error()} // the cache cannot be written
		}
	}
	return g.sources.Listings.Health(name)
}

// serverProblems returns a problem for each server whose last start or listing failed.
func (g *Gateway) serverProblems() []skill.Problem {
	var problems []skill.Problem
	for _, name := range g.ServerNames() {
		failure, definition := g.Health(name).Error, g.config.Servers[name]
		if failure == "" {
			continue
		}
		remedy := "check its command, args and env; then `skillgate status --check` tries again"
		if definition.URL != "" {
			remedy = "check its url and headers, or log in; then `skillgate status --check` tries again"
		}
		problems = append(problems, skill.Problem{
			Path: definition.File, Line: definition.Line, Severity: skill.Error, Message: failure, Remedy: remedy,
		})
	}
	return problems
}
