package gateway

import (
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/core/route"
)

const (
	// maxActiveTools bounds a run's tool list. The least recently used tool makes room.
	maxActiveTools = 32
	// idleLapse ends the activations of a run whose end nobody reports.
	idleLapse = 15 * time.Minute
)

// A Run is the work on one prompt. It owns the tools and skills that were
// activated for it, and so its restriction and its model. It is safe for
// concurrent use.
type Run struct {
	g *Gateway
	// owned is set when Skillgate or its library runs the loop, and so controls
	// the system prompt and sees the run end. Under a host it does neither.
	owned bool

	touching sync.Mutex // keeps an older $FILE_CONTEXT from replacing a newer one

	mu      sync.Mutex
	state   State
	used    map[string]time.Time // when each active tool was last wanted
	briefed map[string]bool      // servers that a search showed; true once their instructions went out
	lapse   *time.Timer
}

// State is all of a run that can be handed to another process.
type State struct {
	Message string        `json:"message,omitempty"` // the user's prompt
	Files   []string      `json:"files,omitempty"`   // given with it, or touched since
	Tools   []string      `json:"tools,omitempty"`   // active, by catalog name
	Skills  []ActiveSkill `json:"skills,omitempty"`

	// Unattended is set when the user has told the host to stop asking. Then a
	// default of ask allows; rules and restrictions hold as ever.
	Unattended bool `json:"unattended,omitempty"`
}

func (s State) clone() State {
	s.Files, s.Tools, s.Skills = slices.Clone(s.Files), slices.Clone(s.Tools), slices.Clone(s.Skills)
	return s
}

// NewRun begins a run under a host, which may never say when it ends. Its
// activations lapse when idle, and a skill that the model loads only states
// its restriction.
func (g *Gateway) NewRun() *Run { return &Run{g: g} }

// NewOwnedRun begins a run whose caller puts [Run.Skills] in the system prompt
// and calls [Run.End]. Every active skill's restriction is enforced.
func (g *Gateway) NewOwnedRun() *Run { return &Run{g: g, owned: true} }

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
	r.state = s.clone()
	r.used, r.briefed = nil, nil
	r.postponeLapse()
}

// End puts tools, skills, restriction and model back to normal. It is safe to repeat.
func (r *Run) End() { r.Restore(State{}) }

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

// Limits returns the restrictions of the active skills.
func (s State) Limits() policy.Limits {
	var limits policy.Limits
	for _, active := range s.Skills {
		limits = limits.With(active.Name, active.Allowed, active.Disallowed)
	}
	return limits
}

// A Tool is one entry of a tool list.
type Tool struct {
	Name       string
	Definition json.RawMessage // as MCP lists it
}

// Tools returns what the model is offered now: the four capability tools, then
// those that are always on, then the active ones. With the gateway off it is
// every tool, and the one that loads skills.
func (r *Run) Tools() []Tool {
	c, limits := r.g.Catalog(), r.Limits()
	tools := capabilityTools(r.g.off)
	if r.g.off {
		for e := range c.All(route.Tool) {
			if limits.Offers(e.Use()) {
				tools = append(tools, Tool{e.Name, e.Definition})
			}
		}
		return tools
	}

	listed := slices.Clone(c.AlwaysOn)
	for _, name := range r.State().Tools {
		if i, ok := c.Index.Lookup(name, route.Tool); ok && !slices.Contains(listed, i) {
			listed = append(listed, i)
		}
	}
	for _, i := range listed {
		if e := c.Entry(i); e.Kind == route.Tool && limits.Offers(e.Use()) {
			tools = append(tools, Tool{e.Name, e.Definition})
		}
	}
	return tools
}

// activate makes a tool native for the rest of the run. New tools go last, so
// that the list before them stays as providers have cached it.
func (r *Run) activate(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.state.Tools, name) {
		if len(r.state.Tools) >= maxActiveTools {
			oldest := slices.MinFunc(r.state.Tools, func(a, b string) int { return r.used[a].Compare(r.used[b]) })
			r.state.Tools = slices.DeleteFunc(r.state.Tools, func(active string) bool { return active == oldest })
			delete(r.used, oldest)
		}
		r.state.Tools = append(r.state.Tools, name)
	}
	r.markUsed(name)
}

// keepActive notes a use of the tool, and reports whether it is active.
func (r *Run) keepActive(name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	active := slices.Contains(r.state.Tools, name)
	if active {
		r.markUsed(name)
	}
	return active
}

func (r *Run) markUsed(name string) {
	if r.used == nil {
		r.used = map[string]time.Time{}
	}
	r.used[name] = time.Now()
	r.postponeLapse()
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
	r.g.wakeWatch()
}
