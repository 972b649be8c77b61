package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// acknowledgement is the context key under which a subscriptions/listen call
// carries the function to tell of the server's acknowledgement.
type acknowledgement struct{}

func (s *session) subscribe(ctx context.Context, params wire.Object, c Caller) (json.RawMessage, error) {
	result, err := s.startUpdates(ctx, params, &c)
	if err != nil {
		return nil, err
	}
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	if s.server.subscriptions == nil {
		s.server.subscriptions = map[string]bool{}
	}
	s.server.subscriptions[wire.Text(params.Get("uri"))] = true
	return result, nil
}

func (s *session) startUpdates(ctx context.Context, params wire.Object, c *Caller) (json.RawMessage, error) {
	if s.stateless() {
		return json.RawMessage("{}"), s.listenTo(ctx, wire.Text(params.Get("uri")))
	}
	return s.call(ctx, "resources/subscribe", params, c)
}

func (s *session) unsubscribe(ctx context.Context, params wire.Object, c Caller) (json.RawMessage, error) {
	uri := wire.Text(params.Get("uri"))
	s.server.mu.Lock()
	delete(s.server.subscriptions, uri)
	s.server.mu.Unlock()
	if !s.stateless() {
		return s.call(ctx, "resources/unsubscribe", params, &c)
	}
	s.setListening(uri, nil)
	return json.RawMessage("{}"), nil
}

// resubscribe asks a new session for list changes, and for the resource
// updates that earlier ones were asked for.
func (s *session) resubscribe() {
	if s.stateless() {
		var filter wire.Object
		for _, list := range []string{"tools", "prompts", "resources"} {
			if s.offers(list + ".listChanged").Bool() {
				filter.Set(list+"ListChanged", json.RawMessage("true"))
			}
		}
		if filter != nil {
			s.watchLists(func(opened func()) { _ = s.listen(s.ctx, filter.JSON(), opened) })
		}
	}
	s.server.mu.Lock()
	uris := slices.Collect(maps.Keys(s.server.subscriptions))
	s.server.mu.Unlock()
	ctx, cancel := context.WithTimeout(s.ctx, optionalWait)
	defer cancel()
	var renewals sync.WaitGroup
	for _, uri := range uris {
		renewals.Go(func() {
			if _, err := s.startUpdates(ctx, wire.Object{{Key: "uri", Value: wire.Quote(uri)}}, nil); err != nil {
				s.server.log(slog.LevelWarn, "subscription not renewed", []byte(uri+": "+err.Error()))
			}
		})
	}
	renewals.Wait()
}

// listenTo opens a stream of one resource's updates, and waits until the
// server has accepted it.
func (s *session) listenTo(ctx context.Context, uri string) error {
	if !s.offers("resources.subscribe").Bool() {
		return wire.Errorf(wire.CodeMethodNotFound, "server %q does not support resource subscriptions", s.server.name)
	}
	streamCtx, cancel := context.WithCancel(s.ctx)
	outcome := make(chan error, 2)
	go func() {
		filter := fmt.Appendf(nil, `{"resourceSubscriptions":[%s]}`, wire.Quote(uri))
		outcome <- s.listen(streamCtx, filter, sync.OnceFunc(func() { outcome <- nil }))
	}()
	var err error
	select {
	case err = <-outcome:
	case <-ctx.Done():
		err = ctx.Err()
	case <-time.After(s.server.def.Timeout):
		err = errors.New("timed out: the subscription was not acknowledged")
	}
	if err != nil {
		cancel()
		return err
	}
	s.setListening(uri, cancel)
	return nil
}

// setListening replaces the stream of a resource's updates; nil just ends it.
func (s *session) setListening(uri string, cancel context.CancelFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if previous := s.listening[uri]; previous != nil {
		previous()
	}
	if cancel == nil {
		delete(s.listening, uri)
	} else {
		s.listening[uri] = cancel
	}
}

// listen keeps a subscriptions/listen request open until ctx ends or the server
// refuses it, and calls opened at each acknowledgement.
func (s *session) listen(ctx context.Context, filter json.RawMessage, opened func()) error {
	ctx = context.WithValue(ctx, acknowledgement{}, opened)
	retry := newReconnect()
	for {
		_, err := s.call(ctx, "subscriptions/listen", wire.Object{{Key: "notifications", Value: filter}}, nil)
		if errors.As(err, new(*wire.Error)) || !retry.wait(ctx) {
			return cmp.Or(err, ctx.Err())
		}
	}
}

func (s *session) acknowledged(id int64) {
	s.mu.Lock()
	c := s.calls[id]
	s.mu.Unlock()
	if c == nil {
		return
	}
	if opened, ok := c.ctx.Value(acknowledgement{}).(func()); ok {
		opened()
	}
}

// watchLists runs the stream that announces list changes, and gives it a moment
// to open before the first listing. Whenever it opens later than that, a change
// may have been missed, so the lists are fetched again.
func (s *session) watchLists(stream func(opened func())) {
	var late atomic.Bool
	settled := make(chan struct{})
	settle := sync.OnceFunc(func() { close(settled) })
	go func() {
		defer settle()
		stream(func() {
			if late.Swap(true) {
				s.relist()
			}
			settle()
		})
	}()
	within(briefWait, settled)
	late.Store(true)
}

// A reconnect paces the attempts to keep a stream open.
type reconnect struct {
	delay time.Duration
	last  time.Time
}

func newReconnect() *reconnect { return &reconnect{firstBackoff, time.Now()} }

// wait pauses before the next attempt, for longer while they fail quickly, and
// reports whether ctx still lasts.
func (r *reconnect) wait(ctx context.Context) bool {
	if time.Since(r.last) > maxBackoff {
		r.delay = firstBackoff
	}
	alive := sleep(ctx, r.delay)
	r.delay = min(2*r.delay, maxBackoff)
	r.last = time.Now()
	return alive
}
