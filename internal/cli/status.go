package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/gateway"
	"github.com/skillgate/skillgate/internal/route"
	"github.com/skillgate/skillgate/internal/setup"
)

func statusCommand(a *app) *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show each server's health, each problem and the context saved",
		Example: "  skillgate status\n  skillgate status --check --host codex",
		Args:    cobra.NoArgs,
		RunE: a.withGateway(func(ctx context.Context, g *gateway.Gateway, _ []string) error {
			due := slices.Concat(g.Catalog().Unlisted(), g.Stale())
			if check {
				due = g.ServerNames()
			}
			stop := a.spinOn(g, "Reading the catalog")
			g.List(ctx, slices.Compact(slices.Sorted(slices.Values(due))))
			if stop(); ctx.Err() != nil {
				return context.Cause(ctx)
			}

			s := newStatus(g)
			var err error
			if s.Hosts, err = setup.Status(a.dir); err != nil {
				s.Problems = append(s.Problems, config.Problem{Path: config.StateDir(), Severity: config.Error, Message: err.Error()})
			}
			s.Hosts = orEmpty(s.Hosts)
			if a.json {
				if err := a.printJSON(s); err != nil {
					return err
				}
			} else {
				s.print(a)
			}
			if check && slices.ContainsFunc(s.Problems, func(p config.Problem) bool { return p.Severity == config.Error }) {
				return errReported
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&check, "check", false, "start every server to check it, and exit 1 if anything fails to load")
	return cmd
}

type status struct {
	Gateway  bool                  `json:"gateway"` // whether it is on
	Model    string                `json:"model"`   // the embedding model, if one is pulled
	Skills   map[config.Source]int `json:"skills"`
	Servers  []serverStatus        `json:"servers"`
	Hosts    []setup.Report        `json:"hosts"`
	Context  gateway.ContextSize   `json:"context"`
	Problems []config.Problem      `json:"problems"`
}

type serverStatus struct {
	Name    string    `json:"name"`
	Type    string    `json:"type"`
	Healthy bool      `json:"healthy"`
	Error   string    `json:"error,omitempty"`
	Tools   int       `json:"tools"`
	Skills  int       `json:"skills"`
	Checked time.Time `json:"checked,omitzero"`
}

func newStatus(g *gateway.Gateway) status {
	c := g.Catalog()
	s := status{
		Gateway: !g.Off(), Model: g.ModelID(), Skills: map[config.Source]int{}, Servers: []serverStatus{},
		Context: g.ContextSize(), Problems: orEmpty(g.Problems()),
	}
	for e := range c.All(route.Skill) {
		s.Skills[e.Source]++
	}
	for _, server := range c.Servers {
		health := g.Health(server.Name)
		s.Servers = append(s.Servers, serverStatus{
			Name: server.Name, Type: g.Config().Servers[server.Name].Type, Healthy: server.Listed && health.Error == "",
			Error: health.Error, Tools: server.Tools, Skills: server.Skills, Checked: health.Checked,
		})
	}
	return s
}

func (s status) print(a *app) {
	p := paletteFor(a.stdout)
	state, ranking := p.good("on"), "by words; `skillgate model pull` adds meaning"
	if !s.Gateway {
		state = p.warn("off") + ", so every tool and skill is listed"
	}
	if s.Model != "" {
		ranking = "by words and meaning, with " + cell(s.Model)
	}
	a.printTable("", [][]string{
		{p.bold("Gateway"), state},
		{p.bold("Skills"), s.skillCounts()},
		{p.bold("Ranking"), ranking},
		{p.bold("Context"), savings(s.Context)},
	})

	a.printf("\n%s\n", p.bold("Servers"))
	a.printTable("  ", s.serverRows(p))
	a.printHosts(s.Hosts)
	if len(s.Problems) > 0 {
		a.printf("\n%s\n", p.bold("Problems"))
	}
	for _, problem := range s.Problems {
		a.printf("  %s\n", p.describe(problem))
	}
}

func (s status) skillCounts() string {
	var counts []string
	for _, source := range []config.Source{config.Project, config.User, config.MCP, config.Builtin} {
		if n := s.Skills[source]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, source))
		}
	}
	if counts == nil {
		return "none"
	}
	return strings.Join(counts, ", ")
}

func (s status) serverRows(p palette) [][]string {
	if len(s.Servers) == 0 {
		return [][]string{{"none; `skillgate setup` moves your agents' servers here"}}
	}
	var rows [][]string
	for _, server := range s.Servers {
		health, offers, checked := p.good("ok"), count(server.Tools, "tool"), ""
		if !server.Healthy {
			health = p.bad("failed")
		}
		if server.Skills > 0 {
			offers += ", " + count(server.Skills, "skill")
		}
		if !server.Checked.IsZero() {
			checked = "checked " + ago(server.Checked)
		}
		rows = append(rows, []string{cell(server.Name), health, server.Type, offers, p.dim(checked)})
	}
	return rows
}

func ago(t time.Time) string {
	switch age := time.Since(t); {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return count(int(age.Minutes()), "minute") + " ago"
	default:
		return count(int(age.Hours()), "hour") + " ago"
	}
}

func savings(size gateway.ContextSize) string {
	const bytesPerToken = 4
	text := fmt.Sprintf("%d bytes a request in place of %d", size.With, size.Without)
	if size.Saved <= 0 {
		return text + "; too small a catalog to save any"
	}
	return text + fmt.Sprintf(": %d%% saved, about %d tokens", 100*size.Saved/size.Without, size.Saved/bytesPerToken)
}
