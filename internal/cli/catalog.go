package cli

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate"
	"github.com/skillgate/skillgate/internal/core/gateway"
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

// withLibrary is like withGateway, for a command that the library can serve.
func (a *app) withLibrary(run func(ctx context.Context, g *skillgate.Gateway, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		g, err := a.openLibrary()
		if err != nil {
			return err
		}
		defer g.Close()
		ctx, stop := untilSignal(cmd.Context())
		defer stop()
		return run(ctx, g, args)
	}
}

func (a *app) libraryOptions() skillgate.Options {
	return skillgate.Options{Dir: a.dir, ConfigFile: a.configFile, Host: a.host, SkillDirs: a.skillDirs, Off: a.noGateway}
}

// openLibrary opens the gateway as the one host that is set up sees it, unless the flags say otherwise.
func (a *app) openLibrary() (*skillgate.Gateway, error) {
	options := a.libraryOptions()
	options.InferHost = true
	return skillgate.Open(options)
}

// spinOn shows what the gateway is waiting for, or else label.
func (a *app) spinOn(g *gateway.Gateway, label string) (stop func()) {
	return a.spinWhile(func() []string { return g.Settings().Pool.Names((*pool.Server).Starting) }, label)
}

func (a *app) spinWhile(starting func() []string, label string) (stop func()) {
	return a.spin(func() string {
		switch servers := starting(); {
		case len(servers) > 3:
			return fmt.Sprintf("Listing %d servers", len(servers))
		case len(servers) > 0:
			return "Listing " + strings.Join(servers, ", ")
		}
		return label
	})
}

// wait waits until the catalog has every server that can be listed.
func (a *app) wait(ctx context.Context, g *skillgate.Gateway) error {
	defer a.spinWhile(g.Starting, "Reading the catalog")()
	return g.Wait(ctx)
}

// noteGaps says what an answer could not take into account.
func (a *app) noteGaps(g *skillgate.Gateway) {
	for _, gap := range g.Gaps() {
		a.notef("skillgate: %s", gap)
	}
}

// noteHosts says where the servers that setup moved have gone.
func (a *app) noteHosts(g *skillgate.Gateway) {
	if others := g.OtherHosts(); len(others) > 0 {
		a.notef("skillgate: a host's own servers need --host %s", strings.Join(others, " or --host "))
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
func (a *app) completeNames(kind skillgate.Kind) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		g, err := a.openLibrary()
		if err != nil || len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		defer g.Close()
		var names []cobra.Completion
		for _, e := range g.Entries(kind) {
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
