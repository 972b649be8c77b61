// Package live keeps the configuration, its servers and the catalog in step
// with the disk and with each other. There is one way to ask for them:
// [Keeper.Snapshot], with a [Need].
package live

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/servers/pool"
)

// requestSpacing has requests spend at most a twentieth of the time looking for edits.
const requestSpacing = 20

// A Snapshot is a catalog and the settings that it was made from. It does not change.
type Snapshot struct {
	*catalog.Catalog
	*Settings

	ranks   bool
	changes int64         // Group.changes before it was loaded
	checked time.Time     // when it was last found true to its sources
	cost    time.Duration // of that check
}

// A Keeper keeps one user's snapshot. It is safe for concurrent use.
type Keeper struct {
	group    *Group
	user     string
	settings atomic.Pointer[Settings]
	snapshot atomic.Pointer[Snapshot]
	ranks    atomic.Bool // somebody has needed ranking

	configuring sync.Mutex
	released    bool
	nextCheck   atomic.Int64 // of the configuration's files, in nanoseconds since the group was opened

	loading sync.Mutex
	own     []json.RawMessage // the definitions of a program's own tools
}

// Snapshot returns a snapshot that is as current as is needed, or as can be had before ctx ends.
func (k *Keeper) Snapshot(ctx context.Context, need Need) *Snapshot {
	if need.Ranking {
		k.ranks.Store(true)
	}
	if need.List == nil {
		return k.load(need.Edits)
	}

	servers := k.Settings().Pool.All()
	if need.Only != nil {
		servers = slices.DeleteFunc(slices.Clone(servers), func(s *pool.Server) bool { return !need.Only(s.Name) })
	}
	pool.CatchUp(ctx, servers)

	s := k.load(need.Edits)
	names := need.List(s)
	if len(names) == 0 {
		return s
	}
	s.Pool.List(ctx, pool.Order{
		Servers: names, Patience: need.Patience, Insist: need.Insist, Warm: need.Warm,
		NothingYet: len(s.Unlisted()) == len(s.Servers),
	})
	return k.load(Never)
}

func (k *Keeper) load(edits Check) *Snapshot {
	asked := time.Now()
	if edits == Now {
		k.nextCheck.Store(0)
	}
	if s := k.snapshot.Load(); k.serves(s, edits, asked) {
		return s
	}

	k.loading.Lock()
	defer k.loading.Unlock()
	old := k.snapshot.Load()
	if k.serves(old, edits, asked) {
		return old
	}
	var previous *catalog.Catalog
	if old != nil {
		previous = old.Catalog
	}

	s := &Snapshot{Settings: k.Settings(), ranks: k.ranks.Load(), changes: k.group.changes.Load(), checked: time.Now()}
	sources := catalog.Sources{Config: s.Config, Servers: s.Pool, Own: k.own, Vectors: k.group.vectors(), Unranked: !s.ranks}
	s.Catalog = sources.Load(previous)
	s.cost = min(time.Since(s.checked), s.CheckCost())
	k.snapshot.Store(s)
	if old != nil && s.Catalog != old.Catalog {
		k.group.Announce()
	}
	return s
}

// serves reports whether a snapshot is good enough for somebody who asked at a given time.
func (k *Keeper) serves(s *Snapshot, edits Check, asked time.Time) bool {
	switch {
	case s == nil, s.Settings != k.Settings(), s.changes != k.group.changes.Load(), s.ranks != k.ranks.Load():
		return false
	case edits == Now:
		return s.checked.After(asked)
	case edits == Lately:
		return asked.Sub(s.checked) < requestSpacing*s.cost
	}
	return true
}

// AddTool puts one of a program's own tools into the catalog.
func (k *Keeper) AddTool(definition json.RawMessage) {
	k.loading.Lock()
	k.own = append(k.own, definition)
	k.loading.Unlock()
	k.group.noteChange()
}
