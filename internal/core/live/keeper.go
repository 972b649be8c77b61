// Package live keeps the configuration, its servers and the catalog in step
// with the disk and with each other. There is one way to ask for them:
// [Keeper.Snapshot], with a [Need].
package live

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/servers/pool"
)

// requestSpacing has requests spend at most a twentieth of the time looking for edits.
const requestSpacing = 20

// A Snapshot is a catalog and the settings that it was made from. It does not change.
type Snapshot struct {
	*reading
	*Settings
}

// A reading is a catalog and what is known of its age.
type reading struct {
	*catalog.Catalog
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

	changes := k.group.changes.Load() // before any source is read
	s := &Snapshot{Settings: k.Settings()}
	if old != nil {
		s.reading = old.reading
	}
	sources := catalog.Sources{Config: s.Config, Servers: s.Pool, Own: k.group.ownTools(), Vectors: k.group.vectors(), Unranked: !k.ranks.Load()}
	if k.user == "" {
		s.reading = read(sources, changes, s.reading)
	} else {
		s.reading = k.readWithTeam(sources, changes, s.reading, edits, asked)
	}
	k.snapshot.Store(s)
	if old != nil && s.Catalog != old.Catalog {
		k.group.Announce()
	}
	return s
}

// read finds the last reading still true, or makes a new catalog.
func read(sources catalog.Sources, changes int64, last *reading) *reading {
	var previous *catalog.Catalog
	if last != nil {
		previous = last.Catalog
	}
	r := &reading{ranks: !sources.Unranked, changes: changes, checked: time.Now()}
	r.Catalog = sources.Load(previous)
	r.cost = min(time.Since(r.checked), r.CheckCost())
	return r
}

// readWithTeam is like read, but people with the same sources share one catalog and its checks.
func (k *Keeper) readWithTeam(sources catalog.Sources, changes int64, last *reading, edits Check, asked time.Time) *reading {
	key := sources.Key()
	stored, _ := k.group.readings.Load(key)
	pointer, _ := stored.(weak.Pointer[reading])
	shared := pointer.Value()
	if k.isCurrent(shared, max(edits, Lately), asked) {
		return shared
	}
	r := read(sources, changes, cmp.Or(shared, last))
	k.group.readings.Store(key, weak.Make(r))
	return r
}

// serves reports whether a snapshot is good enough for somebody who asked at a given time.
func (k *Keeper) serves(s *Snapshot, edits Check, asked time.Time) bool {
	return s != nil && s.Settings == k.Settings() && k.isCurrent(s.reading, edits, asked)
}

func (k *Keeper) isCurrent(r *reading, edits Check, asked time.Time) bool {
	switch {
	case r == nil, r.changes != k.group.changes.Load(), k.ranks.Load() && !r.ranks:
		return false
	case edits == Now:
		return r.checked.After(asked)
	case edits == Lately:
		return asked.Sub(r.checked) < requestSpacing*r.cost
	}
	return true
}
