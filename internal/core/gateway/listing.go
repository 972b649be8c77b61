package gateway

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skillgate/skillgate/internal/core/catalog"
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
)

// A slow server cannot be told from a hung one, so an answer waits for servers
// only while they keep arriving. These are the pauses at which it gives up.
const (
	patience     = 3 * time.Second
	longPatience = 8 * time.Second // with nothing to show yet; hosts allow a start 10 s
	forever      = 24 * time.Hour

	// catchUpTime bounds the wait for lists that a running server says have changed.
	catchUpTime = time.Second
)

// An attempt is one listing of a server, under way or over.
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
	return g.completeWithin(ctx, forever)
}

// Settle is like Complete, but does not wait for a server that seems to hang.
// That one goes on starting.
func (g *Gateway) Settle(ctx context.Context) *catalog.Catalog {
	return g.completeWithin(ctx, patience)
}

// SettleTools is like Settle, but waits only for the servers whose tools are
// listed without being activated.
func (g *Gateway) SettleTools(ctx context.Context) {
	awaited := slices.DeleteFunc(g.Recent().Unlisted(), func(server string) bool {
		return !g.off && !slices.ContainsFunc(g.config.AlwaysOn, func(pattern string) bool {
			return strings.HasPrefix(pattern, "*") || strings.Contains(pattern, server) || catalog.MayOwn(server, pattern)
		})
	})
	g.await(ctx, g.startListing(awaited, false), patience)
}

func (g *Gateway) completeWithin(ctx context.Context, pause time.Duration) *catalog.Catalog {
	g.catchUp(ctx, g.names...)
	g.await(ctx, g.startListing(g.Recent().Unlisted(), false), pause)
	return g.Catalog()
}

// catchUp lets the changes that these servers have announced reach the catalog.
func (g *Gateway) catchUp(ctx context.Context, names ...string) {
	ctx, cancel := context.WithTimeout(ctx, catchUpTime)
	defer cancel()
	for _, name := range names {
		g.servers[name].CatchUp(ctx)
	}
}

// Prepare readies the catalog for a run of a gateway that does not Watch.
func (g *Gateway) Prepare(ctx context.Context) {
	g.Refresh()
	g.Settle(ctx)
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
		g.saveFailure(name, err, time.Since(started))
	}
	return err
}

// await waits for attempts, until no server has arrived for as long as pause.
// The pause counts from an attempt's start, so a hung server costs it once.
func (g *Gateway) await(ctx context.Context, attempts []*attempt, pause time.Duration) {
	noneListed := len(attempts) > 0 && len(g.Catalog().Unlisted()) == len(g.servers)
	for _, a := range attempts {
		for a.running() && ctx.Err() == nil {
			limit, arrival := pause, g.lastArrival.Load()
			if noneListed && arrival == 0 {
				limit = max(pause, longPatience)
			}
			left := limit - min(time.Since(a.started), time.Since(time.Unix(0, arrival)))
			if left <= 0 {
				break
			}
			select {
			case <-a.done:
			case <-ctx.Done():
			case <-time.After(min(left, patience)):
			}
		}
	}
}
