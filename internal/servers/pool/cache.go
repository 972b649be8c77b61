package pool

import (
	"os"
	"path/filepath"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/platform/store"
	"github.com/skillgate/skillgate/internal/servers/upstream"
)

// What servers offer is cached on disk by their definitions, and all the
// gateways of one user share it.

const (
	cacheVersion  = 1
	cacheLifetime = 180 * 24 * time.Hour
)

func cacheDir() string { return filepath.Join(config.CacheDir(), "servers") }

func (s *Server) entry(kind string) store.Entry {
	return store.Entry{Path: filepath.Join(cacheDir(), s.Key+kind), Version: cacheVersion}
}

func (s *Server) listingEntry() store.Entry { return s.entry(".listing") }
func (s *Server) healthEntry() store.Entry  { return s.entry(".health") }

// ListingPath returns the file that changes when the server's listing does.
func (s *Server) ListingPath() string { return s.listingEntry().Path }

// Listing returns what the server offered when it last ran. It reads the disk.
// A damaged entry counts as none, so the server is listed again.
func (s *Server) Listing() (listing upstream.Listing, ok bool) {
	s.mu.Lock()
	unsaved := s.unsaved
	s.mu.Unlock()
	if unsaved != nil {
		return *unsaved, true
	}
	ok = s.listingEntry().ReadJSON(&listing) == nil
	listing.Provisional = ok && s.savedHealth().Provisional
	return listing, ok
}

// Save records what the server offers.
func (s *Server) Save(listing upstream.Listing) {
	if listing.Provisional {
		s.saveHealth(Health{Provisional: true}) // first, so that the listing never passes for final
	}
	changed, err := s.listingEntry().WriteJSON(listing)
	s.saveHealth(Health{Provisional: listing.Provisional})

	s.mu.Lock()
	// Another gateway may have saved the same list, which is still news here.
	news := changed || err != nil || s.saves == 0 || s.unsaved != nil
	s.saves++
	s.unsaved = nil
	if err != nil {
		s.unsaved = &listing
	}
	s.mu.Unlock()
	if news {
		s.pool.options.OnChange()
	}
}

// Cache records what a server offers that no pool holds yet.
func Cache(definition config.Server, listing upstream.Listing) {
	newServer(New(Options{}), "", definition).Save(listing)
}

// Forget drops all that is cached of a server, as after a new login.
func Forget(definition config.Server) {
	s := newServer(nil, "", definition)
	_ = os.Remove(s.listingEntry().Path) // there may be none
	_ = os.Remove(s.healthEntry().Path)
}

// PruneCache removes the listings of servers that have not run for half a year.
func PruneCache() { store.Prune(cacheDir(), cacheLifetime) }

// Unsaved is 0 while the files show every listing. Otherwise it is a number
// that changes with the listings that the disk refused.
func (set *Set) Unsaved() (changes int) {
	for _, s := range set.servers {
		s.mu.Lock()
		if s.unsaved != nil {
			changes += s.saves
		}
		s.mu.Unlock()
	}
	return changes
}

// Health is how the last attempt to start or list a server went.
type Health struct {
	Checked time.Time     `json:"-"` // zero if there was none
	Error   string        `json:",omitempty"`
	Took    time.Duration `json:",omitempty"`
	// Provisional is set if the server was still warming up when it was last listed.
	Provisional bool `json:",omitempty"`
}

// Health returns how the last attempt went, in any process.
func (s *Server) Health() Health {
	saved := s.savedHealth()
	saved.Provisional = saved.Provisional && saved.Error == "" // one that fails is not asked again so soon
	if a := s.latestAttempt(); a != nil && !a.running() && a.err != nil && !saved.Checked.After(a.started) {
		return Health{Checked: a.started, Error: a.err.Error()} // the cache cannot be written
	}
	return saved
}

func (s *Server) savedHealth() Health {
	var health Health
	entry := s.healthEntry()
	if info, err := os.Stat(entry.Path); err == nil && entry.ReadJSON(&health) == nil {
		health.Checked = info.ModTime()
	}
	return health
}

func (s *Server) saveFailure(err error, took time.Duration) {
	s.saveHealth(Health{Error: err.Error(), Took: took, Provisional: s.savedHealth().Provisional})
}

func (s *Server) saveHealth(health Health) {
	if changed, _ := s.healthEntry().WriteJSON(health); !changed {
		_ = os.Chtimes(s.healthEntry().Path, time.Time{}, time.Now())
	}
}
