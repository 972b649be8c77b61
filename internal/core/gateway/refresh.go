package gateway

import (
	"context"
	"time"

	"github.com/skillgate/skillgate/internal/core/catalog"
)

// Edits on disk are found by a stat of each source, which unlike a file watcher
// works on every file system and at any size. Checks are spaced by their cost.
const (
	requestSpacing = 20  // requests spend at most a twentieth of the time checking
	idleSpacing    = 500 // and an idle gateway far less
	minIdlePause   = time.Second
	settlePause    = 30 * time.Millisecond // lets a burst of changes become one
)

// Catalog returns the current catalog. It does not look for edits on disk, and
// it lacks the servers that are not listed yet; see [Gateway.Complete].
func (g *Gateway) Catalog() *catalog.Catalog {
	return g.load(func(*snapshot) bool { return true })
}

// Recent is like Catalog, but looks for edits on disk unless it just did.
func (g *Gateway) Recent() *catalog.Catalog {
	return g.load(func(s *snapshot) bool { return time.Since(s.checked) < requestSpacing*s.cost })
}

// Refresh is like Catalog, but always looks for edits on disk.
func (g *Gateway) Refresh() *catalog.Catalog {
	asked := time.Now()
	return g.load(func(s *snapshot) bool { return s.checked.After(asked) })
}

func (g *Gateway) load(recentEnough func(*snapshot) bool) *catalog.Catalog {
	usable := func(s *snapshot) bool { return s != nil && s.changes == g.changes.Load() && recentEnough(s) }
	if s := g.snapshot.Load(); usable(s) {
		return s.Catalog
	}

	g.loading.Lock()
	defer g.loading.Unlock()
	old := g.snapshot.Load()
	if usable(old) {
		return old.Catalog
	}
	if old == nil {
		old = &snapshot{}
	}

	s := &snapshot{changes: g.changes.Load(), checked: time.Now()}
	s.Catalog = g.sources.Load(old.Catalog)
	s.cost = min(time.Since(s.checked), s.CheckCost())
	g.snapshot.Store(s)
	if old.Catalog != nil && s.Catalog != old.Catalog {
		g.wakeWatch()
	}
	return s.Catalog
}

// noteChange makes the next look at the catalog load it again.
func (g *Gateway) noteChange() {
	g.changes.Add(1)
	g.wakeWatch()
}

func (g *Gateway) wakeWatch() {
	select {
	case g.changed <- struct{}{}:
	default:
	}
}

// OnChange has listener called when the catalog may have changed, or when
// activations have lapsed. Calls come one at a time, from [Gateway.Watch].
func (g *Gateway) OnChange(listener func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.listeners = append(g.listeners, listener)
}

// Watch keeps a long-lived gateway current in the background, until ctx ends
// or the gateway closes: it lists the servers that the cache lacks, renews old
// tool lists, and notices edited skills.
func (g *Gateway) Watch(ctx context.Context) {
	g.work.Go(func() {
		g.startListing(g.Catalog().Unlisted(), false)
		for renewal := time.After(0); ; {
			select {
			case <-ctx.Done():
				return
			case <-g.ctx.Done():
				return
			case <-renewal:
				g.startListing(g.Stale(), false)
				renewal = time.After(time.Hour)
			case <-time.After(max(minIdlePause, idleSpacing*g.snapshot.Load().cost)):
				g.Refresh()
			case <-g.changed:
				time.Sleep(settlePause)
				g.tellListeners()
			}
		}
	})
}

func (g *Gateway) tellListeners() {
	g.mu.Lock()
	listeners := g.listeners
	g.mu.Unlock()
	for _, listener := range listeners {
		listener()
	}
}
