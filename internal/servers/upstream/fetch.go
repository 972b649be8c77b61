package upstream

import (
	"context"
	"sync"
	"time"
)

const (
	// briefWait is how long a start waits for what it can do without.
	briefWait = 250 * time.Millisecond
	// relistPause spaces the listings of a server that keeps announcing changes.
	relistPause = 100 * time.Millisecond
	// rootsPause lets a server act on the roots that it asked for at its start.
	// A host would not call so soon, and the protocol has no acknowledgement.
	rootsPause = 150 * time.Millisecond
)

// A fetch is one reading of all the lists. Its fields are set once done is closed.
type fetch struct {
	done    chan struct{}
	listing Listing
	err     error
	held    bool   // the listing was kept from OnListing, since more tools are expected
	next    *fetch // set only during the warm-up, when one is sure to follow
}

func newFetch() *fetch { return &fetch{done: make(chan struct{})} }

// listing returns lists that are no older than this call or the session's start.
// During the warm-up it waits for lists that are enough.
func (s *session) listing(ctx context.Context, enough func(Listing) bool) (Listing, error) {
	f := s.firstFetch
	if isClosed(f.done) {
		f = s.relist()
	}
	for {
		if err := s.await(ctx, f.done); err != nil {
			return Listing{}, err
		}
		if f.next == nil || !f.held && enough(f.listing) {
			return f.listing, f.err
		}
		f = f.next
	}
}

// relist asks for a fetch that has yet to begin, and returns it.
func (s *session) relist() *fetch {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.askedFetch != s.nextFetch {
		s.askedFetch = s.nextFetch
		s.fetchDue <- struct{}{}
	}
	return s.nextFetch
}

// keepListed fetches the lists, declares the session ready, and fetches them
// again on demand until the session ends.
func (s *session) keepListed() {
	s.resubscribe()
	becomeReady := sync.OnceFunc(func() {
		s.letRootsSettle()
		close(s.ready)
	})
	warmUp := s.beginWarmUp()
	defer warmUp.timer.Stop()
	for f := s.firstFetch; f != nil; f = s.awaitDueFetch() {
		began := time.Now()
		f.listing, f.err = s.fetchLists(func() { time.AfterFunc(briefWait, becomeReady) })
		warmUp.judge(f, began)
		go becomeReady()
		if onListing := s.server.options.OnListing; onListing != nil && f.err == nil && !f.held {
			onListing(f.listing)
		}
		close(f.done)
		if f.next == nil {
			warmUp.end()
		}
	}
}

// awaitDueFetch returns the next fetch once it is wanted, or nil when the session ends.
func (s *session) awaitDueFetch() *fetch {
	if !sleep(s.ctx, relistPause) {
		return nil
	}
	select {
	case <-s.fetchDue:
	case <-s.ctx.Done():
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.nextFetch
	s.nextFetch = newFetch()
	return f
}

func (s *session) letRootsSettle() {
	for deadline := time.Now().Add(optionalWait); time.Now().Before(deadline); {
		s.mu.Lock()
		settled := len(s.questions) == 0 && time.Since(s.answered) >= rootsPause
		s.mu.Unlock()
		if settled || !sleep(s.ctx, rootsPause/10) {
			return
		}
	}
}
