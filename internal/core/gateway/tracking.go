package gateway

import (
	"slices"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/core/usage"
)

// maxLeads bounds the searches that a run remembers.
const maxLeads = 32

// A trail is how a run came to what it uses.
type trail struct {
	leads     []lead // the latest last
	deadEnd   string // the last query that found nothing, until something is used
	hintTaken bool
}

// A lead is a search, and the names that it found.
type lead struct {
	wording route.Wording
	found   []string
}

// recorder returns where use is recorded, or nil, which records nothing.
func (g *Gateway) recorder() *usage.Recorder {
	if g.options.Untracked || !g.Config().RecordUsage {
		return nil
	}
	return g.usage
}

// secrets returns the values to keep out of the record.
func (g *Gateway) secrets() (all []string) {
	for _, server := range g.Config().Servers {
		all = append(all, server.Secrets()...)
	}
	return all
}

// noteSearch records what a query found.
func (r *Run) noteSearch(query string, answer Results) {
	found := lead{wording: answer.wording}
	for _, m := range answer.Matches {
		found.found = append(found.found, m.Name)
	}
	if len(found.found) == 0 {
		r.g.recorder().DeadEnd(query, r.g.secrets())
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if len(found.found) == 0 {
		r.trail.deadEnd = query
	}
	r.trail.leads = append(r.trail.leads[max(0, len(r.trail.leads)+1-maxLeads):], found)
}

// noteUsed records what led to a call that has succeeded, or to a skill that is loaded.
func (r *Run) noteUsed(e catalog.Entry) {
	r.mu.Lock()
	deadEnd := r.trail.deadEnd
	takesHint := !r.trail.hintTaken && slices.Contains(r.state.Hinted, e.Name)
	r.trail.deadEnd = ""
	r.trail.hintTaken = r.trail.hintTaken || takesHint
	r.mu.Unlock()

	if takesHint {
		r.g.recorder().HintTaken()
	}
	if deadEnd != "" {
		r.g.recorder().FoundLater(deadEnd, r.g.secrets(), e.Name)
	}
}
