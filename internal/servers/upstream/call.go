package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// maxNotes bounds the notifications that wait for a slow caller.
const maxNotes = 4096

// A call is one request that awaits its reply.
type call struct {
	id     int64
	method string
	ctx    context.Context // the caller's, cancelled once the call is over
	caller *Caller         // nil in the session's own requests
	token  json.RawMessage // the caller's progress token
	wake   chan struct{}

	// Guarded by session.mu.
	notes   []wire.Message
	heard   time.Time // the last sign of progress
	settled bool
	result  json.RawMessage
	err     error
}

// call sends one request and waits for its reply. A caller's request is given
// up after the server's timeout; the session's own end only with ctx.
func (s *session) call(ctx context.Context, method string, params wire.Object, caller *Caller) (json.RawMessage, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c := &call{method: method, ctx: ctx, caller: caller, wake: make(chan struct{}, 1), heard: time.Now()}
	if err := s.enter(c, progressToken(params)); err != nil {
		return nil, err
	}
	id := strconv.AppendInt(nil, c.id, 10)
	request := wire.Message{ID: id, Method: method, Params: s.stamp(params, id, c)}
	if len(request.Params) > wire.MaxMessage {
		s.settle(c.id, nil, fmt.Errorf("request not sent: %w", wire.ErrTooLarge))
	} else if err := s.link.send(ctx, request, c); err != nil {
		s.settle(c.id, nil, err)
	}
	return s.wait(c)
}

func (s *session) enter(c *call, token json.RawMessage) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := cmp.Or(context.Cause(s.ctx), c.ctx.Err()); err != nil {
		return err
	}
	s.lastID++
	c.id = s.lastID
	c.token = token
	s.calls[c.id] = c
	return nil
}

func (s *session) wait(c *call) (json.RawMessage, error) {
	timeout := s.server.def.Timeout
	var timer *time.Timer
	var expired <-chan time.Time
	if c.caller != nil {
		timer = time.NewTimer(timeout)
		defer timer.Stop()
		expired = timer.C
	}
	for {
		select {
		case <-c.wake:
			// The caller is notified from its own goroutine, so a slow one holds up nobody else.
			notes, settled := s.collect(c)
			for _, note := range notes {
				c.caller.notify(c.ctx, note)
			}
			// Cancelling withdraws a server's question, and its reply to that is no result.
			if settled && c.ctx.Err() == nil {
				return c.result, c.err
			}
		case <-expired:
			if left := timeout - s.silence(c); left > 0 {
				timer.Reset(left)
				continue
			}
			s.abandon(c, "timed out")
			return nil, s.link.explain(fmt.Errorf(`timed out: no answer to %s for %v (its "timeout")`, c.method, timeout))
		case <-c.ctx.Done():
			s.abandon(c, "cancelled by the client")
			return nil, context.Cause(c.ctx)
		}
	}
}

func (s *session) collect(c *call) (notes []wire.Message, settled bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	notes, c.notes = c.notes, nil
	return notes, c.settled
}

// silence returns how long c has shown no sign of life. Time in which the
// server waits for an answer of ours does not count.
func (s *session) silence(c *call) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.questions) > 0 {
		return 0
	}
	return min(time.Since(c.heard), time.Since(s.answered))
}

// note queues a notification for the caller. The session's lock must be held.
func (c *call) note(m wire.Message) {
	if len(c.notes) < maxNotes {
		c.notes = append(c.notes, m)
	}
	c.signal()
}

func (c *call) signal() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// settle ends the call with this id, if it is still waiting.
func (s *session) settle(id int64, result json.RawMessage, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil || errors.As(err, new(*wire.Error)) {
		delete(s.abandoned, id)
	}
	if c := s.calls[id]; c != nil {
		s.finish(c, result, err)
	}
}

// finish gives a waiting call its outcome. The session's lock must be held.
func (s *session) finish(c *call, result json.RawMessage, err error) {
	delete(s.calls, c.id)
	c.settled = true
	c.result, c.err = result, err
	c.signal()
}

func (s *session) pending(c *call) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[c.id] != nil
}

// failCalls tells the waiting calls why the session ended.
func (s *session) failCalls() {
	cause := context.Cause(s.ctx)
	if errors.Is(cause, errSessionLost) {
		return // each learns from its own HTTP response whether it was run
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.calls {
		s.finish(c, nil, cause)
	}
}

// endSparing ends the session, and tells a call that was never sent to try the next.
func (s *session) endSparing(c *call, cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end(cause)
	if s.calls[c.id] != nil {
		s.finish(c, nil, errSessionLost)
	}
}

// abandon stops waiting for c, and tells the server.
func (s *session) abandon(c *call, reason string) {
	s.mu.Lock()
	waiting := s.calls[c.id] != nil
	delete(s.calls, c.id)
	if waiting && c.caller != nil {
		s.forgetAbandoned()
		s.abandoned[c.id] = abandonedCall{c.caller.ID, time.Now()}
	}
	s.mu.Unlock()

	// Under the stateless revision, dropping an HTTP request is what cancels it.
	dropped := s.stateless() && s.server.def.Type == config.HTTP
	if waiting && !dropped && c.method != "initialize" && s.ctx.Err() == nil {
		params := fmt.Appendf(nil, `{"requestId":%d,"reason":%s}`, c.id, wire.Quote(reason))
		go s.post(wire.Message{Method: "notifications/cancelled", Params: params})
	}
}

// replied reports whether the server itself ended c.
func (s *session) replied(c *call) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return c.result != nil || errors.As(c.err, new(*wire.Error))
}
