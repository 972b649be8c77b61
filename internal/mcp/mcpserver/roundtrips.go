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
// in a goroutine of its own, and each round trip picks it up where it waits.

// maxWaiting bounds the calls of one token that wait for their client to come back.
const maxWaiting = 4096

// questionKey names the one question of a trip.
const questionKey = "q"

// A question is a request to the client that waits for a trip to carry it.
type question struct {
	method string
	params json.RawMessage
	answer chan json.RawMessage // closed if the client never came back
}

func newQuestion(method string, params json.RawMessage) *question {
	return &question{method, params, make(chan json.RawMessage, 1)}
}

var errUnanswered = errors.New("the client did not answer")

// put hands the question to a trip unless it is too late for one, and waits for the answer.
func (q *question) put(ctx context.Context, trips chan<- *question, tooLate <-chan struct{}) (json.RawMessage, error) {
	select {
	case trips <- q:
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
// rides on the next trip, whatever that is about.
type rootsRelay struct {
	questions chan *question
	offered   atomic.Bool // by some trip so far
}

func (rr *rootsRelay) carriedBy(r *request) <-chan *question {
	if !serves(r.capabilities, "roots") {
		return nil
	}
	rr.offered.Store(true)
	return rr.questions
}

func (rr *rootsRelay) ask(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
	const nextTripTime = 10 * time.Second
	if !rr.offered.Load() {
		return nil, wire.Errorf(wire.CodeMethodNotFound, "the client has no roots")
	}
	nextTrip, cancel := context.WithTimeout(ctx, nextTripTime)
	defer cancel()
	return newQuestion("roots/list", params).put(ctx, rr.questions, nextTrip.Done())
}

// A resumable is a call that may take several round trips.
type resumable struct {
	first     *request
	cancel    context.CancelFunc
	questions chan *question
	trip      atomic.Pointer[trip] // nil between trips
	open      *question            // put to the client and not yet answered
	expiry    *time.Timer

	done   chan struct{}
	result json.RawMessage
	err    error
}

// A trip is one of the requests of a resumable call.
type trip struct {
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

// inRoundTrips begins a call or goes on with one, until it ends or needs input.
func (r *request) inRoundTrips(ctx context.Context, handle handler) (json.RawMessage, error) {
	state := r.params.Get("requestState")
	if wire.IsNull(state) {
		return r.begin(ctx, handle).proceed(ctx, r)
	}
	call := r.waiting.take(wire.Text(state), r.repeats)
	if call == nil {
		return nil, wire.Errorf(wire.CodeInvalidParams, "no call waits under this requestState: it was used already, has expired, "+
			"or belongs to another request or replica. Nothing was run for this request.")
	}
	call.trip.Store(&trip{r, ctx})
	if answer := wire.ParseObject(r.params.Get("inputResponses")).Get(questionKey); answer != nil {
		call.open.answer <- answer
		call.open = nil
	}
	return call.proceed(ctx, r)
}

// repeats reports whether r is another trip of the first request.
func (r *request) repeats(first *request) bool {
	return r.method == first.method && r.subject() == first.subject() &&
		wire.Text(r.params.Get("uri")) == wire.Text(first.params.Get("uri"))
}

func (r *request) begin(ctx context.Context, handle handler) *resumable {
	callCtx, cancel := endingWith(context.WithoutCancel(ctx), r.valid)
	call := &resumable{first: r, cancel: cancel, questions: make(chan *question), done: make(chan struct{})}
	call.trip.Store(&trip{r, ctx})
	go func() {
		defer close(call.done)
		defer cancel()
		call.result, call.err = r.handle(callCtx, handle, call.ask, call.notify)
	}()
	return call
}

func (call *resumable) proceed(ctx context.Context, r *request) (json.RawMessage, error) {
	if call.open == nil {
		select {
		case call.open = <-call.questions:
		case call.open = <-r.roots.carriedBy(r):
		case <-call.done:
			return call.result, call.err
		case <-ctx.Done():
			call.cancel()
			return nil, ctx.Err()
		}
	}
	call.trip.Store(nil)
	asked := object{"method": call.open.method}
	if call.open.params != nil {
		asked["params"] = call.open.params
	}
	state, err := r.waiting.keep(call)
	if err != nil {
		call.abandon()
		return nil, err
	}
	return wire.Encode(object{"resultType": "input_required", "inputRequests": object{questionKey: asked}, "requestState": state}), nil
}

func (call *resumable) abandon() {
	close(call.open.answer)
	call.cancel()
}

func (call *resumable) ask(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	return newQuestion(method, params).put(ctx, call.questions, call.done)
}

// notify tells the trip that is under way, which has a progress token of its own.
func (call *resumable) notify(_ context.Context, method string, params json.RawMessage) {
	now := call.trip.Load()
	if now == nil {
		return
	}
	if method == progress {
		token := now.meta.Get("progressToken")
		if token == nil {
			return
		}
		fields := wire.ParseObject(params)
		fields.Set("progressToken", token)
		params = fields.JSON()
	}
	now.notify(now.ctx, method, params)
}

// waitingCalls holds the calls of one token between their round trips. The requestState is a
// random key into it that works once, so it can be neither forged nor replayed.
type waitingCalls struct {
	mu      sync.Mutex
	byState map[string]*resumable
}

func (w *waitingCalls) keep(call *resumable) (state string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.byState) >= maxWaiting {
		return "", fmt.Errorf("the call was stopped: this token has its limit of %d calls that wait for input", maxWaiting)
	}
	if w.byState == nil {
		w.byState = map[string]*resumable{}
	}
	key := rand.Text()
	w.byState[key] = call
	call.expiry = time.AfterFunc(answerTime, func() {
		if w.take(key, func(*request) bool { return true }) != nil {
			call.abandon()
		}
	})
	return key, nil
}

func (w *waitingCalls) count() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.byState)
}

// take removes and returns the call under a state, if its first request fits.
func (w *waitingCalls) take(state string, fits func(first *request) bool) *resumable {
	w.mu.Lock()
	defer w.mu.Unlock()
	call := w.byState[state]
	if call == nil || !fits(call.first) {
		return nil
	}
	delete(w.byState, state)
	call.expiry.Stop()
	return call
}
