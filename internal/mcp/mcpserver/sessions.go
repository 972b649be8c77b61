package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/skillgate/skillgate/internal/format/wire"
)

const (
	sessionHeader  = "Mcp-Session-Id"
	revisionHeader = "Mcp-Protocol-Version"

	sessionIdleTime = 30 * time.Minute
	maxSessions     = 10_000
)

// sessions are those of one replica.
type sessions struct {
	adopting sync.Mutex

	mu      sync.Mutex
	live    map[string]*client
	deleted []string // the latest ones, which must not be taken over again
}

// open begins a session with the initialize request that r carries.
func (w *web) open(out http.ResponseWriter, r *http.Request, id string) {
	c := w.newClient(id, oneRun{w.g.NewRun()})
	c.onEnd = func() {
		c.runs.Close()
		w.sessions.remove(id)
	}
	if !w.sessions.add(c) {
		refuse(out, http.StatusServiceUnavailable, wire.CodeInternal, fmt.Errorf("the server has its limit of %d sessions", maxSessions))
		return
	}
	r.Header.Del(sessionHeader)
	w.stateful.ServeHTTP(out, forClient(r, c))
	if c.hello.Load() == nil {
		c.onEnd()
	}
}

// resume serves a request within a session. The SDK answers 404 if it has ended.
func (w *web) resume(out http.ResponseWriter, r *http.Request, id string) {
	greeting, issued := unseal(id, tokenOf(r))
	if !issued {
		refuse(out, http.StatusNotFound, wire.CodeInvalidRequest, errors.New("no such session; send initialize"))
		return
	}
	if c := w.sessions.find(id); c == nil || !c.isInitialized() {
		w.adopt(r, id, greeting)
	}
	if r.Method == http.MethodDelete {
		w.sessions.bury(id)
	}
	w.stateful.ServeHTTP(out, r)
}

// adopt takes over a session that began on another replica, or that lapsed
// here, by replaying its handshake.
func (w *web) adopt(r *http.Request, id string, greeting json.RawMessage) {
	w.sessions.adopting.Lock()
	defer w.sessions.adopting.Unlock()
	if greeting == nil || w.sessions.find(id) != nil || w.sessions.buried(id) {
		return
	}
	first, _ := jsonrpc.MakeID("initialize")
	w.open(discard{}, replay(r, &jsonrpc.Request{ID: first, Method: "initialize", Params: greeting}), id)
	w.stateful.ServeHTTP(discard{}, replay(r, &jsonrpc.Request{Method: "notifications/initialized"}))
}

// replay returns a request like r that carries another message.
func replay(r *http.Request, message *jsonrpc.Request) *http.Request {
	r = r.Clone(context.WithoutCancel(r.Context()))
	r.Method = http.MethodPost
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	r.Header.Del("Last-Event-Id")
	keepParams(r.Header, message)
	setBody(r, message)
	return r
}

// discard is a response that nobody reads.
type discard struct{}

func (discard) Header() http.Header         { return http.Header{} }
func (discard) Write(p []byte) (int, error) { return len(p), nil }
func (discard) WriteHeader(int)             {}

func (s *sessions) add(c *client) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.live) >= maxSessions {
		return false
	}
	s.live[c.id] = c
	return true
}

func (s *sessions) remove(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.live, id)
}

func (s *sessions) find(id string) *client {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.live[id]
}

// bury ends a session for good, and the calls in it.
func (s *sessions) bury(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.live[id]; c != nil {
		defer c.leave()
		s.deleted = append(s.deleted[max(0, len(s.deleted)+1-maxSessions):], id)
	}
}

func (s *sessions) buried(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.deleted, id)
}
