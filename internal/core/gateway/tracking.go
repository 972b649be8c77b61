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
	l := lead{query: query, wording: answer.wording, made: time.Now()}
	for _, m := range answer.Matches {
		l.found = append(l.found, m.Name)
	}
	if len(l.found) == 0 {
		r.g.recorder().DeadEnd(query, r.g.secrets())
	}
	r.currentTrail().add(l)
}

func (r *Run) currentTrail() *trail {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.trail == nil {
		r.trail = &trail{}
	}
	return r.trail
}

// noteUsed records what led to a call that has succeeded, or to a skill that is loaded.
func (r *Run) noteUsed(e catalog.Entry) {
	recorder := r.g.recorder()
	if recorder == nil {
		return
	}
	prompt, takesHint := r.firstUse(e.Name)
	if takesHint {
		recorder.HintTaken()
	}

	var wordings []route.Wording
	if len(prompt) > 0 {
		wordings = append(wordings, prompt)
	}
	for _, l := range r.currentTrail().take(e.Name) {
		wordings = append(wordings, l.wording)
		if len(l.found) == 0 {
			recorder.FoundLater(l.query, r.g.secrets(), e.Name)
		}
	}
	if len(wordings) > 0 {
		r.g.learning.Go(func() { r.g.learn(e, wordings) })
	}
}

// firstUse returns the prompt's wording the first time that the run uses an
// entry, and whether that is the first of its hints to be taken.
func (r *Run) firstUse(name string) (prompt route.Wording, takesHint bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.state.Message == "" || slices.Contains(r.succeeded, name) {
		return nil, false
	}
	hinted := func(name string) bool { return slices.Contains(r.state.Hinted, name) }
	takesHint = hinted(name) && !slices.ContainsFunc(r.succeeded, hinted)
	r.succeeded = append(r.succeeded, name)
	return r.state.Wording, takesHint
}

// NoteLoaded records that the host has loaded a skill by itself.
func (r *Run) NoteLoaded(e catalog.Entry) {
	r.g.report(Event{Kind: SkillEvent, Name: e.Name}, time.Now(), nil)
	r.noteUsed(e)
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
