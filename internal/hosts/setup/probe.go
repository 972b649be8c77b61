package setup

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/wire"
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
	sizes      map[string]int // of each tool's definition
}

// probes start each server once, however many hosts have it and however often the plan is made.
type probes struct {
	ctx   context.Context
	byKey map[string]*probe
}

func newProbes(ctx context.Context) *probes { return &probes{ctx, map[string]*probe{}} }

// list probes the servers that may move and that the host would start in dir without asking.
func (all *probes) list(servers []*server, dir string, withheld []string) {
	var starting errgroup.Group
	starting.SetLimit(maxStarting)
	for _, s := range servers {
		if !s.moves() || !s.vetted || s.project != "" && !within(s.project, dir) {
			continue
		}
		definition, err := config.ParseServer(s.entry.json(), dir)
		if err != nil {
			s.probe = &probe{err: err}
			continue
		}
		if s.probe = all.byKey[definition.Key()]; s.probe == nil {
			definition.Withhold = withheld
			s.probe = &probe{definition: definition}
			all.byKey[definition.Key()] = s.probe
			starting.Go(func() error {
				s.probe.run(all.ctx, s.name)
				return nil
			})
		}
	}
	_ = starting.Wait() // each probe keeps its own error
}

func (p *probe) run(ctx context.Context, name string) {
	server := upstream.New(name, p.definition, upstream.Options{Version: version.String()})
	defer server.Close()
	p.listing, p.err = server.List(ctx)
	p.sizes = map[string]int{}
	for _, tool := range p.listing.Tools {
		p.sizes[wire.Text(wire.ParseObject(tool).Get("name"))] = len(tool)
	}
}

// save fills the gateway's cache, so that the first prompt is routed among all tools.
func (all *probes) save() {
	for _, p := range all.byKey {
		if p.err == nil {
			pool.Cache(p.definition, p.listing)
		}
	}
}

func (s *server) listed() bool { return s.probe != nil && s.probe.err == nil }

// needsLogin goes by the error's text, which is all that is left of it once secrets are taken out.
func (s *server) needsLogin() bool {
	return s.probe != nil && s.probe.err != nil && strings.Contains(s.probe.err.Error(), oauth.ErrLogin.Error())
}

// tools returns the tools that the host took from the server, if they are known.
func (s *server) tools() []string {
	if !s.listed() {
		return nil
	}
	filter := config.Server{IncludeTools: s.entry.IncludeTools, ExcludeTools: s.entry.ExcludeTools}
	return slices.DeleteFunc(sortedKeys(s.probe.sizes), func(tool string) bool { return !filter.Takes(tool) })
}

// namedTools returns the server's tools or, failing that, those that its rules name.
func (s *server) namedTools() []string {
	tools := s.tools()
	for _, r := range s.rules[s.project] {
		if !s.listed() && !strings.Contains(r.tools, "*") {
			tools = append(tools, r.tools)
		}
	}
	return tools
}
