package upstream

import (
	"context"
	"encoding/json"
	"maps"
	"time"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// warmUpTime is how long after its handshake a server may still be adding tools.
const warmUpTime = 5 * time.Second

// A warmUp is the first seconds of a session. A server that is a proxy, or that
// loads plugins, answers at once with few tools and announces the rest later.
// So the session stays up, and its last act in the warm-up is one more fetch.
type warmUp struct {
	session *session
	until   time.Time
	timer   *time.Timer // asks for the last fetch
	over    bool

	expected  map[string]bool // the cached tools, until a listing has been passed on
	confirmed map[string]bool // the cached tools, if they are not provisional
}

func (s *session) beginWarmUp() *warmUp {
	w := &warmUp{session: s, until: time.Now().Add(s.server.warmUpTime)}
	w.timer = time.AfterFunc(s.server.warmUpTime, func() { s.relist() })
	cached, found := s.server.options.Cached()
	if !found {
		return w
	}
	w.expected = toolNames(cached)
	if !cached.Provisional {
		w.confirmed = w.expected
	}
	return w
}

// judge marks a fetch that may lack tools which are yet to come.
func (w *warmUp) judge(f *fetch, began time.Time) {
	s := w.session
	mayGrow := s.offers("tools.listChanged").Bool() || s.offers("tools").Exists() && len(f.listing.Tools) == 0
	warming := !w.over && began.Before(w.until) && f.err == nil && mayGrow
	if warming {
		tools := toolNames(f.listing)
		f.held = isProperSubset(tools, w.expected)
		f.listing.Provisional = w.confirmed == nil || !maps.Equal(tools, w.confirmed)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if warming {
		f.next = s.nextFetch
	}
	if f.held {
		s.heldFetch = f
	} else {
		s.heldFetch = nil
		w.expected = nil
	}
}

func (w *warmUp) end() {
	w.over = true
	w.timer.Stop()
	server := w.session.server
	server.mu.Lock()
	defer server.mu.Unlock()
	w.session.stopLingering()
}

// awaitTool gives a server that is warming up the time to offer a cached tool.
func (s *session) awaitTool(ctx context.Context, name json.RawMessage) error {
	s.mu.Lock()
	f := s.heldFetch
	s.mu.Unlock()
	for f != nil && f.held && !toolNames(f.listing)[wire.Text(name)] {
		f = f.next
		if err := s.await(ctx, f.done); err != nil {
			return err
		}
	}
	return nil
}

func toolNames(l Listing) map[string]bool {
	names := make(map[string]bool, len(l.Tools))
	for _, tool := range l.Tools {
		names[wire.View(tool).Get("name").Str] = true
	}
	return names
}

func isProperSubset(part, whole map[string]bool) bool {
	for name := range part {
		if !whole[name] {
			return false
		}
	}
	return len(part) < len(whole)
}
