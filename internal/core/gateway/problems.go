package gateway

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/skill"
)

// Problems returns all that is known to be wrong.
func (g *Gateway) Problems() []skill.Problem {
	s := g.known()
	return slices.Concat(g.Keeper.Problems(), g.idleRules(s), lapsedApprovals(s), idleTriggers(s))
}

// idleRules reports the deny and ask rules that hold nothing back. One for a
// server that is here is an error. Another may be for some other project's.
func (g *Gateway) idleRules(s *live.Snapshot) []skill.Problem {
	rules := s.Config.Permissions
	if len(rules.Deny)+len(rules.Ask) == 0 {
		return nil
	}
	var tools []policy.Use
	for name := range g.handlers.Range {
		tools = append(tools, policy.Use{Tool: name.(string)})
	}
	var listed, unknown []string // servers
	for _, server := range s.Pool.All() {
		entries, ok := toolsOf(server)
		for _, e := range entries {
			tools = append(tools, e.Use())
		}
		if ok {
			listed = append(listed, server.Name)
		}
	}
	for name := range s.Config.Definitions {
		if !slices.Contains(listed, name) {
			unknown = append(unknown, name)
			tools = append(tools, catalog.ServerUse(name))
		}
	}

	var problems []skill.Problem
	unmatched := rules.Unmatched(tools)
	for _, rule := range s.Config.Rules {
		isFor := func(server string) bool { return catalog.MayOwn(server, rule.Pattern) }
		// A rule that starts with * could be for a server whose tools are not known.
		mayYetMatch := slices.ContainsFunc(unknown, isFor) || len(unknown) > 0 && rule.Pattern[0] == '*'
		if rule.Verdict == policy.Allow || !slices.Contains(unmatched, rule.Pattern) || mayYetMatch {
			continue
		}
		problem := skill.Problem{
			Path: rule.File, Line: rule.Line, Severity: skill.Warning,
			Message: fmt.Sprintf("the %s rule %q matches no tool here", rule.Verdict, rule.Pattern),
			Remedy:  "spell the name as `skillgate list` does, or take the rule out",
		}
		if slices.ContainsFunc(listed, isFor) {
			problem.Severity = skill.Error
		}
		problems = append(problems, problem)
	}
	return problems
}

// idleTriggers warns of the triggers that are for a name which the catalog lacks.
func idleTriggers(s *live.Snapshot) []skill.Problem {
	var problems []skill.Problem
	for _, name := range slices.Sorted(maps.Keys(s.Config.Triggers)) {
		_, isTool := s.Find(route.Tool, name)
		_, isSkill := s.Find(route.Skill, name)
		if isTool || isSkill || strings.Contains(name, "*") || len(s.Unlisted()) > 0 {
			continue
		}
		problems = append(problems, skill.Problem{
			Path: s.Config.Files[0], Severity: skill.Warning,
			Message: fmt.Sprintf("triggers: no skill or tool here is named %q", name),
			Remedy:  "spell the name as `skillgate list` does",
		})
	}
	return problems
}
