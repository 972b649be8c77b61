package catalog

import (
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/platform/store"
	"github.com/skillgate/skillgate/internal/servers/upstream"
)

const listingVersion = 1

// Listings is the cache of what servers offer, which all gateways of one user
// share. Its entries are keyed by the servers' definitions.
type Listings struct {
	dir  string
	keys map[string]string // by server name

	mu      sync.Mutex
	unsaved map[string]upstream.Listing // what a full or read-only disk refused
	changes int                         // to unsaved
}

// Health is how the last attempt to list a server went.
type Health struct {
	Checked time.Time     `json:"-"` // zero if there was none
	Error   string        `json:",omitempty"`
	Took    time.Duration `json:",omitempty"`
}

// NewListings returns the cache for these servers.
func NewListings(servers map[string]config.Server) *Listings {
	l := &Listings{
		dir:     filepath.Join(config.CacheDir(), "servers"),
		keys:    make(map[string]string, len(servers)),
		unsaved: map[string]upstream.Listing{},
	}
	for name, server := range servers {
		l.keys[name] = server.Key()
	}
	return l
}

func (l *Listings) entry(server, kind string) store.Entry {
	return store.Entry{Path: filepath.Join(l.dir, l.keys[server]+kind), Version: listingVersion}
}

func (l *Listings) listing(server string) store.Entry { return l.entry(server, ".listing") }
func (l *Listings) health(server string) store.Entry  { return l.entry(server, ".health") }

// Get returns what a server offered when it last ran. A damaged entry counts
// as none, so the server is listed again.
func (l *Listings) Get(server string) (upstream.Listing, bool) {
	l.mu.Lock()
	listing, ok := l.unsaved[server]
	l.mu.Unlock()
	if !ok {
		ok = l.listing(server).ReadJSON(&listing) == nil
	}
	return listing, ok
}

// Put saves what a server offers, and reports whether that is news.
func (l *Listings) Put(server string, listing upstream.Listing) (changed bool) {
	changed, err := l.listing(server).WriteJSON(listing)
	l.SetHealth(server, Health{})

	l.mu.Lock()
	defer l.mu.Unlock()
	if _, wasUnsaved := l.unsaved[server]; err == nil && !wasUnsaved {
		return changed
	}
	if delete(l.unsaved, server); err != nil {
		l.unsaved[server] = listing
	}
	l.changes++
	return true
}

// unsavedChanges counts the changes that no file's stamp shows.
func (l *Listings) unsavedChanges() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.changes
}

// Health returns how the last attempt to list a server went.
func (l *Listings) Health(server string) Health {
	var health Health
	if info, err := os.Stat(l.health(server).Path); err == nil && l.health(server).ReadJSON(&health) == nil {
		health.Checked = info.ModTime()
	}
	return health
}

// SetHealth records an attempt that has just ended.
func (l *Listings) SetHealth(server string, health Health) {
	if changed, _ := l.health(server).WriteJSON(health); !changed {
		_ = os.Chtimes(l.health(server).Path, time.Time{}, time.Now())
	}
}
