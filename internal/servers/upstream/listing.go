package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// The limits on each of a server's lists.
const (
	maxItems    = 100_000
	maxPages    = 10_000
	maxListSize = 256 << 20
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
	// Provisional says that the server was still warming up, and may offer more. It is
	// stored apart, so that a warm-up which brings nothing new has no catalog built again.
	Provisional bool `json:"-"`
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
	problems := make([][]string, len(lists))
	errs := make([]error, len(lists))
	var lesser sync.WaitGroup
	for i := 1; i < len(lists); i++ {
		if s.offers(lists[i].capability).IsObject() {
			lesser.Go(func() { problems[i], errs[i] = s.fetchPages(ctx, lists[i]) })
		}
	}
	// A server that declares nothing at all may have tools regardless.
	if s.offers("tools").Exists() || !s.offers("prompts").Exists() && !s.offers("resources").Exists() {
		problems[0], errs[0] = s.fetchPages(ctx, lists[0])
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

// fetchPages follows a list's pages, taking each item once.
func (s *session) fetchPages(ctx context.Context, l list) (problems []string, err error) {
	var items []json.RawMessage
	var params wire.Object
	taken := map[string]bool{}
	cursors := map[string]bool{}
	size := 0
	sawNameless := false
	for {
		result, err := s.call(ctx, l.method, params, nil)
		refusal, refused := errors.AsType[*wire.Error](err)
		emptyCursor := params != nil && wire.Text(params.Get("cursor")) == ""
		if refused && (refusal.Code == wire.CodeMethodNotFound || emptyCursor) {
			break // no such list, or no such page
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", l.method, err)
		}
		page := wire.ParseObject(result)
		for _, item := range wire.ParseArray(page.Get(l.field)) {
			key := wire.Text(wire.ParseObject(item).Get(l.key))
			if key == "" && !sawNameless {
				sawNameless = true
				problems = append(problems, fmt.Sprintf("%s: left out what has no %q", l.method, l.key))
			} else if key != "" && !taken[key] {
				taken[key] = true
				items = append(items, item)
			}
		}
		size += len(result)
		if len(items) > maxItems || size > maxListSize {
			return nil, fmt.Errorf("%s: more than the limit of %d %s or %d MiB", l.method, maxItems, l.field, maxListSize>>20)
		}

		cursor := page.Get("nextCursor")
		if wire.IsNull(cursor) || cursors[string(cursor)] {
			break
		}
		cursors[string(cursor)] = true
		if len(cursors) == maxPages {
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
