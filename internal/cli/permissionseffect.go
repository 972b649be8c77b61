package cli

import (
	"context"
	"maps"
	"slices"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/plain"
)

// A ruleEffect is what a rule that is being added does, in every host.
type ruleEffect struct {
	verdict policy.Verdict
	pattern string
	isNew   bool // no list had the pattern

	tools    map[string]bool // those that it names
	unlisted bool            // a server may have more
	beaten   *explanation    // a stricter ruling on one of them
}

// survey adds the tools that each rule names now, and finds what beats it now.
func (m *manager) survey(ctx context.Context, effects []ruleEffect) error {
	for i := range effects {
		effects[i].beaten = nil
	}
	for _, view := range m.views() {
		err := m.inspect(ctx, view, live.Recent, func(g *gateway.Gateway, s *live.Snapshot) error {
			for i := range effects {
				effects[i].surveyHost(ctx, g.NewRun(), s)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *ruleEffect) surveyHost(ctx context.Context, run *gateway.Run, s *live.Snapshot) {
	e.unlisted = e.unlisted || len(s.Unlisted()) > 0
	rule := policy.Rules{Deny: []string{e.pattern}}
	named := map[string]bool{}
	for tool := range s.All(route.Tool) {
		if rule.Hides(tool.Use()) {
			named[tool.Name] = true
		}
	}
	maps.Copy(e.tools, named)
	if len(named) == 0 && !e.unlisted {
		named[e.pattern] = true // it may be the name of a tool that is hidden
	}

	for _, name := range slices.Sorted(maps.Keys(named)) {
		if e.beaten != nil || e.verdict == policy.Deny {
			return
		}
		_, ruling, _ := run.Preview(ctx, gateway.Call{Name: name}, gateway.Caller{})
		if policy.Stricter(e.verdict, ruling.Verdict) != e.verdict {
			e.beaten = &explanation{name, s.Config.Host, ruling}
		}
	}
}

// noteEffects says how many tools each new rule names, or that another rule beats it.
func (m *manager) noteEffects(ctx context.Context, effects []ruleEffect) error {
	if err := m.survey(ctx, effects); err != nil {
		return err
	}
	for _, e := range effects {
		switch _, isBuiltin := builtinUse(e.pattern); {
		case e.beaten != nil:
			m.notef("%s", e.beaten.sentence("But "))
		case len(e.tools) > 0:
			m.notef("%s matches %s.", e.pattern, plain.Count(len(e.tools), "tool"))
		case e.isNew && !isBuiltin && !e.unlisted:
			m.notef("%s matches no tool that `skillgate list` shows now; check its spelling.", e.pattern)
		}
	}
	return nil
}
