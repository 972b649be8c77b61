package setup

import (
	"cmp"
	"slices"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/plain"
)

// A rule is a host's verdict on those of one server's tools that a glob
// matches. Its only wildcard is *.
type rule struct {
	tools   string
	verdict policy.Verdict
}

// rules are in order of precedence: the first that matches decides.
type rules []rule

// add appends the rules that a glob over the host's names makes for the
// server whose names start with prefix, but none that could never decide.
func (rs *rules) add(glob, prefix string, verdict policy.Verdict) {
	for _, tools := range after(glob, prefix) {
		if !slices.ContainsFunc(*rs, func(r rule) bool { return matches(r.tools, tools) }) {
			*rs = append(*rs, rule{tools, verdict})
		}
	}
}

// of returns the verdict on a tool, or "" if no rule names it.
func (rs rules) of(tool string) policy.Verdict {
	for _, r := range rs {
		if matches(r.tools, tool) || matches(r.tools, plain.SafeName(tool)) {
			return r.verdict
		}
	}
	return ""
}

func strictness(v policy.Verdict) int {
	return slices.Index([]policy.Verdict{policy.Allow, policy.Ask, policy.Deny}, v)
}

func stricter(a, b policy.Verdict) policy.Verdict {
	if strictness(b) > strictness(a) {
		return b
	}
	return a
}

// lists are the gateway's rules, by their key under "permissions". The gateway
// goes by the strictest rule that matches, not by the first.
type lists map[string][]string

const nativeList = "native"

// translate returns the lists that decide as rs does, given the gateway's
// verdict on a tool that they do not name. It fails if a rule makes an
// exception to a stricter one. Where the gateway cannot ask, it lets a tool
// that is asked about run only under its own name, for the host to ask.
func (rs rules) translate(server string, fallback policy.Verdict, canAsk bool) (lists, bool) {
	out := lists{}
	rs = slices.Clone(rs)
	for i := range rs {
		r, pattern := &rs[i], server+"__"+rs[i].tools
		if r.verdict == policy.Ask && !canAsk {
			out[nativeList], r.verdict = append(out[nativeList], pattern), policy.Allow
		}
		if r.verdict != policy.Allow || fallback != policy.Allow {
			out[string(r.verdict)] = append(out[string(r.verdict)], pattern)
		}
	}
	return out, !rs.haveExceptions()
}

// haveExceptions reports whether a rule overrides a stricter one.
func (rs rules) haveExceptions() bool {
	for i, r := range rs {
		for _, earlier := range rs[:i] {
			if strictness(earlier.verdict) < strictness(r.verdict) && overlap(earlier.tools, r.tools) {
				return true
			}
		}
	}
	return false
}

// toolByTool returns a rule for each of these tools that rs names and does not
// deny, and the tools that it does not deny.
func (rs rules) toolByTool(tools []string) (exact rules, kept []string) {
	kept = []string{}
	for _, tool := range tools {
		verdict := rs.of(tool)
		if verdict == policy.Deny {
			continue
		}
		if kept = append(kept, tool); verdict != "" {
			exact = append(exact, rule{plain.SafeName(tool), verdict})
		}
	}
	return exact, kept
}

// defaults are what a host does with a tool that no rule names.
type defaults struct {
	verdict    policy.Verdict
	trustHints bool                      // it runs a tool that calls itself harmless
	byProject  map[string]policy.Verdict // where a project is stricter
}

// fallback returns the gateway's verdict, after setup, on a tool that no rule names.
func (p *planner) fallback() policy.Verdict {
	forHost := policy.Verdict(p.own.text(p.scope("", "permissions", "default")...))
	if p.host.Elicits {
		forHost = cmp.Or(forHost, p.defaults.verdict)
	}
	return stricter(stricter(policy.Allow, forHost), policy.Verdict(p.own.text("permissions", "default")))
}

// keepDefaults makes the host's default the gateway's, where the gateway does the asking.
func (p *planner) keepDefaults() {
	if !p.host.Elicits {
		return
	}
	keep := func(project, key string, value any) {
		if path := p.scope(project, "permissions", key); p.own.Get(path...) == nil {
			p.own.Set(path, value)
		}
	}
	if p.defaults.verdict != policy.Allow {
		keep("", "default", p.defaults.verdict)
	}
	if p.defaults.trustHints {
		keep("", "trustHints", true)
	}
	for _, project := range sortedKeys(p.defaults.byProject) {
		keep(project, "default", p.defaults.byProject[project])
	}
}
