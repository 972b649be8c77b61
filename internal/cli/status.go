package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/setup"
	"github.com/skillgate/skillgate/internal/servers/pool"
	"github.com/skillgate/skillgate/skill"
)

func statusCommand(a *app) *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show each server's health, each problem and the context saved",
		Example: "  skillgate status\n  skillgate status --check --host " + hosts.Names()[0],
		Args:    cobra.NoArgs,
		RunE: a.withGateway(func(ctx context.Context, g *gateway.Gateway, _ []string) error {
			s, err := a.gatherStatus(ctx, g, check)
			if err != nil {
				return err
			}
			if a.json {
				if err := a.printJSON(s); err != nil {
					return err
				}
			} else {
				s.print(a)
			}
			if check && slices.ContainsFunc(s.Problems, func(p skill.Problem) bool { return p.Severity == skill.Error }) {
				return errReported
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&check, "check", false, "start every server to check it, and exit 1 if anything fails to load")
	return cmd
}

type status struct {
	Gateway     bool                  `json:"gateway"`  // whether it is on
	Model       string                `json:"model"`    // the embedding model, if one is pulled
	Embedded    int                   `json:"embedded"` // how many of the Entries it has made a vector for
	Entries     int                   `json:"entries"`
	Skills      map[config.Source]int `json:"skills"`
	Servers     []serverStatus        `json:"servers"`
	Hosts       []setup.Report        `json:"hosts"`
	Context     gateway.ContextSize   `json:"context"`
	ContextHost string                `json:"context_host,omitempty"` // set if Context is that of the host which saves most
	Problems    []skill.Problem       `json:"problems"`
}

type serverStatus struct {
	Name    string    `json:"name"`
	Host    string    `json:"host,omitempty"` // set if only that host has it
	Type    string    `json:"type"`
	Healthy bool      `json:"healthy"`
	Error   string    `json:"error,omitempty"`
	Tools   int       `json:"tools"`
	Skills  int       `json:"skills"`
	Checked time.Time `json:"checked,omitzero"`
}

// gatherStatus looks at the gateway, and at the servers that setup moved into
// each host's own scope, unless one host was asked for.
func (a *app) gatherStatus(ctx context.Context, g *gateway.Gateway, check bool) (status, error) {
	s := status{Gateway: !g.Off(), Model: g.Group().ModelID(), Skills: map[config.Source]int{}, Servers: []serverStatus{}}
	s.Servers = append(s.Servers, a.checkServers(ctx, g, check)...)
	s.Context = g.ContextSize()
	s.Problems = orEmpty(slices.Concat(g.Problems(), g.Group().CheckModel()))
	s.countEntries(ctx, g)

	reports, err := setup.Status(ctx, a.machine())
	if err != nil {
		s.Problems = append(s.Problems, skill.Problem{Path: config.StateDir(), Severity: skill.Error, Message: err.Error()})
	}
	s.Hosts = orEmpty(reports)
	for i := range s.Hosts {
		report := &s.Hosts[i]
		h, _ := hosts.Named(report.Host)
		switch {
		case !report.Registered:
		case a.host == h.Name:
			report.Saving = setup.Measure(ctx, h, g)
		case a.host == "" && a.configFile == "":
			report.Saving, err = a.addHostScope(ctx, &s, g.Config(), h, check)
			if err != nil {
				return s, err
			}
		}
	}
	return s, context.Cause(ctx)
}

func (s *status) countEntries(ctx context.Context, g *gateway.Gateway) {
	snapshot := g.Snapshot(ctx, live.Known)
	s.Entries = snapshot.Len()
	s.Embedded = snapshot.Embedded()
	clear(s.Skills)
	for e := range snapshot.All(route.Skill) {
		s.Skills[e.Source]++
	}
}

// addHostScope adds what only one host's gateway has, and returns its saving.
func (a *app) addHostScope(ctx context.Context, s *status, common *config.Config, h host.Host, check bool) (setup.Saving, error) {
	options := a.gatewayOptions(nil)
	options.Config.Host = h.Name
	g, err := hosts.Open(options)
	if err != nil {
		return setup.Saving{}, err
	}
	defer g.Close()

	for _, server := range a.checkServers(ctx, g, check) {
		if common.Servers[server.Name].Key() != g.Config().Servers[server.Name].Key() {
			server.Host = h.Name
			s.Servers = append(s.Servers, server)
		}
	}
	known := map[skill.Problem]bool{}
	for _, problem := range s.Problems {
		known[problem] = true
	}
	for _, problem := range g.Problems() {
		if !known[problem] {
			s.Problems = append(s.Problems, problem)
		}
	}

	saving := setup.Measure(ctx, h, g)
	if s.ContextHost == "" || saving.Bytes > s.Context.Saved {
		s.Context = gateway.ContextSize{Without: saving.Without, With: saving.With, Saved: saving.Bytes}
		s.ContextHost = h.Name
		s.countEntries(ctx, g)
	}
	return saving, nil
}

// checkServers lists the servers that are new, failing or due, or with all set every one.
func (a *app) checkServers(ctx context.Context, g *gateway.Gateway, all bool) (servers []serverStatus) {
	defer a.spinOn(g, "Reading the catalog")()
	need := live.Need{List: live.Due, Patience: pool.Forever, Insist: true}
	if all {
		need.List = live.Every
	}
	s := g.Snapshot(ctx, need)
	for _, server := range s.Servers {
		health := s.Pool.Get(server.Name).Health()
		servers = append(servers, serverStatus{
			Name: server.Name, Type: g.Config().Servers[server.Name].Type, Healthy: server.Listed && health.Error == "",
			Error: health.Error, Tools: server.Tools, Skills: server.Skills, Checked: health.Checked,
		})
	}
	return servers
}
