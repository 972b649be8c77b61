package live

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/servers/pool"
)

const (
	// idleSpacing has an idle gateway spend a five-hundredth of the time looking for edits.
	idleSpacing = 500
	idleTick    = 500 * time.Millisecond
	// The first renewal is for the lists that were taken from servers which were still warming up.
	firstRenewal = 70 * time.Second
	laterRenewal = time.Hour
	// settlePause lets a burst of changes become one.
	settlePause = 30 * time.Millisecond
)

// Options configure a [Group].
type Options struct {
	// Load reads a user's configuration, now and whenever its stamps no longer hold.
	Load func(user string) (*config.Config, error)
	// Withheld returns, in order, those of a configuration's servers that must not be used now.
	Withheld func(*config.Config) []string
	Offline  bool // never start a server
	Logger   *slog.Logger
}

// A Group is what the keepers of one process share: the servers, the model and
// the work in the background. It is safe for concurrent use.
type Group struct {
	Pool *pool.Pool

	options  Options
	opened   time.Time
	model    model
	changes  atomic.Int64  // to the catalog's sources, by this process
	readings sync.Map      // the latest of each catalog of a team, by its key, as a weak pointer
	watched  atomic.Bool   // so the group is long-lived, and sooner or later ranks
	changed  chan struct{} // wakes Watch

	// ctx ends at Close, which waits for the work that was started under it.
	ctx    context.Context
	cancel context.CancelFunc
	work   sync.WaitGroup

	mu        sync.Mutex
	keepers   map[string]*Keeper // by user
	listeners []func()
	own       []json.RawMessage // the definitions of a program's own tools
}

// NewGroup returns a group without keepers. It starts nothing.
func NewGroup(o Options) *Group {
	g := &Group{options: o, opened: time.Now(), changed: make(chan struct{}, 1), keepers: map[string]*Keeper{}}
	g.ctx, g.cancel = context.WithCancel(context.Background())
	g.Pool = pool.New(pool.Options{Offline: o.Offline, OnChange: g.noteChange, Logger: o.Logger})
	return g
}

// Close stops the work in the background, and every server.
func (g *Group) Close() {
	g.cancel()
	g.Pool.Close()
	g.work.Wait()
}

// Keeper returns a user's keeper. The first time, it reads their configuration.
func (g *Group) Keeper(user string) (*Keeper, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if k := g.keepers[user]; k != nil {
		return k, nil
	}
	k := &Keeper{group: g, user: user}
	k.ranks.Store(g.watched.Load())
	if err := k.configure(); err != nil {
		return nil, err
	}
	k.postponeCheck()
	g.keepers[user] = k
	return k, nil
}

// Dismiss lets go of a user's keeper, and of the servers that only they had.
func (g *Group) Dismiss(user string) {
	g.mu.Lock()
	k := g.keepers[user]
	delete(g.keepers, user)
	g.mu.Unlock()
	if k != nil {
		k.release()
	}
}

// AddTool puts one of a program's own tools into every user's catalog.
func (g *Group) AddTool(definition json.RawMessage) {
	g.mu.Lock()
	g.own = append(g.own, definition)
	g.mu.Unlock()
	g.noteChange()
}

func (g *Group) ownTools() []json.RawMessage {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.own
}

// noteChange makes the next look at a catalog load it again.
func (g *Group) noteChange() {
	g.changes.Add(1)
	g.Announce()
}

// Announce has the listeners called soon.
func (g *Group) Announce() {
	select {
	case g.changed <- struct{}{}:
	default:
	}
}

// OnChange has listener called when any user's snapshot may have changed. Calls
// come one at a time, and only while a keeper is watching.
func (g *Group) OnChange(listener func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.listeners = append(g.listeners, listener)
}

// Watch keeps a long-lived group current in the background, until ctx ends or
// the group closes. It lists the servers that the cache lacks, renews old
// listings, and notices edits of this keeper's files. Other keepers look for
// theirs when they are asked, so that an idle team costs what one person does.
func (k *Keeper) Watch(ctx context.Context) {
	g := k.group
	k.ranks.Store(true)
	g.watched.Store(true)
	g.work.Go(func() {
		s := k.Snapshot(ctx, Need{List: Due})
		ticks, renewal := time.Tick(idleTick), time.After(firstRenewal)
		for {
			select {
			case <-ctx.Done():
				return
			case <-g.ctx.Done():
				return
			case <-renewal:
				g.renew(ctx)
				renewal = time.After(laterRenewal)
			case <-ticks:
				s = k.lookAround(ctx, s)
			case <-g.changed:
				time.Sleep(settlePause)
				g.tellListeners()
			}
		}
	})
}

// lookAround follows what has changed since the last snapshot that it returned.
func (k *Keeper) lookAround(ctx context.Context, last *Snapshot) *Snapshot {
	var need Need
	if time.Since(last.checked) > idleSpacing*last.cost {
		need.Edits = Now
	}
	if k.Settings() != last.Settings {
		need.List = Unlisted
	}
	return k.Snapshot(ctx, need)
}

func (g *Group) renew(ctx context.Context) {
	g.mu.Lock()
	keepers := slices.Collect(maps.Values(g.keepers))
	g.mu.Unlock()
	for _, k := range keepers {
		k.Snapshot(ctx, Need{List: Due})
	}
}

func (g *Group) tellListeners() {
	g.mu.Lock()
	listeners := g.listeners
	g.mu.Unlock()
	for _, listener := range listeners {
		listener()
	}
}
