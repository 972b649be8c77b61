package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/platform/paths"
)

// A Question asks the user whether one use may go ahead.
type Question struct {
	policy.Use
	// Grants are set if the use is the loading of a skill that would let these tools run unasked.
	Grants []string
	// Changed names the parts of the definition that differ from when the user answered "always".
	Changed []string
	// EveryTime is set if "always" is not an answer.
	EveryTime bool
}

// Note returns what the user should know besides the use itself, or "".
func (q Question) Note() string {
	var notes []string
	if len(q.Grants) > 0 {
		notes = append(notes, fmt.Sprintf("The skill %s lets these run without asking: %s.", q.Skill, strings.Join(q.Grants, ", ")))
	}
	if len(q.Changed) > 0 {
		notes = append(notes, fmt.Sprintf("Changed since you approved it: %s.", strings.Join(q.Changed, ", ")))
	}
	return plain.OneLine(strings.Join(notes, " "))
}

// An Answer is the user's reply to a [Question].
type Answer int

// The answers.
const (
	No Answer = iota
	Once
	Always
)

// A Confirm asks the user. Its error ends the call and is returned as it is.
type Confirm func(context.Context, Question) (Answer, error)

// Judge returns what the rules say of a use, without asking anyone. Fallback is
// the verdict if no rule names it. With Deny comes the [Refusal].
func (r *Run) Judge(use policy.Use, fallback policy.Verdict) (policy.Verdict, error) {
	ruling, err := r.judge(Caller{}).rule(use, fallback)
	return ruling.Verdict, err
}

// BuiltinDefault returns the verdict on a use of an agent's own tool if no rule
// names it. Reading the project, a skill's folder or one of the readable
// folders is free, and anything else asks.
func (g *Gateway) BuiltinDefault(use policy.Use, readable []string) policy.Verdict {
	if !slices.Contains([]string{"Read", "Grep", "Glob"}, use.Tool) {
		return policy.Ask
	}
	s := g.known()
	holds := func(folder string) bool { return folder != "" && paths.Inside(folder, use.Dir, use.Path) }
	if holds(s.Config.Project) || slices.ContainsFunc(readable, holds) {
		return policy.Allow
	}
	for e := range s.All(route.Skill) {
		if holds(e.Skill.Dir) {
			return policy.Allow
		}
	}
	return policy.Ask
}

// Authorize is the one check before anything runs or is read. It returns nil if
// the use may go ahead, after asking the user if the rules want that.
func (r *Run) Authorize(ctx context.Context, use policy.Use, fallback policy.Verdict, caller Caller) (policy.Ruling, error) {
	q, ruling, err := r.weigh(ctx, use, fallback, caller)
	if ruling.Verdict != policy.Ask {
		return ruling, err
	}
	answer, err := r.ask(ctx, q, ruling, caller)
	if answer == Always && !q.EveryTime {
		r.g.remember(ctx, r.g.approvalFor(use, caller))
	}
	return ruling, err
}

// weigh returns the ruling on a use after the user's earlier answers, and the
// question to put if it is still Ask.
func (r *Run) weigh(ctx context.Context, use policy.Use, fallback policy.Verdict, caller Caller) (Question, policy.Ruling, error) {
	ruling, err := r.judge(caller).rule(use, fallback)
	q := Question{Use: use, EveryTime: ruling.EveryTime}
	if ruling.Verdict != policy.Ask || ruling.EveryTime {
		return q, ruling, err
	}
	var approved bool
	approved, q.Changed = r.g.recall(ctx, r.g.approvalFor(use, caller))
	if approved {
		ruling = policy.Ruling{Verdict: policy.Allow, Rule: `the user's earlier "always"`}
	}
	return q, ruling, nil
}

// ask puts a question to the user. Any answer but yes comes with an error.
func (r *Run) ask(ctx context.Context, q Question, why policy.Ruling, caller Caller) (Answer, error) {
	var doubt string
	if caller.Doubt != nil && q.ServerTool != "" {
		doubt = caller.Doubt(why)
	}
	switch {
	case caller.Approved && doubt == "":
		return Once, nil
	case caller.Confirm == nil && doubt != "":
		return No, refusef("%s needs the user's approval. %s", q.Tool, doubt)
	case caller.Confirm == nil && q.ServerTool != "" && r.g.host().AsksByName && !caller.byOwnName:
		return No, refusef("%s needs the user's approval, which this client asks for only under the tool's own name. "+
			"Activate it with %s, then call it from your tool list.", q.Tool, Discover)
	case caller.Confirm == nil:
		return No, refusef("%s needs the user's approval, and this client cannot ask for it. "+
			`To allow it, the user lists it under "allow" and not "ask" in the permissions of %s.`,
			subject(q.Use), cmp.Or(why.File, r.g.Config().Files[0]))
	}
	answer, err := caller.Confirm(ctx, q)
	switch _, refused := errors.AsType[*Refusal](err); {
	case refused:
		return No, err
	case err != nil:
		return No, passedError{err}
	case answer == No:
		return No, refusef("The user did not approve this use of %s.", cmp.Or(q.Skill, q.Tool))
	}
	return answer, nil
}
