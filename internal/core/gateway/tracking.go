package gateway

import (
	"context"
	"slices"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/history"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/core/usage"
)

// maxLeads bounds the searches that a run remembers.
const maxLeads = 32

// A trail is how a run came to what it uses.
type trail struct {
	leads          []lead // the latest last
	deadEnd        string // the last query that found nothing, until something is used
	deadEndWording route.Wording
	hintTaken      bool
	learnt         []string // the entries that the prompt has been tied to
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
		r.trail.deadEnd, r.trail.deadEndWording = query, answer.wording
		return
	}
	r.trail.leads = append(r.trail.leads[max(0, len(r.trail.leads)+1-maxLeads):], found)
}

// noteUsed records what led to a call that has succeeded, or to a skill that is loaded.
func (r *Run) noteUsed(e catalog.Entry) {
	r.mu.Lock()
	deadEnd := r.trail.deadEnd
	takesHint := !r.trail.hintTaken && slices.Contains(r.state.Hinted, e.Name)
	wordings := r.trail.wordingsFor(e.Name, r.state.Wording)
	r.trail.deadEnd = ""
	r.trail.hintTaken = r.trail.hintTaken || takesHint
	r.mu.Unlock()

	if takesHint {
		r.g.recorder().HintTaken()
	}
	if deadEnd != "" {
		r.g.recorder().FoundLater(deadEnd, r.g.secrets(), e.Name)
	}
	if len(wordings) > 0 && r.g.recorder() != nil {
		r.g.learning.Go(func() { r.g.learn(e, wordings) })
	}
}

// NoteLoaded records that the host has loaded a skill by itself.
func (r *Run) NoteLoaded(e catalog.Entry) {
	r.g.report(Event{Kind: SkillEvent, Name: e.Name}, time.Now(), nil)
	r.noteUsed(e)
}

// wordingsFor returns, once each, what led to the use of an entry: the prompt,
// the search that found it, and one that found nothing just before.
func (t *trail) wordingsFor(name string, prompt route.Wording) (wordings []route.Wording) {
	if len(prompt) > 0 && !slices.Contains(t.learnt, name) {
		t.learnt = append(t.learnt, name)
		wordings = append(wordings, prompt)
	}
	for i, l := range slices.Backward(t.leads) {
		if slices.Contains(l.found, name) {
			wordings = append(wordings, l.wording)
			t.leads = slices.Delete(t.leads, i, i+1)
			break
		}
	}
	if t.deadEnd != "" {
		wordings = append(wordings, t.deadEndWording)
	}
	return wordings
}

func (g *Gateway) history() history.History {
	return history.History{Dir: config.HistoryDir(), User: g.user}
}

func (g *Gateway) learn(e catalog.Entry, wordings []route.Wording) {
	for _, wording := range wordings {
		if err := g.history().Learn(context.Background(), e.Kind, e.Name, wording, time.Now()); err != nil {
			g.options.Logger.Debug("a use was not learned from", "error", err)
		}
	}
}

// past returns the uses that ranking learns from.
func (g *Gateway) past() []route.Use {
	if g.recorder() == nil {
		return nil
	}
	return g.history().Past(time.Now())
}
