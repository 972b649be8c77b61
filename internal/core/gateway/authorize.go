package gateway

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/platform/paths"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// A Question asks the user whether one use of a tool may go ahead.
type Question struct {
	policy.Use
	Server    string          // "" unless the tool is an MCP server's
	Arguments json.RawMessage // of a catalog tool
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

// A Refusal is the error for a use that policy stopped. It is worded for the
// model, which can pass the remedy on.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return r.Reason }

func refusef(format string, args ...any) error { return &Refusal{fmt.Sprintf(format, args...)} }

func denied(tool string) error {
	return refusef("%s is denied by the user's Skillgate permissions. Do not try to get round that.", tool)
}

// Judge returns what policy says of a use, without asking anyone. Fallback is
// the verdict if no rule names it. With Deny comes the [Refusal].
func (r *Run) Judge(use policy.Use, fallback policy.Verdict) (policy.Verdict, error) {
	state, rules := r.State(), r.g.config.Permissions
	if err := state.Limits().Check(use); err != nil {
		return policy.Deny, &Refusal{err.Error()}
	}

	verdict := rules.Decide(use)
	if verdict == "" {
		verdict = fallback
		// A skill's pre-approval counts as an allow rule, and so never beats a rule.
		grants := slices.Clone(rules.Allow)
		for _, s := range state.Skills {
			grants = append(grants, s.Preapproved...)
		}
		if verdict == policy.Ask && (state.Unattended || policy.Grants(grants, use)) {
			verdict = policy.Allow
		}
	}
	if verdict == policy.Deny {
		return verdict, denied(use.Tool)
	}
	return verdict, nil
}

// BuiltinDefault returns the verdict on a use of an agent's own tool if no rule
// names it. Reading the project, a skill's folder or one of the readable
// folders is free, and anything else asks.
func (g *Gateway) BuiltinDefault(use policy.Use, readable []string) policy.Verdict {
	if !slices.Contains([]string{"Read", "Grep", "Glob"}, use.Tool) {
		return policy.Ask
	}
	holds := func(folder string) bool { return folder != "" && paths.Inside(folder, use.Dir, use.Path) }
	if holds(g.config.Project) || slices.ContainsFunc(readable, holds) {
		return policy.Allow
	}
	for e := range g.Catalog().All(route.Skill) {
		if holds(e.Skill.Dir) {
			return policy.Allow
		}
	}
	return policy.Ask
}

// Authorize is the one check before any tool runs. It returns nil if the use
// may go ahead, after asking the user if policy wants that.
func (r *Run) Authorize(ctx context.Context, q Question, fallback policy.Verdict, caller Caller) error {
	if verdict, err := r.Judge(q.Use, fallback); verdict != policy.Ask {
		return err
	}
	scope := r.g.approvalScope(q, caller)
	if approved, err := approvals().Read(); err != nil {
		r.g.log.Warn("remembered approvals are ignored", "error", err)
	} else if policy.Grants(approved[scope], q.Use) {
		return nil
	}
	if caller.Confirm == nil {
		return refusef("%s needs the user's approval, and this client cannot ask for it. "+
			`To allow it, the user lists it under "allow" and not "ask" in the permissions of %s.`, q.Tool, r.g.config.Files[0])
	}

	switch answer, err := caller.Confirm(ctx, q); {
	case err != nil:
		return err
	case answer == No:
		return refusef("The user did not approve this use of %s.", q.Tool)
	case answer == Always:
		r.g.remember(ctx, scope, policy.RuleFor(q.Use))
	}
	return nil
}

// approvals holds the rules that users answered "always" to, by scope.
func approvals() store.Record[map[string][]string] {
	return store.Record[map[string][]string]{Path: filepath.Join(config.StateDir(), "approvals.json"), Version: 1}
}

// approvalScope ties an "always" to the caller, and to the project or to the
// server's program or address, so that another server of that name asks again.
func (g *Gateway) approvalScope(q Question, caller Caller) string {
	scope := "project " + g.config.Dir
	if server, ok := g.config.Servers[q.Server]; ok {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", server.Command, server.Args, server.URL))
		scope = fmt.Sprintf("server %s %x", q.Server, sum[:8])
	}
	if caller.User != "" {
		scope += " for " + caller.User
	}
	return scope
}

func (g *Gateway) remember(ctx context.Context, scope, rule string) {
	if rule == "" {
		return
	}
	err := approvals().Update(ctx, func(approved *map[string][]string) error {
		if *approved == nil {
			*approved = map[string][]string{}
		}
		if !slices.Contains((*approved)[scope], rule) {
			(*approved)[scope] = append((*approved)[scope], rule)
		}
		return nil
	})
	if err != nil {
		g.log.Warn("the approval holds for this call only", "error", err)
	}
}
