package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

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

// Who asks for a skill.
type asker bool

const (
	byUser  asker = true
	byModel asker = false
)

// NotInvocable is the error for a user's invocation of a skill that forbids it.
func NotInvocable(name string) error {
	return fmt.Errorf("the skill %s sets user_invocable: false, so only the model can load it", name)
}

func (r *Run) activateSkill(ctx context.Context, e catalog.Entry, arguments string, by asker, caller Caller) (ActiveSkill, error) {
	active, err := r.Render(ctx, e, arguments, caller)
	if err != nil {
		return active, err
	}
	active.ByUser = by == byUser
	if !r.owned && by == byModel {
		// Nothing may ever end this run, so the restriction could never be lifted.
		return active, nil
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.state.Skills, func(s ActiveSkill) bool { return s.Name == active.Name })
	if i < 0 {
		r.state.Skills = append(r.state.Skills, active)
	} else {
		// Only the text is renewed: editing a skill and loading it again lifts nothing.
		s := &r.state.Skills[i]
		s.Text, s.Arguments, s.refill = active.Text, active.Arguments, active.refill
	}
	return active, nil
}

// Render fills in a skill for this run, without activating it.
func (r *Run) Render(ctx context.Context, e catalog.Entry, arguments string, caller Caller) (ActiveSkill, error) {
	s, err := r.g.readSkill(ctx, e, arguments, caller)
	if err != nil {
		return ActiveSkill{Name: e.Name}, err
	}
	values := skill.Values{
		Arguments: arguments, UserMessage: r.State().Message, WorkingDir: r.g.config.Dir,
		Origin: e.Server, Literal: e.Prompt != nil,
	}
	active := ActiveSkill{
		Name: e.Name, Arguments: arguments, Model: s.Model,
		Allowed: policy.InSkill(s.AllowedTools, s.Dir), Disallowed: policy.InSkill(s.Disallowed, s.Dir),
	}
	if strings.Contains(s.Body, "FILE_CONTEXT") {
		active.refill = func(fileContext string) string {
			filled := values
			filled.FileContext = fileContext
			return s.Render(filled)
		}
		values.FileContext = r.fileContext()
	}
	active.Text = s.Render(values)
	if e.Source != config.MCP && (e.Source != config.Project || r.g.config.Trust.Trusted) {
		active.Preapproved = policy.InSkill(s.Preapproved, s.Dir)
	}
	return active, nil
}

// readSkill fetches the instructions, which the catalog does not keep.
func (g *Gateway) readSkill(ctx context.Context, e catalog.Entry, arguments string, caller Caller) (*skill.Skill, error) {
	switch {
	case e.Prompt != nil:
		return g.readPrompt(ctx, e, arguments, caller)
	case e.Remote != nil:
		return g.readRemoteSkill(ctx, e)
	}
	return localSkill(e)
}

// localSkill reads whole a skill that is on disk or built in.
func localSkill(e catalog.Entry) (*skill.Skill, error) {
	if e.Source == config.Builtin {
		builtin := skill.Builtin()
		return builtin[slices.IndexFunc(builtin, func(s *skill.Skill) bool { return s.Name == e.Name })], nil
	}
	s, problems := skill.Load(e.Skill.Path)
	if s == nil {
		return nil, rejection(problems)
	}
	s.Name = e.Name
	return s, nil
}

func rejection(problems []skill.Problem) error {
	var errs []error
	for _, p := range problems {
		errs = append(errs, errors.New(p.String()))
	}
	return errors.Join(errs...)
}

// skillFile returns one of the files inside a skill's folder.
func (g *Gateway) skillFile(ctx context.Context, e catalog.Entry, name string) ([]byte, error) {
	switch {
	case e.Prompt != nil:
		return nil, fmt.Errorf("the skill %s has no files", e.Name)
	case e.Remote != nil:
		return g.Server(e.Server).ReadSkillFile(ctx, e.Remote, name)
	}
	s, err := localSkill(e)
	if err != nil {
		return nil, err
	}
	return s.ReadFile(name)
}
