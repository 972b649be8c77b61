package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/core/vectors"
	"github.com/skillgate/skillgate/internal/platform/stamp"
	"github.com/skillgate/skillgate/internal/platform/store"
	"github.com/skillgate/skillgate/internal/servers/pool"
)

const (
	snapshotVersion = 2<<16 | route.Version

	// Each project and each release has snapshots of its own, so old ones pile up.
	snapshotLifetime = 14 * 24 * time.Hour

	// A larger catalog is always indexed whole, or that would be left to a hook, which cannot wait so long.
	maxUnranked = 3000
)

// Sources are what a catalog is made from.
type Sources struct {
	Config  *config.Config
	Servers *pool.Set
	Own     []json.RawMessage // the definitions of a program's own tools
	Vectors *vectors.Cache    // nil to rank by words alone

	// Unranked is for a caller that will never search or route. Unless a whole
	// snapshot is stored, it may get one whose index has only names, in a third of the time.
	Unranked bool
}

// Load returns a catalog of the sources as they are now: current if that is
// still true, else the stored one if that is, else a new one. It starts no
// server; one that is not in the listings is left out, and marked.
func (s Sources) Load(current *Catalog) *Catalog {
	roots := s.existingRoots()
	key := s.key(roots)
	s.Unranked = s.Unranked && !snapshotEntry(key).Exists()
	if current != nil && current.key == s.qualify(key) && current.changedPaths() == nil {
		return current
	}
	c := s.load(key, roots, current)
	if c.meaning != nil {
		c.meaning() // which has any missing vectors made before a query needs them
	}
	return c
}

func (s Sources) existingRoots() []config.Root {
	return slices.DeleteFunc(slices.Clone(s.Config.SkillRoots), func(root config.Root) bool {
		_, err := os.Stat(root.Path)
		return errors.Is(err, fs.ErrNotExist)
	})
}

// Key is the same for all sources that give the same catalog.
func (s Sources) Key() string { return s.key(s.existingRoots()) }

func (s Sources) load(key string, roots []config.Root, outdated *Catalog) *Catalog {
	var built sections
	var edited bool
	if stored, err := s.read(s.qualify(key)); err == nil {
		changed := stored.changedPaths()
		if changed == nil {
			return stored
		}
		outdated = stored
		built, edited = s.edit(stored, changed)
	}
	if !edited {
		b := s.gather(roots)
		s.Unranked = s.Unranked && len(b.entries) <= maxUnranked
		built = s.build(b, outdated)
	}
	key = s.qualify(key)
	entry := snapshotEntry(key)

	// Without the cache the next start is slower, and no more than that.
	if s.Servers.Unsaved() == 0 && entry.Write(store.Parts(built[:])...) == nil && !edited {
		store.Prune(filepath.Dir(entry.Path), snapshotLifetime)
		pool.PruneCache()
	}
	c, err := open(key, built, s.Vectors)
	if err != nil {
		panic("catalog: cannot read its own snapshot: " + err.Error())
	}
	return c
}

// qualify keeps unranked snapshots apart from whole ones.
func (s Sources) qualify(key string) string {
	if s.Unranked {
		return key + "-unranked"
	}
	return key
}

func snapshotEntry(key string) store.Entry {
	return store.Entry{Path: filepath.Join(config.CacheDir(), "catalogs", key), Version: snapshotVersion}
}

func (s Sources) read(key string) (*Catalog, error) {
	payload, err := snapshotEntry(key).View()
	if err != nil {
		return nil, err
	}
	stored, err := unpack(payload)
	if err != nil {
		return nil, err
	}
	return open(key, stored, s.Vectors)
}

// key digests all that shapes a snapshot, other than the files that it stamps.
func (s Sources) key(roots []config.Root) string {
	c := s.Config
	program, _ := os.Executable() // it holds the parser, the analysis and the built-in skills
	var model string
	if s.Vectors != nil {
		model = s.Vectors.Model.Digest()
	}
	digest := sha256.New()
	encoder := json.NewEncoder(digest)
	_ = encoder.Encode([]any{
		stamp.Exact(program), roots, c.BuiltinSkills, c.DisabledSkills, c.OnlySkills, c.AlwaysOn, c.Triggers,
		c.Permissions, c.TrustHints,
		s.Own, model, s.Servers.Unsaved(),
	})
	for _, held := range s.Servers.All() {
		server := c.Servers[held.Name]
		_ = encoder.Encode([]any{
			held.Name, held.Key, server.Description, server.IncludeTools, server.ExcludeTools, server.File, server.Line,
		})
	}
	return hex.EncodeToString(digest.Sum(nil)[:16])
}
