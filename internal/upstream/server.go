package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/wire"
)

// After a second failed start in a row, the next waits firstBackoff, and twice
// as long after each further failure.
const (
	firstBackoff = 500 * time.Millisecond
	maxBackoff   = 30 * time.Second
)

var errStopped = errors.New("was stopped")

// A Server is one upstream MCP server, running or not. It is safe for
// concurrent use.
type Server struct {
	name     string
	def      config.Server
	options  Options
	redact   func(string) string
	sessions sync.WaitGroup

	mu            sync.Mutex
	current       *session // the latest, which may have ended
	closed        bool
	failures      int // failed starts in a row
	retryAt       time.Time
	subscriptions map[string]bool // resource URIs, renewed in each session
}

// New returns the server that def describes. It starts nothing.
func New(name string, def config.Server, o Options) *Server {
	def.Timeout = cmp.Or(def.Timeout, defaultTimeout)
	def.StartTimeout = cmp.Or(def.StartTimeout, defaultStartTimeout)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	if o.Host == nil {
		o.Host = func() Caller { return Caller{} }
	}
	secrets := sync.OnceValue(func() *strings.Replacer { return redactor(def.Secrets()) })
	return &Server{name: name, def: def, options: o, redact: func(text string) string { return secrets().Replace(text) }}
}

// List asks the server what it offers. A server started only for this is
// stopped again.
func (s *Server) List(ctx context.Context) (Listing, error) {
	session, err := s.acquire(ctx, Caller{}, false)
	if err != nil {
		return Listing{}, s.describe(ctx, err)
	}
	defer s.release(session)
	listing, err := session.listing(ctx)
	return listing, s.describe(ctx, err)
}

// Request makes one MCP request, starting the server if need be. The server's
// own refusal comes back unchanged as a [*wire.Error]; any other error names
// the server. A request that may have run is never sent again.
func (s *Server) Request(ctx context.Context, method string, params json.RawMessage, c Caller) (json.RawMessage, error) {
	result, err := s.request(ctx, method, params, c)
	if errors.Is(err, errSessionLost) {
		result, err = s.request(ctx, method, params, c)
	}
	if refusal, ok := err.(*wire.Error); ok { //nolint:errorlint // a wrapped one answered some other request
		return nil, refusal
	}
	return result, s.describe(ctx, err)
}

func (s *Server) request(ctx context.Context, method string, params json.RawMessage, c Caller) (json.RawMessage, error) {
	session, err := s.acquire(ctx, c, true)
	if err != nil {
		return nil, err
	}
	defer s.release(session)
	if err := session.await(ctx, session.ready); err != nil {
		return nil, err
	}
	return session.request(ctx, method, wire.ParseObject(params), c)
}

// Notify sends a notification, such as a change of roots, if the server is running.
func (s *Server) Notify(ctx context.Context, method string, params json.RawMessage) {
	if session := s.running(); session != nil && session.await(ctx, session.ready) == nil && !session.stateless() {
		session.post(wire.Message{Method: method, Params: params})
	}
}

// Running reports whether the server is up or starting.
func (s *Server) Running() bool { return s.running() != nil }

func (s *Server) running() *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil || s.current.ctx.Err() != nil {
		return nil
	}
	return s.current
}

// Close stops the server for good, and waits until its processes are gone.
func (s *Server) Close() error {
	s.mu.Lock()
	s.closed = true
	if s.current != nil {
		s.current.end(errStopped)
	}
	s.mu.Unlock()
	s.sessions.Wait()
	return nil
}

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
		if s.mu.Lock(); ctx.Err() != nil {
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
		previous, next := s.current, newSession(s, declared(host, c))
		s.current = next
		s.sessions.Go(func() { next.run(previous) })
	}
	s.current.users++
	if keep && !s.current.kept {
		s.current.kept = true
		s.current.claim()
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
	case keep && !current.kept && !sameJSON(current.capabilities, declared(host, c)):
		// Opened for a listing, it was told of other capabilities than this
		// caller's, and a handshake cannot be repeated. It ends with the listing,
		// unless another caller keeps it.
		return current.claimed.Done()
	}
	return nil
}

func (s *Server) release(session *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch session.users--; {
	case session.users > 0:
	case !session.kept:
		session.end(errStopped)
	case s.def.IdleTimeout == 0:
	case session.idle == nil:
		session.idle = time.AfterFunc(s.def.IdleTimeout, func() { s.stopIfIdle(session) })
	default:
		session.idle.Reset(s.def.IdleTimeout)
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
	if s.failures++; s.failures > 1 {
		s.retryAt = time.Now().Add(min(firstBackoff<<min(s.failures-2, 10), maxBackoff))
	}
}

// describe turns an internal error into one that is fit to show.
func (s *Server) describe(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("server %q: %w", s.name, ctx.Err())
	}
	return fmt.Errorf("server %q: %s", s.name, s.redact(err.Error()))
}

// log records something that the server did, with text of its own.
func (s *Server) log(level slog.Level, event string, text []byte) {
	const maxLogged = 500
	if logger := s.options.Logger; logger.Enabled(context.Background(), level) {
		logger.Log(context.Background(), level, event, "server", s.name, "text", fmt.Sprintf("%.*s", maxLogged, s.redact(string(text))))
	}
}
