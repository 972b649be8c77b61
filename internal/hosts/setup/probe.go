package setup

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/secret"
	"github.com/skillgate/skillgate/internal/platform/version"
	"github.com/skillgate/skillgate/internal/servers/oauth"
	"github.com/skillgate/skillgate/internal/servers/pool"
	"github.com/skillgate/skillgate/internal/servers/upstream"
)

// maxStarting keeps many servers from starving each other into their timeouts.
const maxStarting = 6

// A probe is what came of starting a server as the gateway would.
type probe struct {
	definition config.Server
	listing    upstream.Listing
	err        error
}

// probes start each server once, however many hosts have it and however often the plan is made.
type probes map[string]*probe

// definition returns the server as a host's gateway has it in the working folder dir.
func (s *Server) definition(hostName, dir string) (config.Server, error) {
	entry := s.Entry.JSON()
	if s.Project != "" && (s.shared || strings.Contains(string(entry), ProjectFolder)) {
		dir = s.Project
	}
	definition, err := config.ParseServer(entry, dir)
	definition.Entry = config.Entry{Name: s.Name, Host: hostName, Project: s.Project}
	return definition, err
}

// mayProbe reports whether setup may start a server, or connect to it.
func (p *Planner) mayProbe(s *Server) bool {
	if s.denied {
		return false
	}
	if s.Entry.URL == "" {
		return s.Vetted && p.appliesHere(s)
	}
	// A stranger's address gets nothing from the user's environment.
	return s.Vetted || len(variablesIn(string(s.Entry.JSON()))) == 0
}

func (p *Planner) appliesHere(s *Server) bool {
	return s.Project == "" || encloses(s.Project, p.Dir) || encloses(realPath(s.Project), p.Dir)
}

// probeAll lists the servers that may move, and keeps those that want a login.
func (p *Planner) probeAll(ctx context.Context, servers []*Server) {
	var starting errgroup.Group
	starting.SetLimit(maxStarting)
	withheld := p.hidden(environmentNames())
	for _, s := range servers {
		if !s.isCandidate() || !p.mayProbe(s) {
			continue
		}
		definition, err := s.definition(p.Host.Name, p.Dir)
		if err != nil {
			s.probe = &probe{err: err}
			continue
		}
		s.probe = p.probes[definition.Key()]
		if s.probe == nil {
			definition.Withhold = withheld
			s.probe = &probe{definition: definition}
			p.probes[definition.Key()] = s.probe
			starting.Go(func() error {
				s.probe.run(ctx, s.Name)
				return nil
			})
		}
	}
	_ = starting.Wait() // each probe keeps its own error

	for _, s := range servers {
		if s.probe != nil && errors.Is(s.probe.err, oauth.ErrLogin) {
			p.keepUntilSignIn(s)
		}
	}
}

func (p *Planner) keepUntilSignIn(s *Server) {
	if !p.appliesHere(s) {
		s.Stay("it needs you to sign in; run setup in that project")
		return
	}
	s.Stay("it needs you to sign in, which setup offers in a terminal, or with --login")
	p.signIns = append(p.signIns, s.probe.definition)
}

func environmentNames() []string {
	var names []string
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		names = append(names, name)
	}
	return names
}

func (p *probe) run(ctx context.Context, name string) {
	server := upstream.New(name, p.definition, upstream.Options{Version: version.String()})
	defer server.Close()
	p.listing, p.err = server.List(ctx)
	hasKey := len(p.definition.Headers) > 0 || len(secret.InURL(p.definition.URL)) > 0
	if p.err == nil && !hasKey && oauth.LacksLogin(ctx, p.definition) {
		p.err = oauth.ErrLogin
	}
}

// forget has these servers probed again.
func (all probes) forget(servers []config.Server) {
	for _, server := range servers {
		delete(all, server.Key())
	}
}

// save fills the gateway's cache, so that the first prompt is routed among all tools.
func (all probes) save() {
	for _, p := range all {
		if p.err == nil {
			pool.Cache(p.definition, p.listing)
		}
	}
}

// Listed reports whether the server answered, so that its tools are known.
func (s *Server) Listed() bool { return s.probe != nil && s.probe.err == nil }

// Tools returns the names of the tools that the host took from the server, if they are known.
func (s *Server) Tools() []string {
	if !s.Listed() {
		return nil
	}
	var names []string
	for _, tool := range s.probe.listing.Tools {
		names = append(names, wire.Text(wire.ParseObject(tool).Get("name")))
	}
	filter := config.Server{IncludeTools: s.Entry.IncludeTools, ExcludeTools: s.Entry.ExcludeTools}
	return slices.DeleteFunc(names, func(name string) bool { return !filter.Takes(name) })
}
