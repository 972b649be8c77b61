package catalog

import (
	"sync/atomic"
	"time"

	"github.com/skillgate/skillgate/internal/platform/parallel"
	"github.com/skillgate/skillgate/internal/platform/stamp"
)

// fresh reports whether every source is as it was when the snapshot was built.
func (c *Catalog) fresh() bool {
	var stale atomic.Bool
	parallel.For(c.stamps.len(), func(i int) {
		if !stale.Load() && !stamp.Stamp(c.stamps.at(i)).Holds() {
			stale.Store(true)
		}
	})
	return !stale.Load()
}

// CheckCost is a generous estimate of the time to find that a snapshot is fresh.
func (c *Catalog) CheckCost() time.Duration {
	return time.Millisecond + time.Duration(c.stamps.len())*10*time.Microsecond
}
