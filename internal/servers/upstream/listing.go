package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// The limits on each of a server's lists.
const (
	maxItems    = 100_000
	maxPages    = 10_000
	maxListSize = 256 << 20
)

const (
	// briefWait is how long a start waits for what it can do without.
	briefWait = 250 * time.Millisecond
	// relistPause spaces the listings of a server that keeps announcing changes.
	relistPause = 100 * time.Millisecond
	// rootsPause lets a server act on the roots that it asked for at its start.
	// A host would not call so soon, and the protocol has no acknowledgement.
	rootsPause = 150 * time.Millisecond
)

// A Listing is what a server offers, each item as the server gave it.
type Listing struct {
	Title        string
	Instructions string
	Capabilities json.RawMessage `json:",omitempty"` // the server's
	Client       json.RawMessage `json:",omitempty"` // the client capabilities that it was listed for

	Tools     []json.RawMessage // only those that are safe to show a host
	Prompts   []json.RawMessage
	Resources []json.RawMessage
	Templates []json.RawMessage
	Skills    []json.RawMessage

	Problems []string // what was left out, and why
}

// A round is one fetch of all the lists.
type round struct {
	done    chan struct{}
	listing Listing
	err     error
}

func newRound() *round { return &round{done: make(chan struct{})} }

// listing returns lists that are no older than this call or the session's start.
func (s *session) listing(ctx context.Context) (Listing, error) {
	r := s.firstRound
	if isClosed(r.done) {
		r = s.relist()
	}
	if err := s.await(ctx, r.done); err != nil {
		return Listing{}, err
	}
	return r.listing, r.err
}

// relist returns a round that has yet to begin.
func (s *session) relist() *round {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.nextRound == nil {
		s.nextRound = newRound()
		s.lastRound = s.nextRound
		s.rounds <- s.nextRound
	}
	return s.nextRound
}

// keepListed fetches the lists, declares the session ready, and fetches them
// again on demand until the session ends.
func (s *session) keepListed() {
	s.resubscribe()
	becomeReady := sync.OnceFunc(func() {
		s.letRootsSettle()
		close(s.ready)
	})
	for r := s.firstRound; ; {
		r.listing, r.err = s.fetchLists(func() { time.AfterFunc(briefWait, becomeReady) })
		go becomeReady()
		if onListing := s.server.options.OnListing; r.err == nil && onListing != nil {
			onListing(r.listing)
		}
		close(r.done)
		if !sleep(s.ctx, relistPause) {
			return
		}
		select {
		case r = <-s.rounds:
			s.mu.Lock()
			s.nextRound = nil
			s.mu.Unlock()
		case <-s.ctx.Done():
			return
		}
	}
}

func (s *session) letRootsSettle() {
	for deadline := time.Now().Add(optionalWait); time.Now().Before(deadline); {
		s.mu.Lock()
		settled := len(s.questions) == 0 && time.Since(s.answered) >= rootsPause
		s.mu.Unlock()
		if settled || !sleep(s.ctx, rootsPause/10) {
			return
		}
	}
}

// A list describes one of a server's lists.
type list struct {
	method, field string
	key           string // the member that identifies an item
	capability    string
	items         *[]json.RawMessage
}

// fetchLists fetches all lists at once, and calls gotTools when that one is in.
// Only the tools are essential: another list that fails is a problem.
func (s *session) fetchLists(gotTools func()) (Listing, error) {
	timeout := s.server.def.StartTimeout
	ctx, cancel := context.WithTimeoutCause(s.ctx, timeout, fmt.Errorf(`timed out: no answer within %v (its "startTimeout")`, timeout))
	defer cancel()

	hello := s.greeting.Load()
	l := Listing{Title: hello.title, Instructions: hello.instructions, Capabilities: hello.capabilities, Client: s.capabilities}
	lists := []list{
		{"tools/list", "tools", "name", "tools", &l.Tools},
		{"prompts/list", "prompts", "name", "prompts", &l.Prompts},
		{"resources/list", "resources", "uri", "resources", &l.Resources},
		{"resources/templates/list", "resourceTemplates", "uriTemplate", "resources", &l.Templates},
		{"skills/list", "skills", "uri", "extensions." + gjson.Escape(wire.SkillsExtension), &l.Skills},
	}
	problems, errs := make([][]string, len(lists)), make([]error, len(lists))
	var lesser sync.WaitGroup
	for i := 1; i < len(lists); i++ {
		if s.offers(lists[i].capability).IsObject() {
			lesser.Go(func() { problems[i], errs[i] = s.fetch(ctx, lists[i]) })
		}
	}
	// A server that declares nothing at all may have tools regardless.
	if s.offers("tools").Exists() || !s.offers("prompts").Exists() && !s.offers("resources").Exists() {
		problems[0], errs[0] = s.fetch(ctx, lists[0])
		problems[0] = append(problems[0], s.vetTools(&l)...)
	}
	gotTools()
	lesser.Wait()

	if err := errors.Join(errs...); err != nil && s.ctx.Err() != nil {
		return Listing{}, context.Cause(s.ctx)
	} else if errs[0] != nil {
		return Listing{}, s.link.explain(errs[0])
	}
	l.Problems = slices.Concat(problems...)
	for _, err := range errs {
		if err != nil {
			l.Problems = append(l.Problems, s.server.redact(err.Error()))
		}
	}
	return l, nil
}

// fetch follows a list's pages, taking each item once.
func (s *session) fetch(ctx context.Context, l list) (problems []string, err error) {
	var items []json.RawMessage
	var params wire.Object
	taken, cursors := map[string]bool{}, map[string]bool{}
	for size, nameless := 0, false; ; {
		result, err := s.call(ctx, l.method, params, nil)
		if refusal, ok := errors.AsType[*wire.Error](err); ok && (refusal.Code == wire.CodeMethodNotFound || wire.Text(params.Get("cursor")) == "" && params != nil) {
			break // no such list, or no page behind an empty cursor
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", l.method, err)
		}
		page := wire.ParseObject(result)
		for _, item := range wire.ParseArray(page.Get(l.field)) {
			key := wire.Text(wire.ParseObject(item).Get(l.key))
			if key == "" && !nameless {
				nameless, problems = true, append(problems, fmt.Sprintf("%s: left out what has no %q", l.method, l.key))
			} else if key != "" && !taken[key] {
				taken[key], items = true, append(items, item)
			}
		}
		if size += len(result); len(items) > maxItems || size > maxListSize {
			return nil, fmt.Errorf("%s: more than the limit of %d %s or %d MiB", l.method, maxItems, l.field, maxListSize>>20)
		}

		cursor := page.Get("nextCursor")
		if wire.IsNull(cursor) || cursors[string(cursor)] {
			break
		}
		if cursors[string(cursor)] = true; len(cursors) == maxPages {
			problems = append(problems, fmt.Sprintf("%s: stopped at the limit of %d pages", l.method, maxPages))
			break
		}
		params = wire.Object{{Key: "cursor", Value: cursor}}
	}
	*l.items = items
	return problems, nil
}

// vetTools drops the tools that a host could choke on, and notes which
// arguments the rest want as headers.
func (s *session) vetTools(l *Listing) (problems []string) {
	headers := map[string][]paramHeader{}
	safe := l.Tools[:0]
	for _, raw := range l.Tools {
		fields := wire.ParseObject(raw)
		name := wire.Text(fields.Get("name"))
		tool, problem := vetTool(raw)
		if problem != "" {
			problems = append(problems, fmt.Sprintf("tool %q %s", name, problem))
		}
		if tool == nil {
			continue
		}
		safe = append(safe, tool)
		if found := paramHeaders(fields.Get("inputSchema"), nil); found != nil {
			headers[name] = found
		}
	}
	l.Tools = safe
	s.mu.Lock()
	defer s.mu.Unlock()
	s.headers = headers
	return problems
}
