package gateway

import (
	"slices"
	"sync"
	"time"

	"github.com/skillgate/skillgate/internal/core/policy"
)

// A Run is the work on one prompt. It owns the tools and skills that were
// activated for it, and so its restriction and its model. Once it has ended it
// can take its conversation's next prompt. It is safe for concurrent use.
type Run struct {
	g *Gateway
	// owned is set when Skillgate or its library runs the loop, and so controls
	// the system prompt and sees the run end. Under a host it does neither.
	owned bool

	touching sync.Mutex // keeps an older $FILE_CONTEXT from replacing a newer one

	mu        sync.Mutex
	state     State
	used      map[string]time.Time // when each active tool was last wanted
	called    []string             // the tools that ran, active or not
	previous  []string             // those of the last run that called any
	briefed   map[string]bool      // servers that a search showed; true once their instructions went out
	succeeded []string             // the tools and skills that have been of use since the prompt
	trail     *trail
	lapse     *time.Timer
}

// NewRun begins a run under a host, which may never say when it ends. Its
// activations lapse when idle.
func (g *Gateway) NewRun() *Run { return &Run{g: g} }

// NewOwnedRun begins a run whose caller puts [Run.Skills] in the system prompt
// and calls [Run.End]. Every active skill's restriction is enforced.
func (g *Gateway) NewOwnedRun() *Run { return &Run{g: g, owned: true} }

// Next returns a new run in the same conversation.
func (r *Run) Next() *Run {
	r.mu.Lock()
	defer r.mu.Unlock()
	return &Run{g: r.g, owned: r.owned, state: r.state.Ended(), previous: r.lastCalled()}
}

// Sibling returns a new run that shares only the memory of searches, for a
// client whose search and call come as separate requests.
func (r *Run) Sibling() *Run { return &Run{g: r.g, trail: r.currentTrail()} }

// State returns a copy of the run's state.
func (r *Run) State() State {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state.clone()
}

// Restore ends the run and begins it again in the given state.
func (r *Run) Restore(s State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.previous = r.lastCalled()
	r.state = s.clone()
	r.used, r.called, r.briefed = nil, nil, nil
	r.succeeded, r.trail = nil, nil
	r.resume()
	r.postponeLapse()
}

// End puts tools, skills, restriction and model back to normal. It is safe to repeat.
func (r *Run) End() { r.Restore(r.State().Ended()) }

// Skills returns the active skills, in the order of their activation.
func (r *Run) Skills() []ActiveSkill {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.state.Skills)
}

// Model returns the model that the latest skill to name one asks for, or "".
func (r *Run) Model() string {
	for _, s := range slices.Backward(r.Skills()) {
		if s.Model != "" {
			return s.Model
		}
	}
	return ""
}

// Limits returns the restrictions of the active skills.
func (r *Run) Limits() policy.Limits { return State{Skills: r.Skills()}.Limits() }
