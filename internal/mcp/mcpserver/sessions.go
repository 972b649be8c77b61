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

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/mcp/sdk"
)

const (
	sessionIdleTime = 30 * time.Minute
	maxSessions     = 10_000 // for each token
)

// sessions are those of one token on one replica.
type sessions struct {
	adopting sync.Mutex

	mu      sync.Mutex
	open    map[string]*client
	deleted []string // the latest ones, which must not be taken over again
}

// beginSession makes a session's client, and has greet carry out its handshake.
// It reports false if the token has no room for it.
func (a *account) beginSession(id string, greet func(*sdk.Conn)) bool {
	run := a.g.NewRun()
	c := a.newClient(id, singleRun{run})
	if !a.sessions.add(c) {
		c.leave()
		return false
	}
	greet(c.conn)
	if c.first.Load() == nil {
		a.sessions.remove(id)
		c.leave()
		return true
	}
	context.AfterFunc(c.life, func() {
		c.conn.Close()
		run.End()
		a.sessions.remove(id)
	})
	return true
}

// openSession serves an initialize request.
func (s *httpServer) openSession(out http.ResponseWriter, r *http.Request, a *account, id string) {
	if !a.beginSession(id, func(conn *sdk.Conn) { s.transport.Open(out, r, conn) }) {
		s.metrics.CountRefusal(http.StatusServiceUnavailable)
		sdk.Refuse(out, http.StatusServiceUnavailable, wire.CodeInternal, fmt.Errorf("this token has its limit of %d sessions", maxSessions))
	}
}

// resumeSession serves a request within a session.
func (s *httpServer) resumeSession(out http.ResponseWriter, r *http.Request, a *account, secret string) {
	id := r.Header.Get(sdk.SessionHeader)
	handshake, issued := unseal(id, secret)
	if !issued {
		sdk.Refuse(out, http.StatusNotFound, wire.CodeInvalidRequest, errors.New("no such session; send initialize"))
		return
	}
	if c := a.sessions.find(id); c == nil || !c.conn.IsInitialized() {
		s.adoptSession(r, a, id, handshake)
	}
	c := a.sessions.find(id)
	if c == nil {
		sdk.Refuse(out, http.StatusNotFound, wire.CodeInvalidRequest, errors.New("the session has ended; send initialize"))
		return
	}
	if r.Method == http.MethodDelete {
		a.sessions.markDeleted(id)
		c.leave()
		c.conn.Close()
		out.WriteHeader(http.StatusNoContent)
		return
	}
	s.transport.Resume(out, r)
}

// adoptSession takes over a session that began on another replica, or that lapsed here.
func (s *httpServer) adoptSession(r *http.Request, a *account, id string, handshake json.RawMessage) {
	a.sessions.adopting.Lock()
	defer a.sessions.adopting.Unlock()
	if handshake != nil && a.sessions.find(id) == nil && !a.sessions.wasDeleted(id) {
		a.beginSession(id, func(conn *sdk.Conn) { s.transport.Adopt(r, conn, handshake) })
	}
}

func (s *sessions) add(c *client) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.open) >= maxSessions {
		return false
	}
	if s.open == nil {
		s.open = map[string]*client{}
	}
	s.open[c.id] = c
	return true
}

func (s *sessions) remove(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, id)
}

func (s *sessions) find(id string) *client {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.open[id]
}

func (s *sessions) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.open)
}

func (s *sessions) markDeleted(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.deleted) == maxSessions {
		s.deleted = s.deleted[1:]
	}
	s.deleted = append(s.deleted, id)
}

func (s *sessions) wasDeleted(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.deleted, id)
}
