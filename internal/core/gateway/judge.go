package gateway

import (
	"cmp"
	"slices"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/core/route"
)

// A judge holds all the rules as they stand at one moment: the active skills',
// Skillgate's own and the host's. Every door asks one, and it asks nobody.
type judge struct {
	config    *config.Config
	dir, mode string
	host      func(policy.Use) policy.Ruling
	limits    policy.Limits
	outside   bool     // see Caller.OutsideHost
	grants    []string // what the active skills pre-approve
}

func (s *shared) judge(c *config.Config, dir, mode string) judge {
	j := judge{config: c, dir: cmp.Or(dir, c.Dir), mode: mode, host: func(policy.Use) policy.Ruling { return policy.Ruling{} }}
	if rules := s.options.Host(c).Rules; rules != nil {
		j.host = rules(j.dir, mode)
	}
	return j
}

// judge returns the rules for one call in this run.
func (r *Run) judge(caller Caller) judge {
	state := r.State()
	j := r.g.judge(r.g.Config(), cmp.Or(caller.Dir, state.Dir), cmp.Or(caller.Mode, state.Mode))
	j.limits = state.Limits()
	j.outside = caller.OutsideHost
	for _, s := range state.Skills {
		j.grants = append(j.grants, s.Preapproved...)
	}
	return j
}

// rule returns the ruling on a use: the stricter of Skillgate's and the host's.
// Fallback is Skillgate's verdict if none of its rules names the use. With Deny
// comes the [Refusal].
func (j judge) rule(use policy.Use, fallback policy.Verdict) (policy.Ruling, error) {
	use.Dir = cmp.Or(use.Dir, j.dir)
	use.Mode = j.mode
	if use.Path != "" {
		use.Project = j.project()
	}
	if use.Skill != "" {
		return j.skill(use)
	}
	if err := j.limits.Check(use); err != nil {
		ruling := policy.Ruling{Verdict: policy.Deny, Rule: "an active skill's restriction"}
		return ruling, &Refusal{err.Error(), use, ruling}
	}

	own := j.preapprove(j.own(use, fallback), use)
	if own.Verdict == policy.Deny {
		return own, denied(use, own, ownRules)
	}
	hosts := j.preapprove(j.host(use), use)
	own.Ours = own.Verdict == policy.Ask
	hosts.Ours = own.Ours && hosts.Verdict == policy.Ask
	switch {
	case hosts.ByDefault && !hosts.EveryTime && j.outside && j.config.Servers[use.Server].Entry.Host == "":
		return own, nil
	case hosts.Verdict == policy.Ask && hosts.Yields && own.Verdict == policy.Allow && !own.ByDefault:
		return own, nil
	case hosts.Verdict == policy.Deny:
		return hosts, denied(use, hosts, hostRules)
	case hosts.Verdict == own.Verdict && (own.ByDefault || hosts.EveryTime), policy.Stricter(own.Verdict, hosts.Verdict) != own.Verdict:
		return hosts, nil
	}
	return own, nil
}

// project returns the repository that the call comes from, which in a worktree is not the gateway's.
func (j judge) project() string {
	if j.dir == j.config.Dir {
		return j.config.Project
	}
	if dirs := config.ProjectDirs(j.dir); dirs[len(dirs)-1] != config.Home() {
		return dirs[len(dirs)-1]
	}
	return j.dir
}

// skill rules on the model's loading of a skill. Skillgate's own permissions and
// restrictions are about tools, so only the host has a say.
func (j judge) skill(use policy.Use) (policy.Ruling, error) {
	ruling := j.host(use)
	if ruling.Verdict == policy.Deny {
		return ruling, denied(use, ruling, hostRules)
	}
	ruling.Verdict = cmp.Or(ruling.Verdict, policy.Allow)
	return ruling, nil
}

func (j judge) own(use policy.Use, fallback policy.Verdict) policy.Ruling {
	if ruling := j.config.Ruling(use); ruling.Verdict != "" {
		return ruling
	}
	if ruling := j.config.DefaultRuling(); use.Server != "" && ruling.Verdict == fallback {
		return ruling
	}
	return policy.Ruling{Verdict: fallback, Rule: "the default", ByDefault: true}
}

// preapprove lets a skill's grant count as an allow rule, which never beats another rule.
func (j judge) preapprove(ruling policy.Ruling, use policy.Use) policy.Ruling {
	if ruling.Verdict != policy.Ask || !ruling.ByDefault || ruling.EveryTime || len(j.grants) == 0 {
		return ruling
	}
	if policy.Grants(slices.Concat(j.config.Permissions.Allow, j.grants), use) {
		return policy.Ruling{Verdict: policy.Allow, Rule: "an active skill's allowed-tools"}
	}
	return ruling
}

// offers reports whether to show the model an entry of the catalog, which
// already lacks what Skillgate's own rules hide.
func (j judge) offers(e catalog.Entry) bool {
	if isResultReader(e) {
		return true
	}
	use := e.Use()
	use.Dir, use.Mode = j.dir, j.mode
	if e.Kind == route.Tool && (!j.limits.Offers(use) || e.AppOnly) {
		return false
	}
	if e.Kind == route.Skill && e.Server != "" && j.server(e.Server) != nil {
		return false
	}
	return j.host(use).Verdict != policy.Deny
}

// server returns a [Refusal] if the whole of a server is denied. A host's mode
// or default that refuses tools does not keep a server from starting.
func (j judge) server(name string) error {
	use := catalog.ServerUse(name)
	use.Dir, use.Mode = j.dir, j.mode
	if j.config.Permissions.Hides(use) {
		return denied(use, j.config.Ruling(use), ownRules)
	}
	if ruling := j.host(use); ruling.Verdict == policy.Deny && !ruling.ByDefault {
		return denied(use, ruling, hostRules)
	}
	return nil
}

// deniedServers returns the servers that are not to be started, listed or read.
func (s *shared) deniedServers(c *config.Config) []string {
	if len(c.Servers) == 0 {
		return nil
	}
	j := s.judge(c, "", "")
	var names []string
	for name := range c.Servers {
		if j.server(name) != nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
