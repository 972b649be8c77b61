package mcpserver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// Under the stateless revision a server cannot ask its client anything. It ends
// the request with input_required, and the client sends the request again with
// the answer. Running the call again would repeat its effects, so it runs once,
// in a goroutine of its own, and each round picks it up where it waits.

// maxWaiting bounds the calls that wait for their client to come back.
const maxWaiting = 4096

// questionKey names the one question of a round.
const questionKey = "q"

// A question is a request to the client that waits for a round to carry it.
type question struct {
	method string
	params json.RawMessage
	answer chan json.RawMessage // closed if the client never came back
}

func newQuestion(method string, params json.RawMessage) *question {
	return &question{method, params, make(chan json.RawMessage, 1)}
}

var errUnanswered = errors.New("the client did not answer")

// put hands the question to a round unless it is too late for one, and waits for the answer.
func (q *question) put(ctx context.Context, rounds chan<- *question, tooLate <-chan struct{}) (json.RawMessage, error) {
	select {
	case rounds <- q:
	case <-tooLate:
		return nil, errUnanswered
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	select {
	case answer, ok := <-q.answer:
		if !ok {
			return nil, errUnanswered
		}
		return answer, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// A rootsRelay asks a stateless client for its roots on behalf of an older
// server, which wants them at its start and not within any call. The question
// rides on the next round, whatever that is about.
type rootsRelay struct {
	questions chan *question
	offered   atomic.Bool // by some round so far
}

func (rr *rootsRelay) carriedBy(r *request) <-chan *question {
	if !serves(r.capabilities, "roots") {
		return nil
	}
	rr.offered.Store(true)
	return rr.questions
}

func (rr *rootsRelay) ask(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
	const nextRoundTime = 10 * time.Second
	if !rr.offered.Load() {
		return nil, wire.Errorf(wire.CodeMethodNotFound, "the client has no roots")
	}
	nextRound, cancel := context.WithTimeout(ctx, nextRoundTime)
	defer cancel()
	return newQuestion("roots/list", params).put(ctx, rr.questions, nextRound.Done())
}

// An exchange is a call that may take several rounds.
type exchange struct {
	first     *request
	cancel    context.CancelFunc
	questions chan *question
	round     atomic.Pointer[round] // nil between rounds
	open      *question             // put to the client and not yet answered
	expiry    *time.Timer

	done   chan struct{}
	result json.RawMessage
	err    error
}

// A round is one of the requests of an exchange.
type round struct {
	*request
	ctx context.Context
}

// mayNeedInput reports whether the request may end in input_required.
func (r *request) mayNeedInput() bool {
	if r.method != "tools/call" && r.method != "prompts/get" && r.method != "resources/read" {
		return false
	}
	return r.params.Get("requestState") != nil ||
		serves(r.capabilities, "elicitation") || serves(r.capabilities, "sampling") || serves(r.capabilities, "roots")
}

// inRounds begins a call or goes on with one, until it ends or needs input.
func (r *request) inRounds(ctx context.Context, handle handler) (json.RawMessage, error) {
	state := r.params.Get("requestState")
	if wire.IsNull(state) {
		return r.begin(ctx, handle).proceed(ctx, r)
	}
	x := r.waiting.take(wire.Text(state), r.repeats)
	if x == nil {
		return nil, wire.Errorf(wire.CodeInvalidParams, "no call waits under this requestState: it was used already, has expired, "+
			"or belongs to another request or replica. Nothing was run for this request.")
	}
	x.round.Store(&round{r, ctx})
	if answer := wire.ParseObject(r.params.Get("inputResponses")).Get(questionKey); answer != nil {
		x.open.answer <- answer
		x.open = nil
	}
	return x.proceed(ctx, r)
}

// repeats reports whether r is another round of the first request.
func (r *request) repeats(first *request) bool {
	return r.method == first.method && r.user == first.user && r.subject() == first.subject() &&
		wire.Text(r.params.Get("uri")) == wire.Text(first.params.Get("uri"))
}

func (r *request) begin(ctx context.Context, handle handler) *exchange {
	callCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	x := &exchange{first: r, cancel: cancel, questions: make(chan *question), done: make(chan struct{})}
	x.round.Store(&round{r, ctx})
	go func() {
		defer close(x.done)
		defer cancel()
		x.result, x.err = r.run(callCtx, handle, x.ask, x.notify)
	}()
	return x
}

func (x *exchange) proceed(ctx context.Context, r *request) (json.RawMessage, error) {
	if x.open == nil {
		select {
		case x.open = <-x.questions:
		case x.open = <-r.roots.carriedBy(r):
		case <-x.done:
			return x.result, x.err
		case <-ctx.Done():
			x.cancel()
			return nil, ctx.Err()
		}
	}
	x.round.Store(nil)
	asked := object{"method": x.open.method}
	if x.open.params != nil {
		asked["params"] = x.open.params
	}
	state, err := r.waiting.keep(x)
	if err != nil {
		x.abandon()
		return nil, err
	}
	return wire.Encode(object{"resultType": "input_required", "inputRequests": object{questionKey: asked}, "requestState": state}), nil
}

func (x *exchange) abandon() {
	close(x.open.answer)
	x.cancel()
}

func (x *exchange) ask(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	return newQuestion(method, params).put(ctx, x.questions, x.done)
}

// notify tells the round that is under way, which has a progress token of its own.
func (x *exchange) notify(_ context.Context, method string, params json.RawMessage) {
	now := x.round.Load()
	if now == nil {
		return
	}
	if method == progress {
		token := wire.ParseObject(now.params.Get("_meta")).Get("progressToken")
		if token == nil {
			return
		}
		fields := wire.ParseObject(params)
		fields.Set("progressToken", token)
		params = fields.JSON()
	}
	now.notify(now.ctx, method, params)
}

// A waitingRoom holds the exchanges between their rounds. The requestState is a
// random key into it that works once, so it can be neither forged nor replayed.
type waitingRoom struct {
	mu      sync.Mutex
	byState map[string]*exchange
}

func (w *waitingRoom) keep(x *exchange) (state string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.byState) >= maxWaiting {
		return "", fmt.Errorf("the call was stopped: the limit of %d calls are waiting for input already", maxWaiting)
	}
	if w.byState == nil {
		w.byState = map[string]*exchange{}
	}
	key := rand.Text()
	w.byState[key] = x
	x.expiry = time.AfterFunc(answerTime, func() {
		if w.take(key, func(*request) bool { return true }) != nil {
			x.abandon()
		}
	})
	return key, nil
}

// take removes and returns the exchange under a state, if its first request fits.
func (w *waitingRoom) take(state string, fits func(first *request) bool) *exchange {
	w.mu.Lock()
	defer w.mu.Unlock()
	x := w.byState[state]
	if x == nil || !fits(x.first) {
		return nil
	}
	delete(w.byState, state)
	x.expiry.Stop()
	return x
}
