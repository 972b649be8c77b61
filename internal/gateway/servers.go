package gateway

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/skillgate/skillgate/internal/catalog"
	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/upstream"
	"github.com/skillgate/skillgate/internal/version"
	"github.com/skillgate/skillgate/internal/wire"
)

const (
	// maxStarting spares a cold machine from starting every server at once.
	// A server that takes longer than startingTurn no longer holds others up.
	maxStarting  = 16
	startingTurn = 2 * time.Second

	listingLifetime = 24 * time.Hour

	// A server that took long to fail is left alone for this many times as long.
	slowFailure  = 3 * time.Second
	failurePause = 10

	forever = 24 * time.Hour
)

// A server is an upstream server and the attempt to list it.
type server struct {
	name string

	mu       sync.Mutex
	upstream *upstream.Server // made on first use, as most runs use none
	attempt  *attempt         // the latest
}

type attempt struct {
	started time.Time
	done    chan struct{}
	err     error // set before done is closed
}

func (a *attempt) running() bool {
	select {
	case <-a.done:
		return false
	default:
		return true
	}
}

func (g *Gateway) openServers() {
	g.servers = make(map[string]*server, len(g.config.Servers))
	for name := range g.config.Servers {
		g.servers[name] = &server{name: name}
	}
}

func (s *server) close() {
	s.mu.Lock()
	running := s.upstream
	s.mu.Unlock()
	if running != nil {
		_ = running.Close() // it is killed if it will not stop
	}
}

// SetHost names the client that servers talk to outside any call. Servers that
// start later are told its capabilities, so set it before Watch or Complete.
func (g *Gateway) SetHost(host upstream.Caller) { g.host.Store(&host) }

// ServerNames returns the names of the configured servers, sorted.
func (g *Gateway) ServerNames() []string { return slices.Sorted(maps.Keys(g.servers)) }

// Server returns a configured server, or nil. It starts when it is first asked something.
func (g *Gateway) Server(name string) *upstream.Server {
	s := g.servers[name]
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.upstream == nil {
		s.upstream = upstream.New(name, g.config.Servers[name], g.upstreamOptions(name))
		if g.offline || g.ctx.Err() != nil {
			_ = s.upstream.Close()
		}
	}
	return s.upstream
}

func (g *Gateway) upstreamOptions(name string) upstream.Options {
	o := upstream.Options{
		Logger:    g.log,
		Version:   version.String(),
		OnListing: func(listing upstream.Listing) { g.saveListing(name, listing) },
	}
	if g.host.Load() != nil {
		o.Host = func() upstream.Caller { return *g.host.Load() }
	}
	return o
}

func (g *Gateway) saveListing(name string, listing upstream.Listing) {
	g.lastNews.Store(time.Now().UnixNano())
	// Another gateway may have saved the same list, which is still news here.
	if s := g.snapshot.Load(); g.sources.Listings.Put(name, listing) || s == nil || !s.Server(name).Listed {
		g.noteChange()
	}
}

// Listing returns all that a server offered when it last ran. It reads the disk.
func (g *Gateway) Listing(name string) (upstream.Listing, bool) { return g.sources.Listings.Get(name) }

// listedForHost reports whether a server's cached list can be taken as whole:
// some servers offer more to a client that has roots or can ask its user.
func (g *Gateway) listedForHost(name string) bool {
	listing, listed := g.Listing(name)
	host := g.host.Load()
	if !listed || host == nil || g.Server(name).Running() {
		return listed
	}
	known := wire.ParseObject(listing.Client)
	return !slices.ContainsFunc([]string{"roots", "elicitation", "sampling"}, func(capability string) bool {
		return wire.ParseObject(host.Capabilities).Get(capability) != nil && known.Get(capability) == nil
	})
}

// Health returns how the last attempt to list a server went.
func (g *Gateway) Health(name string) catalog.Health {
	if a := g.servers[name].latest(); a != nil && !a.running() && a.err != nil {
		if saved := g.sources.Listings.Health(name); !saved.Checked.After(a.started) {
			return catalog.Health{Checked: a.started, Error: a.err.Error()} // the cache cannot be written
		}
	}
	return g.sources.Listings.Health(name)
}

// ServerProblems returns a problem for each server that failed when it was last listed.
func (g *Gateway) ServerProblems() []config.Problem {
	var problems []config.Problem
	for _, name := range g.ServerNames() {
		failure, definition := g.Health(name).Error, g.config.Servers[name]
		if failure == "" {
			continue
		}
		remedy := "check its command, args and env; then `skillgate status --check` tries again"
		if definition.URL != "" {
			remedy = "check its url and headers, or log in; then `skillgate status --check` tries again"
		}
		problems = append(problems, config.Problem{
			Path: definition.File, Line: definition.Line, Severity: config.Error, Message: failure, Remedy: remedy,
		})
	}
	return problems
}

func (s *server) latest() *attempt {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.attempt
}

// Starting returns the servers that are being listed now.
func (g *Gateway) Starting() []string {
	return slices.DeleteFunc(g.ServerNames(), func(name string) bool {
		a := g.servers[name].latest()
		return a == nil || !a.running()
	})
}

// Stale returns the servers whose tool lists are due for renewal.
func (g *Gateway) Stale() []string {
	return slices.DeleteFunc(g.ServerNames(), func(name string) bool {
		return time.Since(g.Health(name).Checked) < listingLifetime
	})
}

// Complete lists the servers that the catalog lacks, waits for them, and
// returns the catalog. Those that fail stay unlisted, and Health says why.
func (g *Gateway) Complete(ctx context.Context) *catalog.Catalog {
	return g.CompleteWithin(ctx, forever)
}

// CompleteWithin is like Complete, but stops waiting once no server has
// answered for as long as patience. The others go on starting.
func (g *Gateway) CompleteWithin(ctx context.Context, patience time.Duration) *catalog.Catalog {
	c := g.Recent()
	if unlisted := c.Unlisted(); len(unlisted) > 0 {
		g.await(ctx, g.startListing(unlisted, false), patience)
		return g.Catalog()
	}
	return c
}

// Prepare readies the catalog for a run of a gateway that does not Watch.
func (g *Gateway) Prepare(ctx context.Context) {
	g.Refresh()
	g.CompleteWithin(ctx, searchPatience)
	g.startListing(g.Stale(), false)
}

// List lists these servers now, however they last did, and returns the catalog.
func (g *Gateway) List(ctx context.Context, names []string) *catalog.Catalog {
	g.await(ctx, g.startListing(names, true), forever)
	return g.Catalog()
}

func (g *Gateway) startListing(names []string, insist bool) []*attempt {
	var attempts []*attempt
	for _, name := range names {
		s := g.servers[name]
		s.mu.Lock()
		switch {
		case s.attempt != nil && s.attempt.running():
			attempts = append(attempts, s.attempt)
		case !g.offline && g.ctx.Err() == nil && (insist || !resting(g.sources.Listings.Health(name))):
			a := &attempt{started: time.Now(), done: make(chan struct{})}
			s.attempt, attempts = a, append(attempts, a)
			g.work.Go(func() {
				defer close(a.done)
				a.err = g.list(name)
			})
		}
		s.mu.Unlock()
	}
	return attempts
}

func resting(h catalog.Health) bool {
	return h.Took > slowFailure && time.Since(h.Checked) < failurePause*h.Took
}

func (g *Gateway) list(name string) error {
	select {
	case g.starts <- struct{}{}:
	case <-g.ctx.Done():
		return g.ctx.Err()
	}
	endTurn := sync.OnceFunc(func() { <-g.starts })
	defer endTurn()
	defer time.AfterFunc(startingTurn, endTurn).Stop()

	started := time.Now()
	_, err := g.Server(name).List(g.ctx) // saved by OnListing
	if err != nil && g.ctx.Err() == nil {
		g.log.Warn("server is not available", "server", name, "error", err)
		g.sources.Listings.SetHealth(name, catalog.Health{Error: err.Error(), Took: time.Since(started)})
	}
	return err
}

// await waits for attempts, but for none that has had no news for as long as
// patience: a hung server must not delay every search until it times out.
func (g *Gateway) await(ctx context.Context, attempts []*attempt, patience time.Duration) {
	for _, a := range attempts {
		for a.running() && ctx.Err() == nil {
			left := patience - min(time.Since(a.started), time.Since(time.Unix(0, g.lastNews.Load())))
			if left <= 0 {
				break
			}
			select {
			case <-a.done:
			case <-ctx.Done():
			case <-time.After(left):
			}
		}
	}
}
