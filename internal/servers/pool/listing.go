package pool

import (
	"context"
	"sync"
	"time"
)

const (
	// maxStarting spares a cold machine from starting every server at once.
	// A server that takes longer than startingTurn no longer holds others up.
	maxStarting  = 16
	startingTurn = 2 * time.Second

	listingLifetime     = 24 * time.Hour
	provisionalLifetime = time.Minute

	// A server that took long to fail is left alone for this many times as long.
	slowFailure  = 3 * time.Second
	failurePause = 10

	// catchUpTime bounds the wait for lists that a running server says have changed.
	catchUpTime = time.Second
)

// A Patience says how long to wait for listings. A slow server cannot be told
// from a hung one, so the wait lasts while servers keep arriving, and ends at a
// pause this long. The server goes on starting.
type Patience time.Duration

// The degrees of patience.
const (
	NoWait  Patience = 0
	Brief            = Patience(3 * time.Second)
	Long             = Patience(8 * time.Second) // hosts allow a start 10 s
	Forever          = Patience(24 * time.Hour)
)

// An Order asks for some of a set's servers to be listed.
type Order struct {
	Servers  []string
	Patience Patience
	// Insist starts even a server that is being left alone after a slow failure.
	Insist bool
	// Warm waits for a server that is warming up, until it offers something new.
	Warm bool
	// NothingYet says that the caller has no server's tools to show, so the first to arrive is worth a long wait.
	NothingYet bool
}

// An attempt is one listing of a server, under way or over.
type attempt struct {
	started time.Time
	done    chan struct{}
	err     error // set before done is closed
}

func (a *attempt) running() bool {
	select {
	case <-a.done:
		return false
	default:
		return true
	}
}

func (s *Server) latestAttempt() *attempt {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	return s.attempt
}

// Starting reports whether the server is being listed now.
func (s *Server) Starting() bool {
	a := s.latestAttempt()
	return a != nil && a.running()
}

// Due reports whether the server's listing is old enough to be renewed.
func (s *Server) Due() bool {
	health := s.Health()
	age := time.Since(health.Checked)
	return age >= listingLifetime || health.Provisional && age >= provisionalLifetime
}

// CatchUp lets the changes that running servers have announced reach the cache.
func CatchUp(ctx context.Context, servers []*Server) {
	deadline := time.Now().Add(catchUpTime)
	for _, s := range servers {
		if connection := s.running(); connection != nil {
			ctx, cancel := context.WithDeadline(ctx, deadline)
			connection.CatchUp(ctx)
			cancel()
		}
	}
}

// List carries out an order. A server that fails stays as it was, and its Health says why.
func (set *Set) List(ctx context.Context, order Order) {
	var attempts []*attempt
	for _, name := range order.Servers {
		if a := set.Get(name).beginListing(order); a != nil {
			attempts = append(attempts, a)
		}
	}
	if order.Patience == NoWait {
		return
	}
	for _, a := range attempts {
		set.pool.await(ctx, a, order)
	}
}

// beginListing returns the attempt that is under way, or nil if there can be none.
func (s *Server) beginListing(order Order) *attempt {
	p := s.pool
	allowed := !p.options.Offline && (order.Insist || !s.resting())

	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case s.attempt != nil && s.attempt.running():
		return s.attempt
	case !allowed || p.ctx.Err() != nil:
		return nil
	}
	a := &attempt{started: time.Now(), done: make(chan struct{})}
	s.attempt = a
	p.work.Go(func() {
		defer close(a.done)
		a.err = s.list(order.Warm)
	})
	return a
}

func (s *Server) resting() bool {
	health := s.savedHealth()
	return health.Took > slowFailure && time.Since(health.Checked) < failurePause*health.Took
}

func (s *Server) list(warm bool) error {
	p := s.pool
	select {
	case p.starts <- struct{}{}:
	case <-p.ctx.Done():
		return p.ctx.Err()
	}
	endTurn := sync.OnceFunc(func() { <-p.starts })
	defer endTurn()
	defer time.AfterFunc(startingTurn, endTurn).Stop()

	connection, done := s.connect()
	defer done()
	started := time.Now()
	list := connection.List
	if warm {
		list = connection.ListWarm
	}
	_, err := list(p.ctx) // saved by OnListing
	switch {
	case err == nil:
		p.lastArrival.Store(time.Now().UnixNano())
	case p.ctx.Err() == nil:
		p.options.Logger.Warn("server is not available", "server", s.Name, "error", err)
		s.saveFailure(err, time.Since(started))
	}
	return err
}

// await waits for an attempt, until no server has arrived for as long as the
// patience lasts. That counts from the attempt's start, so a hung server costs it once.
func (p *Pool) await(ctx context.Context, a *attempt, order Order) {
	for a.running() && ctx.Err() == nil {
		patience := order.Patience
		arrival := p.lastArrival.Load()
		if order.NothingYet && arrival == 0 {
			patience = max(patience, Long)
		}
		paused := min(time.Since(a.started), time.Since(time.Unix(0, arrival)))
		left := time.Duration(patience) - paused
		if left <= 0 {
			return
		}
		select {
		case <-a.done:
		case <-ctx.Done():
		case <-time.After(min(left, time.Duration(Brief))):
		}
	}
}
