package gateway

import (
	"context"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/core/usage"
)

// An Invocation is a skill that a prompt names as /name or $name.
type Invocation struct {
	catalog.Entry
	Arguments string
	Slash     bool
}

// A Miss is an entry that came near to being named.
type Miss struct {
	Match
	Shortfall string // why it was not, in plain words
}

// A Decision is what the router makes of a prompt.
type Decision struct {
	Outcome route.Outcome
	Matches []Match
	Missed  []Miss
	Invoked []Invocation
	Refused []Invocation // skills that users may not invoke

	wording   route.Wording
	followsUp bool
}

// Route decides what a prompt calls for. It changes nothing and starts no server.
func (r *Run) Route(ctx context.Context, p route.Prompt) Decision {
	s := r.g.Snapshot(ctx, live.Ranked)
	offered := offeredEntries{snapshot: s, judge: r.judge(Caller{})}
	p.Skip = offered.skip
	p.Earlier = r.State().Prompts
	p.Past = r.g.past()
	decided := s.Index.Route(p)

	d := Decision{
		Outcome: route.None, wording: decided.Wording, followsUp: decided.FollowsUp,
		Invoked: invocations(s, decided.Invoked), Refused: invocations(s, decided.Refused),
	}
	if r.g.Off() {
		return d
	}
	d.Outcome, d.Matches = decided.Outcome, offered.matches(decided.Matches)
	for _, miss := range decided.Missed {
		d.Missed = append(d.Missed, Miss{Match{offered.entry(miss.Doc), miss.Match}, miss.Shortfall})
	}
	return d
}

func invocations(s *live.Snapshot, named []route.Invocation) []Invocation {
	found := make([]Invocation, len(named))
	for i, n := range named {
		found[i] = Invocation{s.Entry(n.Doc), n.Arguments, n.Slash}
	}
	return found
}

// Prompt begins the run anew with a prompt, and acts on the router's decision: it
// activates the skills that the user invoked, and a tool that clearly matches.
// The error is that of a skill that could not be loaded; the rest is done.
func (r *Run) Prompt(ctx context.Context, text string, files []string) (Decision, error) {
	last := r.State()
	state := last.Ended()
	state.Message, state.Files = text, files
	state.Dir, state.Mode, state.EndReported = last.Dir, last.Mode, last.EndReported
	r.Restore(state)
	d := r.Route(ctx, route.Prompt{Text: text, Files: files})
	r.Restore(state.After(d))

	var failure error
	for _, invoked := range d.Invoked {
		if err := r.invoke(ctx, invoked.Entry, invoked.Arguments); err != nil {
			failure = err
		}
	}
	limits := r.Limits()
	d.Matches = slices.DeleteFunc(d.Matches, func(m Match) bool { return m.Kind == route.Tool && !limits.Offers(m.Use()) })
	switch {
	case len(d.Matches) == 0:
		d.Outcome = route.None
	case !d.Matches[0].Clear:
		d.Outcome = route.Hint
	case d.Outcome == route.Activate:
		r.activate(d.Matches[0].Name)
	}
	r.noteHinted(d.Matches)
	return d, failure
}

func (r *Run) noteHinted(matches []Match) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range matches {
		r.state.Hinted = append(r.state.Hinted, m.Name)
	}
}

const (
	// maxAdvice bounds all that is added to a prompt, and adviceLine one entry's part of it.
	maxAdvice  = 1200
	adviceLine = 220
)

// Advice words matches for the model, a line for each, and counts them as shown. It is empty if there are none.
func (r *Run) Advice(matches []Match) string {
	if len(matches) == 0 {
		return ""
	}
	opening := "These may fit the request; ignore any that do not:"
	switch best := matches[0]; {
	case !best.Clear:
	case best.Kind == route.Skill:
		opening = "The first skill here fits the request, so load it before you start:"
	default:
		opening = "The first tool here fits the request, and is active:"
	}
	closing := r.nextStep(matches)

	lines := []string{opening}
	room := maxAdvice - wireSize(opening+"\n"+closing)
	for i, m := range matches {
		line := hitLine(m.Entry, min(adviceLine, room/(len(matches)-i)-wireSize("\n")))
		room -= wireSize(line + "\n")
		lines = append(lines, line)
	}
	advice := strings.Join(append(lines, closing), "\n")
	r.g.recorder().HintShown()
	r.g.recorder().Saved(usage.Lookups, -len(advice))
	return advice
}
