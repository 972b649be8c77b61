package setup

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// choose returns the servers that can move intact, and gives each of the others its reason.
func (p *Planner) choose(ctx context.Context, servers []*Server) []*Server {
	for _, s := range servers {
		if s.isCandidate() && p.Sharing {
			p.makePortable(s)
		}
		for _, check := range []func(*Server){p.checkEntry, p.checkFile, p.checkRules, p.checkName} {
			if s.isCandidate() {
				check(s)
			}
		}
	}
	if p.probes == nil {
		return nil
	}
	p.probeAll(ctx, servers)
	settleNamesakes(servers)
	var moved []*Server
	for _, s := range servers {
		if s.isCandidate() {
			s.moving = true
			moved = append(moved, s)
		}
	}
	return moved
}

func (p *Planner) checkEntry(s *Server) {
	e := s.Entry
	switch {
	case strings.TrimSuffix(filepath.Base(e.Command), ".exe") == programName:
		s.Stay("it is a Skillgate gateway itself")
	case strings.Contains(s.Name, "__") || strings.ContainsAny(s.Name, "*(),"):
		s.Stay("the gateway's rules could not tell its name from others")
	case (e.Command == "") == (e.URL == ""):
		s.Stay("it needs either a command or an address")
	case e.HasCommandLine():
		s.Stay("its command is a whole line; put the arguments into a list of their own")
	case !slices.Contains([]string{"", config.HTTP, config.SSE, "streamable-http"}, e.Type):
		s.Stay("the gateway does not speak %q", e.Type)
	case !slices.ContainsFunc(variablesIn(string(e.JSON())), isUnset):
		if _, err := s.definition(p.Host.Name, p.Dir); err != nil {
			s.Stay("the gateway cannot use its entry: %v", err)
		}
	}
}

// checkFile keeps a server in a file that others rely on, or that is safer for its secrets.
func (p *Planner) checkFile(s *Server) {
	switch f := s.File; {
	case f.Project != "" && !slices.Contains(p.projects, f.Project):
		s.Stay("it belongs to another project; run setup there")
	case s.Followed:
	case p.Sharing && f.Project != p.Root:
		s.Stay("%s is not at the project's root", f.Name())
	case p.Sharing:
		p.checkSharedSecrets(s)
	case s.mayHoldSecret() && p.own.Exists() && p.IsTracked(p.own.Path) && !p.IsTracked(f.Path):
		s.Stay("it holds a secret, and %s is in git", p.own.Name())
	case f.Project != "" && p.IsTracked(f.Path):
		s.Stay("%s is in git, so others would lose it; `skillgate setup --project` moves it for the whole team", f.Name())
	}
}

// checkRules keeps a server whose rules the gateway could not follow.
func (p *Planner) checkRules(s *Server) {
	if p.Host.Rules == nil {
		return
	}
	rules := p.Host.Rules(p.Dir)
	if obstacle := rules.Obstacle(s.Name); obstacle != "" {
		s.Stay("%s", obstacle)
	}
	s.denied = rules.Judge(policy.Use{Server: s.Name, Dir: p.Dir}).Verdict == policy.Deny
}

// checkName keeps a server whose place in Skillgate's configuration is taken.
func (p *Planner) checkName(s *Server) {
	there := p.own.Get(p.scope(s.Project, "mcpServers", s.Name)...)
	if there != nil && !s.Followed && !wire.Equal(there, s.Entry.JSON()) {
		s.Stay("Skillgate's configuration has another server of this name")
	}
}

// mayHoldSecret reports whether the entry spells out a value that may be a secret, as opposed to naming a variable.
func (s *Server) mayHoldSecret() bool {
	e := s.Entry
	all := config.Server{Args: e.Args, Env: e.Env, URL: e.URL, Headers: e.Headers, OAuth: config.OAuth{ClientSecret: e.OAuth.ClientSecret}}
	return slices.ContainsFunc(all.Secrets(), isSpeltOut)
}

func isSpeltOut(value string) bool {
	return value != "" && !strings.Contains(strings.ReplaceAll(value, "$${", ""), "${")
}
