package gateway

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/results"
	"github.com/skillgate/skillgate/internal/core/route"
)

const (
	// maxActiveTools bounds a run's tool list. The least recently used tool makes room.
	maxActiveTools = 32
	// idleLapse ends the activations of a run whose end nobody reports.
	idleLapse = 15 * time.Minute
)

// A Tool is one entry of a tool list.
type Tool struct {
	Name       string
	Definition json.RawMessage // as MCP lists it
}

// Tools returns what the model is offered now: the four capability tools, then
// those that are always on, then the active ones. With the gateway off it is
// every tool, and the one that loads skills.
func (r *Run) Tools() []Tool {
	s := r.g.known()
	var entries []catalog.Entry
	if r.g.Off() {
		entries = slices.Collect(s.All(route.Tool))
	} else {
		listed := slices.Clone(s.AlwaysOn)
		for _, name := range r.State().Tools {
			if i, ok := s.Index.Lookup(name, route.Tool); ok && !slices.Contains(listed, i) {
				listed = append(listed, i)
			}
		}
		for _, i := range listed {
			entries = append(entries, s.Entry(i))
		}
	}

	if slices.Contains(r.State().Tools, results.Name) {
		entries = append(entries, resultReader())
	}

	tools := slices.Clone(r.g.guideTo(s).tools)
	j, host := r.judge(Caller{}), r.g.host()
	for _, e := range entries {
		if e.Kind == route.Tool && j.offers(e) {
			tools = append(tools, host.asListed(e))
		}
	}
	return tools
}

// Native picks the unlisted servers whose tools may be offered without being activated.
func (g *Gateway) Native(s *live.Snapshot) []string {
	return slices.DeleteFunc(s.Unlisted(), func(server string) bool {
		return !g.Off() && !slices.ContainsFunc(s.Config.AlwaysOn, func(pattern string) bool {
			return strings.HasPrefix(pattern, "*") || strings.Contains(pattern, server) || catalog.MayOwn(server, pattern)
		})
	})
}

// activate makes a tool native for the rest of the run.
func (r *Run) activate(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.addActive(name)
}

// addActive puts a new tool last, so that the list before it stays as providers have cached it.
func (r *Run) addActive(name string) {
	if !slices.Contains(r.state.Tools, name) {
		if len(r.state.Tools) >= maxActiveTools {
			oldest := slices.MinFunc(r.state.Tools, func(a, b string) int { return r.used[a].Compare(r.used[b]) })
			r.state.Tools = slices.DeleteFunc(r.state.Tools, func(active string) bool { return active == oldest })
			delete(r.used, oldest)
		}
		r.state.Tools = append(r.state.Tools, name)
	}
	if r.used == nil {
		r.used = map[string]time.Time{}
	}
	r.used[name] = time.Now()
	r.postponeLapse()
}

// keepActive notes a use of the tool under its own name, and reports whether it
// is active. One that the last run called becomes so once the next prompt is in.
func (r *Run) keepActive(name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	active := slices.Contains(r.state.Tools, name) || r.state.Message != "" && slices.Contains(r.previous, name)
	if active {
		r.addActive(name)
	}
	return active
}

func (r *Run) noteCalled(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.called, name) && len(r.called) < maxActiveTools {
		r.called = append(r.called, name)
	}
	if slices.Contains(r.state.Tools, name) {
		r.addActive(name)
	}
}

func (r *Run) lastCalled() []string {
	if len(r.called) > 0 {
		return slices.Clone(r.called)
	}
	return r.previous
}

// resume gives a follow-up the tools that the last run called.
func (r *Run) resume() {
	if r.state.FollowsUp {
		for _, name := range r.previous {
			r.addActive(name)
		}
	}
}

func (r *Run) postponeLapse() {
	switch {
	case r.owned:
	case len(r.state.Tools) > 0 && r.lapse == nil:
		r.lapse = time.AfterFunc(idleLapse, r.letLapse)
	case len(r.state.Tools) > 0:
		r.lapse.Reset(idleLapse)
	case r.lapse != nil:
		r.lapse.Stop()
	}
}

// letLapse ends the activations. A restriction is not lifted by waiting.
func (r *Run) letLapse() {
	r.mu.Lock()
	r.state.Tools, r.used, r.briefed = nil, nil, nil
	r.mu.Unlock()
	r.g.group.Announce()
}
