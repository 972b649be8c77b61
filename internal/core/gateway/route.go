package gateway

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/route"
)

// A Match is a catalog entry and how well it answers a query or a prompt.
type Match struct {
	catalog.Entry
	Score float64
	Tier  route.Tier
	Why   []route.Reason
}

// An Invocation is a skill that a prompt names as /name or $name.
type Invocation struct {
	catalog.Entry
	Arguments string
	Slash     bool
}

// A Decision is what the router makes of a prompt.
type Decision struct {
	Outcome route.Outcome
	Matches []Match
	Invoked []Invocation
	Refused []Invocation // skills that users may not invoke
}

// Route decides what a prompt calls for. It changes nothing and starts no server.
func (g *Gateway) Route(p route.Prompt) Decision {
	c := g.Recent()
	decided := c.Index.Route(p)
	d := Decision{decided.Outcome, matches(c, decided.Matches), invocations(c, decided.Invoked), invocations(c, decided.Refused)}
	if g.off {
		d.Outcome, d.Matches = route.None, nil
	}
	return d
}

func matches(c *catalog.Catalog, ranked []route.Match) []Match {
	found := make([]Match, len(ranked))
	for i, m := range ranked {
		found[i] = Match{c.Entry(m.Doc), m.Score, m.Tier, m.Why}
	}
	return found
}

func invocations(c *catalog.Catalog, named []route.Invocation) []Invocation {
	found := make([]Invocation, len(named))
	for i, n := range named {
		found[i] = Invocation{c.Entry(n.Doc), n.Arguments, n.Slash}
	}
	return found
}

// Prompt gives the run its prompt, and acts on the router's decision: it
// activates the skills that the user invoked, and a tool that clearly matches.
// The error is that of a skill that could not be loaded; the rest is done.
func (r *Run) Prompt(ctx context.Context, text string, files []string) (Decision, error) {
	r.Restore(State{Message: text, Files: files})
	d := r.g.Route(route.Prompt{Text: text, Files: files})

	var failure error
	for _, invoked := range d.Invoked {
		if _, err := r.activateSkill(ctx, invoked.Entry, invoked.Arguments, byUser, Caller{}); err != nil {
			failure = err
		}
	}
	limits := r.Limits()
	d.Matches = slices.DeleteFunc(d.Matches, func(m Match) bool { return m.Kind == route.Tool && !limits.Offers(m.Use()) })
	if len(d.Matches) == 0 {
		d.Outcome = route.None
	} else if d.Outcome == route.Activate {
		r.activate(d.Matches[0].Name)
	}
	return d, failure
}

// Advice words a decision for the model, in a few lines at most. It is empty
// when nothing matched.
func (r *Run) Advice(d Decision) string {
	found := slices.DeleteFunc(slices.Clone(d.Matches), func(m Match) bool {
		return slices.ContainsFunc(d.Invoked, func(i Invocation) bool { return i.Kind == m.Kind && i.Name == m.Name })
	})
	if len(found) == 0 {
		return ""
	}
	switch best := found[0]; d.Outcome {
	case route.Activate:
		how := "It is in your tool list for this request."
		if !r.owned {
			how = fmt.Sprintf("If it is not in your tool list, %s gives its schema.", Discover)
		}
		return fmt.Sprintf("This tool may fit the request:\n%s\n%s%s", hitLine(best.Entry, hitBudget), how, r.brief(best.Server))
	case route.Recommend:
		return fmt.Sprintf("This skill may fit the request:\n%s\nIf it does, load it with %s before you start.", hitLine(best.Entry, hitBudget), SkillShow)
	case route.Hint:
		var lines []string
		for _, m := range found {
			lines = append(lines, hitLine(m.Entry, hitBudget))
		}
		return fmt.Sprintf("One of these may fit the request; ignore them if not:\n%s\n%s", strings.Join(lines, "\n"), nextStep(found))
	}
	return ""
}
