package gateway

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/approval"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/skill"
)

// A skill's allowed-tools lets tools run unasked. The user agrees to that by
// invoking the skill. If the model loads it, they are asked, once for that content.

// grantsOf returns the pre-approvals of a skill that can have an effect in this run.
func (r *Run) grantsOf(e catalog.Entry, s *skill.Skill) []string {
	if e.Source == config.MCP || e.Source == config.Project && !r.g.Config().Trust.Trusted {
		return nil
	}
	grants := policy.InSkill(s.Preapproved, s.Dir)
	if r.owned {
		return grants
	}
	// A host asks about its own tools, whatever a skill says here.
	return slices.DeleteFunc(grants, func(grant string) bool {
		tool, _, _ := strings.Cut(grant, "(")
		return !strings.ContainsAny(tool, "_/*")
	})
}

func grantApproval(s *skill.Skill, caller Caller) approval.Subject {
	return approval.Subject{Scope: scopeFor(caller, "skills"), Name: s.Path, Parts: approval.Parts{
		"instructions":  approval.Digest([]byte(s.Body)),
		"allowed-tools": approval.Digest([]byte(strings.Join(s.Preapproved, "\n"))),
	}}
}

// grantQuestion returns the question about a skill's grants, and whether it is still open.
func (r *Run) grantQuestion(ctx context.Context, e catalog.Entry, s *skill.Skill, caller Caller) (q Question, pending bool) {
	q = Question{Use: e.Use(), Grants: r.grantsOf(e, s)}
	if len(q.Grants) == 0 || !r.enforces(e) {
		return q, false
	}
	var approved bool
	approved, q.Changed = r.g.recall(ctx, grantApproval(s, caller))
	return q, !approved
}

// approvedGrants returns the skill's grants if the user agrees to them. Without
// that the skill still loads, and its tools are asked about one by one.
func (r *Run) approvedGrants(ctx context.Context, e catalog.Entry, s *skill.Skill, caller Caller) ([]string, error) {
	q, pending := r.grantQuestion(ctx, e, s, caller)
	if !pending {
		return q.Grants, nil
	}
	_, err := r.ask(ctx, q, policy.Ruling{}, caller)
	if _, refused := errors.AsType[*Refusal](err); refused {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if !caller.Unattended {
		r.g.remember(ctx, grantApproval(s, caller))
	}
	return q.Grants, nil
}
