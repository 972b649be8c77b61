package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// A link carries a session's messages. It hands what arrives to
// [session.receive], and ends the session when it breaks.
type link interface {
	// send sends m. A request comes with its call, and is not waited for.
	send(ctx context.Context, m wire.Message, c *call) error
	// explain adds to err what the link knows of the server's trouble.
	explain(err error) error
	// close releases the link, once the session has ended.
	close()
}

// errSessionLost means that the server turned a request away unread.
var errSessionLost = errors.New("no longer knows the session")

// A session is one run of a server's process, or one connection to it.
type session struct {
	server       *Server
	capabilities json.RawMessage // the client's, as declared at the start
	link         link

	ctx        context.Context // ends with the session, for the reason given to end
	end        context.CancelCauseFunc
	claimed    context.Context // ends once the session is kept, or has ended
	claim      context.CancelFunc
	attempted  chan struct{} // closed once the start has worked or failed
	ready      chan struct{} // closed once requests may be made
	gone       chan struct{} // closed once the link is released
	firstFetch *fetch
	fetchDue   chan struct{} // holds a value while the next fetch is wanted

	revision atomic.Value             // a string, once agreed
	greeting atomic.Pointer[greeting] // what the server said of itself

	// Guarded by server.mu.
	users   int
	kept    bool
	lingers bool // it stays up without users, until it has warmed up
	idle    *time.Timer

	mu         sync.Mutex
	lastID     int64
	calls      map[int64]*call
	abandoned  map[int64]abandonedCall
	questions  map[string]context.CancelFunc // the server's open requests, by id
	answered   time.Time                     // when the last of them was closed
	nextFetch  *fetch                        // yet to begin
	askedFetch *fetch                        // the latest that was asked for after the first
	heldFetch  *fetch                        // the latest, if it was held back
	listening  map[string]context.CancelFunc // subscription streams, by resource URI
	headers    map[string][]paramHeader      // by tool
	logLevel   string
}

func newSession(server *Server, capabilities json.RawMessage) *session {
	s := &session{
		server:       server,
		capabilities: capabilities,
		attempted:    make(chan struct{}),
		ready:        make(chan struct{}),
		gone:         make(chan struct{}),
		firstFetch:   newFetch(),
		nextFetch:    newFetch(),
		fetchDue:     make(chan struct{}, 1),
		lingers:      true,
		calls:        map[int64]*call{},
		abandoned:    map[int64]abandonedCall{},
		questions:    map[string]context.CancelFunc{},
		listening:    map[string]context.CancelFunc{},
	}
	s.ctx, s.end = context.WithCancelCause(context.Background())
	s.claimed, s.claim = context.WithCancel(s.ctx)
	return s
}

// run is the session's life, from start to clean-up.
func (s *session) run(previous *session) {
	defer close(s.gone)
	if previous != nil {
		<-previous.gone // it may still hold a port or a lock file
	}
	context.AfterFunc(s.ctx, s.failCalls)

	began := time.Now()
	err := s.start()
	s.server.started(err)
	if onFailure := s.server.options.OnFailure; onFailure != nil && err != nil && !errors.Is(err, errStopped) {
		onFailure(s.server.describe(context.Background(), err), time.Since(began))
	}
	close(s.attempted)
	if err != nil {
		s.end(err)
	} else {
		s.keepListed()
	}
	if cause := context.Cause(s.ctx); !errors.Is(cause, errStopped) {
		s.server.log(slog.LevelWarn, "server went down", []byte(cause.Error()))
	}
	if s.link != nil {
		s.link.close()
	}
}

// keep has the session stay up without users. The server's lock must be held.
func (s *session) keep() {
	s.kept = true
	s.claim()
}

// await waits for done to be closed, unless ctx or the session ends first.
func (s *session) await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
	case <-ctx.Done():
		return ctx.Err()
	case <-s.ctx.Done():
	}
	if isClosed(done) {
		return nil
	}
	return context.Cause(s.ctx)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// sleep waits for d, and reports whether ctx lasted that long.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *session) agreedRevision() string {
	revision, _ := s.revision.Load().(string)
	return revision
}

func (s *session) stateless() bool { return s.agreedRevision() >= wire.Stateless }

// post sends a message that expects no reply.
func (s *session) post(m wire.Message) {
	ctx, cancel := context.WithTimeout(s.ctx, s.server.def.StartTimeout)
	defer cancel()
	if err := s.link.send(ctx, m, nil); err != nil && s.ctx.Err() == nil {
		s.server.log(slog.LevelWarn, "message not delivered", []byte(err.Error()))
	}
}
