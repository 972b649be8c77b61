package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http/cookiejar"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/servers/oauth"
)

// A Server is one upstream MCP server, running or not. It is safe for
// concurrent use.
type Server struct {
	name       string
	def        config.Server
	options    Options
	redact     func(string) string
	warmUpTime time.Duration
	sessions   sync.WaitGroup
	cookies    atomic.Pointer[cookiejar.Jar]

	mu            sync.Mutex
	current       *session // the latest, which may have ended
	expected      *Caller  // whose request is to follow the next listing
	closed        bool
	failures      int // failed starts in a row
	retryAt       time.Time
	subscriptions map[string]bool // resource URIs, renewed in each session
}

// New returns the server that def describes. It starts nothing.
func New(name string, def config.Server, o Options) *Server {
	def.Entry.Name = cmp.Or(def.Entry.Name, name)
	def.Timeout = cmp.Or(def.Timeout, defaultTimeout)
	def.StartTimeout = cmp.Or(def.StartTimeout, defaultStartTimeout)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	if o.Host == nil {
		o.Host = func() Caller { return Caller{} }
	}
	if o.Cached == nil {
		o.Cached = func() (Listing, bool) { return Listing{}, false }
	}
	secrets := sync.OnceValue(func() *strings.Replacer { return redactor(def.Secrets()) })
	s := &Server{name: name, def: def, options: o, warmUpTime: warmUpTime, redact: func(text string) string { return secrets().Replace(text) }}
	s.forgetCookies()
	return s
}

// List asks the server what it offers. A server started only for this is
// stopped again once it has warmed up, unless a request is expected.
func (s *Server) List(ctx context.Context) (Listing, error) {
	return s.list(ctx, func(Listing) bool { return true })
}

// ListWarm is like List, but waits for a server that is warming up until it
// offers other tools than the cached ones.
func (s *Server) ListWarm(ctx context.Context) (Listing, error) {
	cached, _ := s.options.Cached()
	return s.list(ctx, func(l Listing) bool { return !l.Provisional || !maps.Equal(toolNames(l), toolNames(cached)) })
}

func (s *Server) list(ctx context.Context, enough func(Listing) bool) (Listing, error) {
	listing, err := s.listOnce(ctx, enough)
	if errors.Is(err, errSessionLost) {
		listing, err = s.listOnce(ctx, enough)
	}
	return listing, s.describe(ctx, err)
}

func (s *Server) listOnce(ctx context.Context, enough func(Listing) bool) (Listing, error) {
	s.mu.Lock()
	expected := s.expected
	s.mu.Unlock()
	session, err := s.acquire(ctx, *cmp.Or(expected, &Caller{}), expected != nil)
	if err != nil {
		return Listing{}, err
	}
	defer s.release(session)
	return session.listing(ctx, enough)
}

// Expect says that c's request will follow the listing that is under way or
// about to begin, so that one start serves both.
func (s *Server) Expect(c Caller) {
	capabilities := declared(s.options.Host(), c)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil || s.current.ctx.Err() != nil {
		s.expected = &c
	} else if wire.Equal(s.current.capabilities, capabilities) {
		s.current.keep()
	}
}

// Start starts the server for c if need be, and then gives OnListing a moment to
// get its lists. So a caller can see how a tool is defined now, before it calls it.
func (s *Server) Start(ctx context.Context, c Caller) error {
	session, err := s.acquire(ctx, c, true)
	if err != nil {
		return s.describe(ctx, err)
	}
	defer s.release(session)
	if isClosed(session.ready) {
		return nil
	}
	if err := session.await(ctx, session.ready); err != nil && !errors.Is(err, errSessionLost) {
		return s.describe(ctx, err)
	}
	moment, cancel := context.WithTimeout(ctx, briefWait)
	defer cancel()
	_ = session.await(moment, session.firstFetch.done) // then the cached lists stand
	return nil
}

// CatchUp waits until OnListing has had the changes that the server has
// announced so far. It starts nothing.
func (s *Server) CatchUp(ctx context.Context) {
	session := s.running()
	if session == nil {
		return
	}
	session.mu.Lock()
	f := session.askedFetch
	session.mu.Unlock()
	if f != nil {
		_ = session.await(ctx, f.done) // then the old lists stand
	}
}

// Request makes one MCP request, starting the server if need be. The server's
// own refusal comes back unchanged as a [*wire.Error]; any other error names
// the server. A request that may have run is never sent again. A result that
// asks for a login gains a text that says how to sign in.
func (s *Server) Request(ctx context.Context, method string, params json.RawMessage, c Caller) (json.RawMessage, error) {
	result, err := s.request(ctx, method, params, c)
	if errors.Is(err, errSessionLost) {
		result, err = s.request(ctx, method, params, c)
	}
	if refusal, ok := err.(*wire.Error); ok { //nolint:errorlint // a wrapped one answered some other request
		return nil, refusal
	}
	if remedy := oauth.Remedy(s.def, result); remedy != nil {
		result = wire.WithText(result, s.describe(ctx, remedy).Error())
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

// describe turns an internal error into one that is fit to show.
func (s *Server) describe(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("server %q: %w", s.name, ctx.Err())
	}
	return &shownError{text: fmt.Sprintf("server %q: %s", s.name, s.redact(err.Error())), needsLogin: needsLogin(err)}
}

// A shownError does not wrap its cause, whose text may hold a secret.
type shownError struct {
	text       string
	needsLogin bool
}

func (e *shownError) Error() string { return e.text }

func (e *shownError) Is(target error) bool { return e.needsLogin && needsLogin(target) }

// log records something that the server did, with text of its own.
func (s *Server) log(level slog.Level, event string, text []byte) {
	const maxLogged = 500
	if logger := s.options.Logger; logger.Enabled(context.Background(), level) {
		logger.Log(context.Background(), level, event, "server", s.name, "text", fmt.Sprintf("%.*s", maxLogged, s.redact(string(text))))
	}
}
