package cli

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/servers/pool"
	"github.com/skillgate/skillgate/skill"
)

func catalogCommands(a *app) []*cobra.Command {
	return []*cobra.Command{
		listCommand(a), searchCommand(a), routeCommand(a), showCommand(a), callCommand(a), statusCommand(a), trustCommand(a),
	}
}

// gatewayOptions applies the global flags. A nil logger discards.
func (a *app) gatewayOptions(logger *slog.Logger) gateway.Options {
	return gateway.Options{Config: a.configOptions(), Off: a.noGateway, Logger: logger}
}

// withGateway makes a command's run function of one that needs a gateway. The
// gateway's servers are stopped when it returns, also after a signal.
func (a *app) withGateway(run func(ctx context.Context, g *gateway.Gateway, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		g, err := hosts.Open(a.gatewayOptions(nil))
		if err != nil {
			return err
		}
		defer g.Close()
		ctx, stop := untilSignal(cmd.Context())
		defer stop()
		return run(ctx, g, args)
	}
}

// spinOn shows what the gateway is waiting for, or else label.
func (a *app) spinOn(g *gateway.Gateway, label string) (stop func()) {
	return a.spin(func() string {
		switch starting := g.Settings().Pool.Names((*pool.Server).Starting); {
		case len(starting) > 3:
			return fmt.Sprintf("Listing %d servers", len(starting))
		case len(starting) > 0:
			return "Listing " + strings.Join(starting, ", ")
		}
		return label
	})
}

// complete waits until the catalog has every server that can be listed.
func (a *app) complete(ctx context.Context, g *gateway.Gateway) error {
	defer a.spinOn(g, "Reading the catalog")()
	g.Snapshot(ctx, live.Complete)
	return context.Cause(ctx)
}

// noteGaps says what an answer could not take into account.
func (a *app) noteGaps(g *gateway.Gateway) {
	for _, p := range g.Config().Problems {
		a.notef("skillgate: %s: %s; %s", p.Where(), p.Message, p.Remedy)
	}
	if unlisted := g.Snapshot(context.Background(), live.Known).Unlisted(); len(unlisted) > 0 {
		a.notef("skillgate: the catalog lacks the tools of %s; `skillgate status` says why", strings.Join(unlisted, ", "))
	}
	if n := g.Snapshot(context.Background(), live.Known).Rejected; n > 0 {
		a.notef("skillgate: %s did not load; `skillgate status` says why", plain.Count(n, "skill file"))
	}
}

// noteHosts says where the servers that setup moved have gone.
func (a *app) noteHosts(g *gateway.Gateway) {
	if hosts := g.Config().OtherHosts; a.host == "" && len(hosts) > 0 {
		a.notef("skillgate: a host's own servers need --host %s", strings.Join(hosts, " or --host "))
	}
}

// describe words a problem as a compiler would, with its remedy below.
func (p palette) describe(problem skill.Problem) string {
	severity := p.warn(string(problem.Severity))
	if problem.Severity == skill.Error {
		severity = p.bad(string(problem.Severity))
	}
	text := fmt.Sprintf("%s: %s: %s", printable(problem.Where()), severity, printable(problem.Message))
	if problem.Remedy != "" {
		text += "\n" + p.dim(problem.Remedy)
	}
	return strings.ReplaceAll(text, "\n", "\n    ")
}

// completeNames completes a command's first argument from the cached catalog.
func (a *app) completeNames(kind route.Kind) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		g, err := hosts.Open(a.gatewayOptions(nil))
		if err != nil || len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		defer g.Close()
		var names []cobra.Completion
		for e := range g.Snapshot(context.Background(), live.Known).All(kind) {
			names = append(names, cobra.CompletionWithDesc(cell(e.Name), cell(e.Description)))
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

// orEmpty makes a nil list print as [] and not as null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
