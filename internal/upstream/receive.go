package upstream

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/wire"
)

// maxQuestions bounds the requests that a server may have open at once.
const maxQuestions = 256

// A server may go on with a call that was cancelled. For this long, what it
// asks or logs is taken to be possibly about that call.
const abandonedFor = time.Minute

type abandonedCall struct {
	party string
	at    time.Time
}

// receive handles one message from the server. Where the link can tell which
// call it belongs to, that is origin.
func (s *session) receive(data []byte, origin *call) {
	m, err := wire.Parse(bytes.TrimPrefix(data, []byte("\ufeff")))
	switch {
	case err != nil && !errors.Is(err, wire.ErrNotRPC) && m.Method == "" && m.Result != nil && m.ID != nil:
		s.settle(callID(m.ID), nil, fmt.Errorf("its reply is %w", err))
	case err != nil:
		if len(data) > 0 {
			s.server.log(slog.LevelInfo, "skipped output that is not JSON-RPC", data)
		}
	case m.Method == "" && m.Error != nil:
		if wire.IsNull(m.ID) && origin != nil {
			s.settle(origin.id, nil, m.Error)
		}
		s.settle(callID(m.ID), nil, m.Error)
	case m.Method == "":
		s.settle(callID(m.ID), m.Result, nil)
	case m.ID == nil:
		s.notified(m, origin)
	default:
		s.asked(m, origin)
	}
}

// callID reads an id or progress token of ours, which some servers echo as a string.
func callID(raw json.RawMessage) int64 { return wire.View(raw).Int() }

func (s *session) notified(m wire.Message, origin *call) {
	params := wire.ParseObject(m.Params)
	switch {
	case m.Method == "notifications/progress":
		s.progressed(m, params)
	case m.Method == "notifications/cancelled":
		s.closeQuestion(params.Get("requestId"))
	case m.Method == "notifications/subscriptions/acknowledged":
		s.acknowledged(callID(wire.ParseObject(params.Get("_meta")).Get(wire.MetaSubscription)))
	case strings.HasSuffix(m.Method, "/list_changed"):
		s.relist()
	case m.Method == "notifications/resources/updated":
		m.Params = withoutMeta(params, wire.MetaSubscription).JSON()
		s.server.options.Host().notify(s.ctx, m)
	default:
		s.mu.Lock()
		owners, _ := s.owners(origin)
		toCaller := len(owners) > 0 && owners[0].caller.Notify != nil
		if toCaller {
			owners[0].note(m)
		}
		s.mu.Unlock()
		if !toCaller {
			s.server.options.Host().notify(s.ctx, m)
		}
	}
}

func (s *session) progressed(m wire.Message, params wire.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.calls[callID(params.Get("progressToken"))]; c != nil && c.token != nil {
		params.Set("progressToken", c.token)
		m.Params, c.heard = params.JSON(), time.Now()
		c.note(m)
	}
}

// owners returns the calls that a message may be about, all of one party. On a
// shared stream nothing in a message says whose it is, so there are none when
// several parties have calls under way. The session's lock must be held.
func (s *session) owners(origin *call) (calls []*call, ambiguous bool) {
	if origin != nil && origin.caller != nil {
		return []*call{origin}, false
	}
	s.forgetAbandoned()
	parties := map[string]bool{}
	for _, c := range s.abandoned {
		parties[c.party] = true
	}
	for _, c := range s.calls {
		if c.caller == nil {
			continue
		}
		parties[c.caller.ID] = true
		// The newest call goes first, as the likeliest.
		if calls = append(calls, c); c.id > calls[0].id {
			calls[0], calls[len(calls)-1] = c, calls[0]
		}
	}
	if len(parties) > 1 {
		return nil, true
	}
	return calls, false
}

func (s *session) forgetAbandoned() {
	maps.DeleteFunc(s.abandoned, func(_ int64, c abandonedCall) bool { return time.Since(c.at) > abandonedFor })
}

// asked has a server's request answered or refused, without holding up the link.
func (s *session) asked(m wire.Message, origin *call) {
	if m.Method == "ping" {
		go s.post(wire.Message{ID: m.ID})
		return
	}
	ctx, cancel := context.WithCancel(s.ctx)
	s.mu.Lock()
	owners, ambiguous := s.owners(origin)
	flooded := len(s.questions) >= maxQuestions
	s.questions[string(m.ID)] = cancel
	s.mu.Unlock()

	go func() {
		defer s.closeQuestion(m.ID)
		reply := wire.Message{ID: m.ID}
		var err error
		switch host := s.server.options.Host(); {
		case flooded:
			err = fmt.Errorf("more than the limit of %d requests are open", maxQuestions)
		case m.Method == "roots/list" && host.serves(m.Method):
			reply.Result, err = host.ask(ctx, m.Method, m.Params)
		case ambiguous:
			err = errors.New("several people are using this server through one gateway, which cannot tell whom to ask; try again")
		default:
			reply.Result, err = askOwners(ctx, m, owners, host)
		}
		if err != nil {
			reply.Error = wire.AsError(err)
		}
		if ctx.Err() == nil {
			s.post(reply)
		}
	}()
}

// askOwners puts a question through one of its party's calls, and through the
// next if that one ends first, since it then was not the call that asked.
func askOwners(ctx context.Context, m wire.Message, owners []*call, host Caller) (json.RawMessage, error) {
	if len(owners) == 0 || owners[0].caller.ID == "" && !owners[0].caller.serves(m.Method) {
		return host.ask(ctx, m.Method, m.Params)
	}
	for _, c := range owners {
		if c.ctx.Err() != nil {
			continue
		}
		callCtx, cancel := context.WithCancel(c.ctx)
		stop := context.AfterFunc(ctx, cancel)
		result, err := c.caller.ask(callCtx, m.Method, m.Params)
		stop()
		cancel()
		if err == nil || c.ctx.Err() == nil {
			return result, err
		}
	}
	return nil, errors.New("the call ended before the client answered")
}

func (s *session) closeQuestion(id json.RawMessage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel := s.questions[string(id)]; cancel != nil {
		cancel()
		delete(s.questions, string(id))
		s.answered = time.Now()
	}
}
