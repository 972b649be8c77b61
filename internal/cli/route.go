package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/route"
)

func routeCommand(a *app) *cobra.Command {
	var files []string
	var explain bool
	cmd := &cobra.Command{
		Use:   "route PROMPT",
		Short: "Show what the router decides for a prompt",
		Long:  "Show what the router decides for a prompt.\n\n" + batchHelp,
		Example: `  skillgate route "fix the borrow checker error in src/main.rs"
  skillgate route --explain --file src/lib.rs "tidy this up"`,
		Args: cobra.MinimumNArgs(1),
		RunE: a.withGateway(func(ctx context.Context, g *gateway.Gateway, args []string) error {
			return a.answerEach(ctx, g, strings.Join(args, " "), func(r request) report {
				d := g.NewRun().Route(ctx, route.Prompt{Text: r.Query, Files: slices.Concat(files, r.Files), Explain: explain})
				return routeReport{d.Outcome, rankedMatches(d.Matches), invokedNames(d.Invoked), invokedNames(d.Refused)}
			})
		}),
	}
	cmd.Flags().StringArrayVar(&files, "file", nil, "a `path` given with the prompt (repeatable)")
	cmd.Flags().BoolVar(&explain, "explain", false, "show why each match ranks where it does")
	return cmd
}

type routeReport struct {
	Outcome  route.Outcome `json:"outcome"`
	Matches  []rankedMatch `json:"matches"`
	Expanded []string      `json:"expanded"`
	Refused  []string      `json:"refused,omitempty"`
}

func invokedNames(invocations []gateway.Invocation) []string {
	names := []string{}
	for _, invoked := range invocations {
		names = append(names, invoked.Name)
	}
	return names
}

func (r routeReport) print(a *app) {
	p := paletteFor(a.stdout)
	for _, name := range r.Refused {
		a.notef("skillgate: %v", gateway.NotInvocable(name))
	}
	for _, name := range r.Expanded {
		a.printf("%s: %s is loaded with the prompt\n", p.good("expand"), p.bold(cell(name)))
	}
	switch r.Outcome {
	case route.Activate:
		a.printf("%s: this tool is active for the run\n", p.good(string(r.Outcome)))
	case route.Recommend:
		a.printf("%s: the model is told of this skill\n", p.good(string(r.Outcome)))
	case route.Hint:
		a.printf("%s: the model is given these names\n", p.warn(string(r.Outcome)))
	case route.None:
		if len(r.Expanded) == 0 {
			a.printf("%s: nothing is added to the context\n", p.dim(string(r.Outcome)))
		}
	}
	a.printMatches("  ", r.Matches)
}
