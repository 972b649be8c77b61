package upstream

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// After a second failed start in a row, the next waits firstBackoff, and twice
// as long after each further failure.
const (
	firstBackoff = 500 * time.Millisecond
	maxBackoff   = 30 * time.Second
)

var errStopped = errors.New("was stopped")

// acquire returns a live session, which stays up until it is released and, if
// keep is set, afterwards too.
func (s *Server) acquire(ctx context.Context, c Caller, keep bool) (*session, error) {
	host := s.options.Host()
	s.mu.Lock()
	defer s.mu.Unlock()
	for busy := s.obstacle(host, c, keep); busy != nil; busy = s.obstacle(host, c, keep) {
		s.mu.Unlock()
		select {
		case <-busy:
		case <-ctx.Done():
		}
		s.mu.Lock()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	if s.closed {
		return nil, errStopped
	}
	if s.current == nil || s.current.ctx.Err() != nil {
		if wait := time.Until(s.retryAt); wait > 0 {
			return nil, fmt.Errorf("not tried again for %v after %d failed starts: %w", wait.Round(time.Millisecond), s.failures, context.Cause(s.current.ctx))
		}
		previous := s.current
		next := newSession(s, declared(host, c))
		s.current = next
		s.sessions.Go(func() { next.run(previous) })
	}
	s.current.users++
	if keep {
		s.expected = nil
		s.current.keep()
	}
	return s.current, nil
}

// obstacle returns what has to be waited for before the current session can be
// used or replaced, if anything. The lock must be held.
func (s *Server) obstacle(host, c Caller, keep bool) <-chan struct{} {
	switch current := s.current; {
	case current == nil:
	case current.ctx.Err() != nil:
		if !isClosed(current.attempted) {
			return current.attempted // its failure is yet to count towards the back-off
		}
	case keep && !current.kept && !wire.Equal(current.capabilities, declared(host, c)):
		// Opened for a listing, it was told of other capabilities than this
		// caller's, and a handshake cannot be repeated. It ends with the listing,
		// unless another caller keeps it.
		current.stopLingering()
		return current.claimed.Done()
	}
	return nil
}

func (s *Server) release(session *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	session.users--
	switch {
	case session.users > 0:
	case !session.kept:
		// Only a server that has been listed can be warming up.
		if !session.lingers || !isClosed(session.firstFetch.done) {
			session.end(errStopped)
		}
	case s.def.IdleTimeout == 0:
	case session.idle == nil:
		session.idle = time.AfterFunc(s.def.IdleTimeout, func() { s.stopIfIdle(session) })
	default:
		session.idle.Reset(s.def.IdleTimeout)
	}
}

// stopLingering lets a session that was opened for a listing end with its last
// user. The server's lock must be held.
func (s *session) stopLingering() {
	s.lingers = false
	if s.users == 0 && !s.kept {
		s.end(errStopped)
	}
}

func (s *Server) stopIfIdle(session *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if session.users == 0 && len(s.subscriptions) == 0 {
		session.end(errStopped)
	}
}

// started records how a start went, for the back-off.
func (s *Server) started(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.failures = 0
		return
	}
	// Signing in happens elsewhere, and the very next call should profit from it.
	if errors.Is(err, errStopped) || needsLogin(err) {
		return
	}
	s.failures++
	if s.failures > 1 {
		s.retryAt = time.Now().Add(min(firstBackoff<<min(s.failures-2, 10), maxBackoff))
	}
}
