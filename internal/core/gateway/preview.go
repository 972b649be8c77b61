package gateway

import (
	"context"
	"errors"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// Preview returns the ruling that a model's call would get, and the question
// about the real tool or skill. It runs nothing and asks nobody. The verdict is
// empty if the call names nothing that is known, and with Deny comes the [Refusal].
func (r *Run) Preview(ctx context.Context, call Call, caller Caller) (Question, policy.Ruling, error) {
	switch call.Name {
	case Catalog, Discover:
		return Question{Use: policy.Use{Tool: call.Name}}, policy.Ruling{Verdict: policy.Allow}, nil
	case SkillShow:
		return r.previewSkill(ctx, call, caller)
	case CallTool:
		name, fields, err := namedArguments(call)
		if err != nil {
			return Question{}, policy.Ruling{}, err
		}
		call = Call{Name: name, Arguments: fields.Get("arguments")}
	}

	e, err := r.findTool(ctx, call.Name, nil)
	if err != nil {
		if refusal, ok := errors.AsType[*Refusal](r.judge(caller).whyHidden(r.g.known(), call.Name)); ok {
			return Question{Use: refusal.Use}, refusal.Ruling, refusal
		}
		return Question{}, policy.Ruling{}, err
	}
	use := e.Use()
	if isResultReader(e) {
		return Question{Use: use}, policy.Ruling{Verdict: policy.Allow}, nil
	}
	if use.Arguments, err = argumentObject(call.Arguments); err != nil {
		return Question{}, policy.Ruling{}, err
	}
	return r.weigh(ctx, use, e.Default(r.g.Config()), caller)
}

func (r *Run) previewSkill(ctx context.Context, call Call, caller Caller) (Question, policy.Ruling, error) {
	name, fields, err := namedArguments(call)
	if err != nil {
		return Question{}, policy.Ruling{}, err
	}
	e, err := r.g.FindSkill(ctx, name)
	if err != nil {
		return Question{}, policy.Ruling{}, err
	}
	if file := wire.Text(fields.Get("file")); file != "" {
		ruling, err := r.fileRuling(e, file, caller)
		return Question{Use: fileUse(e, file), EveryTime: true}, ruling, err
	}
	if _, byUser := r.invocation(e); byUser {
		return Question{Use: e.Use()}, policy.Ruling{Verdict: policy.Allow}, nil
	}

	q, ruling, err := r.weigh(ctx, e.Use(), policy.Allow, caller)
	if ruling.Verdict == policy.Deny || e.Server != "" {
		return q, ruling, err
	}
	s, err := e.Load()
	if err != nil {
		return q, policy.Ruling{}, err
	}
	if asked, pending := r.grantQuestion(ctx, e, s, caller); pending {
		q.Grants, q.Changed = asked.Grants, asked.Changed
		ruling = policy.Ruling{Verdict: policy.Ask, Rule: "allowed-tools", File: s.Path}
	}
	return q, ruling, nil
}
