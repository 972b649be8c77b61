package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/skillgate/skillgate/internal/format/wire"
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
		calls = append(calls, c)
		if c.id > calls[0].id {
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

// askOwners puts a question through one of its party's calls. That may not be
// the call that asked, so the question stays open for as long as any of them
// does, and moves to the next if it cannot outlive the first.
func askOwners(ctx context.Context, m wire.Message, owners []*call, host Caller) (json.RawMessage, error) {
	if len(owners) == 0 || owners[0].caller.ID == "" && !owners[0].caller.serves(m.Method) {
		return host.ask(ctx, m.Method, m.Params)
	}
	ctx, withdraw := context.WithCancel(ctx)
	defer withdraw()
	go func() {
		defer withdraw()
		for _, c := range owners {
			select {
			case <-c.ctx.Done():
			case <-ctx.Done():
			}
		}
	}()
	for _, c := range owners {
		if c.ctx.Err() != nil {
			continue
		}
		// The call's values tell the front end on which stream to ask.
		askCtx, cancel := context.WithCancel(context.WithoutCancel(c.ctx))
		context.AfterFunc(ctx, cancel)
		if result, err := c.caller.ask(askCtx, m.Method, m.Params); err == nil || c.ctx.Err() == nil {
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
