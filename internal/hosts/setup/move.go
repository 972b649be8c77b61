package setup

import (
	"fmt"
	"maps"
	"slices"

	"github.com/skillgate/skillgate/internal/core/policy"
)

// translateRules finds the gateway's rules that decide as the host's did.
func (p *planner) translateRules(s *server) {
	s.grants = map[string]lists{}
	fallback := p.fallback()
	rs := s.rules[s.project]
	if p.defaults.verdict != fallback {
		rs.add("*", "", p.defaults.verdict)
	}
	s.rules[s.project] = rs

	for project, rs := range s.rules {
		grants, ok := rs.translate(s.name, fallback, p.host.Elicits)
		if !ok && s.listed() {
			// Spelt out, the rules have no exceptions. They say nothing of tools to come, which are left out.
			var exact rules
			exact, s.entry.IncludeTools = rs.toolByTool(s.tools())
			grants, ok = exact.translate(s.name, fallback, p.host.Elicits)
			p.todo("when %s gains a tool, add it to includeTools in %s", s.name, tilde(p.own.path))
		}
		if s.grants[project] = grants; !ok {
			s.stay("its rules have exceptions, which need the list of its tools, and it could not be started")
		} else if err := (policy.Rules{Deny: slices.Concat(slices.Collect(maps.Values(grants))...)}).Validate(); err != nil {
			s.stay("the gateway cannot take one of its rules: %v", err)
		}
	}
}

// adopt writes the servers and their rules into Skillgate's configuration.
func (p *planner) adopt(moved []*server) {
	for _, s := range moved {
		p.own.Set(p.scope(s.project, "mcpServers", s.name), s.entry)
		for _, project := range sortedKeys(s.grants) {
			for _, list := range sortedKeys(s.grants[project]) {
				p.own.Add(p.scope(project, "permissions", list), s.grants[project][list])
			}
		}
		if s.alwaysOn {
			p.own.Add(p.scope(s.project, "alwaysOn"), []string{s.name + "__*"})
		}
	}
}

// behind returns the servers that the gateway has for this host in the working folder, with only their names and scopes.
func (p *planner) behind() []*server {
	var servers []*server
	for _, project := range append(p.projects(), "") {
		for _, name := range p.own.Keys(p.scope(project, "mcpServers")...) {
			servers = append(servers, &server{name: name, project: project, rules: map[string]rules{}})
		}
	}
	return servers
}

// followRules carries over what the host denies or asks about under the old names of
// servers that have moved: in a project that setup had not seen, or by a later rule.
func (p *planner) followRules(a adapter, behind []*server) {
	host, ok := a.(follower)
	if !ok {
		return
	}
	for _, s := range behind {
		tighten := func() {
			host.follow(p, s)
			for _, project := range sortedKeys(s.rules) {
				grants, _ := s.rules[project].translate(s.name, policy.Allow, p.host.Elicits) // an exception is lost, on the safe side
				for _, list := range sortedKeys(grants) {
					// What setup wrote once and is gone, the user took out.
					path := p.scope(project, "permissions", list)
					p.own.Add(path, slices.DeleteFunc(grants[list], func(rule string) bool { return p.wrote(p.own, path, rule) }))
				}
			}
		}
		if p.changedBy(tighten) {
			p.report.Changes = append(p.report.Changes, fmt.Sprintf("carry over the host's further rules for %s", s.name))
		}
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
