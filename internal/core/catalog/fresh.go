package catalog

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skillgate/skillgate/internal/platform/parallel"
	"github.com/skillgate/skillgate/internal/platform/stamp"
)

// maxEdits is how many changed paths are worth finding. Past that, all is read again.
const maxEdits = 64

// changedPaths returns, in order, the sources that are not as they were when
// the snapshot was built. It stops looking once it has more than maxEdits.
func (c *Catalog) changedPaths() (paths []string) {
	var (
		mu     sync.Mutex
		enough atomic.Bool
	)
	stamps := c.stored.list(stampSection)
	parallel.For(stamps.Len(), func(i int) {
		if s := stamp.Stamp(stamps.At(i)); !enough.Load() && !s.Holds() {
			mu.Lock()
			defer mu.Unlock()
			paths = append(paths, s.Path())
			enough.Store(len(paths) > maxEdits)
		}
	})
	slices.Sort(paths)
	return paths
}

// CheckCost is a generous estimate of the time to find that a snapshot is fresh.
func (c *Catalog) CheckCost() time.Duration {
	return time.Millisecond + time.Duration(c.stored.list(stampSection).Len())*10*time.Microsecond
}
