package gateway

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/skill"
)

// An ActiveSkill is a skill as it applies to one run.
type ActiveSkill struct {
	Name        string   `json:"name"`
	Arguments   string   `json:"arguments,omitempty"`
	Text        string   `json:"text,omitempty"` // rendered, as <active_skill>
	ByUser      bool     `json:"byUser,omitempty"`
	Model       string   `json:"model,omitempty"`
	Allowed     []string `json:"allowed"` // nil is no restriction, and empty allows nothing
	Disallowed  []string `json:"disallowed,omitempty"`
	Preapproved []string `json:"preapproved,omitempty"`

	refill func(fileContext string) string // renders it again; nil if it shows no files
}

// Notice tells a model of the skill's restriction, or is empty if it has none.
func (s ActiveSkill) Notice() string {
	var rules []string
	if s.Allowed != nil {
		rules = append(rules, "use only these tools: "+cmp.Or(strings.Join(s.Allowed, ", "), "none"))
	}
	if len(s.Disallowed) > 0 {
		rules = append(rules, "do not use "+strings.Join(s.Disallowed, ", "))
	}
	if len(rules) == 0 {
		return ""
	}
	return plain.OneLine(fmt.Sprintf("While you follow %s, %s.", s.Name, strings.Join(rules, "; and ")))
}

// NotInvocable is the error for a user's invocation of a skill that forbids it.
func NotInvocable(name string) error {
	return fmt.Errorf("the skill %s sets user_invocable: false, so only the model can load it", name)
}

// invocation returns the skill as the user invoked it in this run, if they did.
func (r *Run) invocation(e catalog.Entry) (ActiveSkill, bool) {
	for _, s := range r.Skills() {
		if s.ByUser && s.Name == e.Name {
			return s, true
		}
	}
	return ActiveSkill{}, false
}

// checkOpenToModel refuses a skill that only the user can start, unless they have.
func (r *Run) checkOpenToModel(e catalog.Entry) error {
	if _, byUser := r.invocation(e); !e.Skill.ModelInvocable && !byUser {
		return refusef("only the user can start that skill, by typing /%s", e.Name)
	}
	return nil
}

// invoke activates a skill that the user has named.
func (r *Run) invoke(ctx context.Context, e catalog.Entry, arguments string) error {
	began := time.Now()
	active, err := r.Render(ctx, e, arguments, Caller{})
	r.g.report(Event{Kind: SkillEvent, Name: e.Name, Server: e.Server, Bytes: len(active.Text)}, began, err)
	if err != nil {
		return err
	}
	active.ByUser = true
	r.keep(active)
	return nil
}

// load renders a skill for the model, and activates it if the run can end.
func (r *Run) load(ctx context.Context, e catalog.Entry, arguments string, caller Caller) (active ActiveSkill, err error) {
	event := Event{Kind: SkillEvent, Name: e.Name, Server: e.Server}
	defer func(began time.Time) {
		event.Bytes = len(active.Text)
		r.g.report(event, began, err)
		if err == nil {
			r.noteUsed(e)
		}
	}(time.Now())

	if err := r.checkOpenToModel(e); err != nil {
		return active, err
	}
	invoked, byUser := r.invocation(e)
	if !byUser {
		if event.Ruling, err = r.Authorize(ctx, e.Use(), policy.Allow, caller); err != nil {
			return active, err
		}
	}
	arguments = cmp.Or(arguments, invoked.Arguments)
	s, err := r.readSkill(ctx, e, arguments, caller)
	if err != nil {
		return active, err
	}
	active = r.fill(e, s, arguments, caller)
	if !byUser && !r.enforces(e) {
		return active, nil
	}
	if !byUser {
		if active.Preapproved, err = r.approvedGrants(ctx, e, s, caller); err != nil {
			return active, err
		}
	}
	r.keep(active)
	return active, nil
}

// enforces reports whether a skill that the model loads takes effect on the run.
// It cannot where nothing reports the run's end, since it could never be lifted.
// And the user never chose a built-in skill, so it does not restrict their host.
func (r *Run) enforces(e catalog.Entry) bool {
	return r.owned || r.State().EndReported && e.Source != config.Builtin
}

func (r *Run) keep(active ActiveSkill) {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.state.Skills, func(s ActiveSkill) bool { return s.Name == active.Name })
	if i < 0 {
		r.state.Skills = append(r.state.Skills, active)
		return
	}
	// Only the text is renewed: editing a skill and loading it again lifts nothing.
	s := &r.state.Skills[i]
	s.Text, s.Arguments, s.refill = active.Text, active.Arguments, active.refill
}

// Render fills in a skill that the user asks for, without activating it.
func (r *Run) Render(ctx context.Context, e catalog.Entry, arguments string, caller Caller) (ActiveSkill, error) {
	s, err := r.readSkill(ctx, e, arguments, caller)
	if err != nil {
		return ActiveSkill{Name: e.Name}, err
	}
	return r.fill(e, s, arguments, caller), nil
}

func (r *Run) fill(e catalog.Entry, s *skill.Skill, arguments string, caller Caller) ActiveSkill {
	values := skill.Values{
		Arguments: arguments, UserMessage: r.State().Message, WorkingDir: r.g.Config().Dir,
		Origin: e.Server, Literal: e.Prompt != nil,
	}
	active := ActiveSkill{
		Name: e.Name, Arguments: arguments, Model: s.Model, Preapproved: r.grantsOf(e, s),
		Allowed: policy.InSkill(s.AllowedTools, s.Dir), Disallowed: policy.InSkill(s.Disallowed, s.Dir),
	}
	if strings.Contains(s.Body, "FILE_CONTEXT") {
		active.refill = func(fileContext string) string {
			filled := values
			filled.FileContext = fileContext
			return s.Render(filled)
		}
		j := r.judge(caller)
		j.limits = j.limits.With(active.Name, active.Allowed, active.Disallowed)
		values.FileContext = r.fileContext(j)
	}
	active.Text = s.Render(values)
	return active
}

// readSkill fetches the instructions, which the catalog does not keep.
func (r *Run) readSkill(ctx context.Context, e catalog.Entry, arguments string, caller Caller) (*skill.Skill, error) {
	switch {
	case e.Prompt != nil:
		return r.readPrompt(ctx, e, arguments, caller)
	case e.Remote != nil:
		return r.readRemoteSkill(ctx, e, caller)
	}
	return e.Load()
}
