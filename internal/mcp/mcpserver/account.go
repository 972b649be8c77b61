package mcpserver

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/live"
)

// An account is what the clients of one token have in common. Every limit is
// counted here, so that one token cannot lock out another. Where no token is
// asked for, there is one account.
type account struct {
	*server
	g     *gateway.Gateway
	user  string          // the token's name, if it has one
	owner string          // whose gateway, approvals and results these are: the name, or else a key for the token
	valid context.Context // ends when the token is revoked

	searches     *gateway.Run // whose siblings serve the requests without a session, so that a call finds the search before it
	waiting      waitingCalls
	sessions     sessions
	openRequests atomic.Int64

	directory derived[*directory]
	apps      derived[*apps]
}

func (a *account) snapshot() *live.Snapshot { return a.g.Snapshot(context.Background(), live.Known) }

// A derived value is made from a catalog, once for each that it is asked about.
type derived[T any] struct {
	mu    sync.Mutex
	from  *catalog.Catalog
	value T
}

func (d *derived[T]) of(s *live.Snapshot, derive func(*live.Snapshot) T) T {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.from != s.Catalog {
		d.from = s.Catalog
		d.value = derive(s)
	}
	return d.value
}
