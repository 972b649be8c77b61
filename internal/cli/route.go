package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate"
	"github.com/skillgate/skillgate/internal/core/gateway"
)

func routeCommand(a *app) *cobra.Command {
	var given skillgate.Prompt
	cmd := &cobra.Command{
		Use:   "route PROMPT",
		Short: "Show what the router decides for a prompt",
		Long:  "Show what the router decides for a prompt.\n\n" + batchHelp,
		Example: `  skillgate route "fix the borrow checker error in src/main.rs"
  skillgate route --explain --file src/lib.rs "tidy this up"`,
		Args: cobra.MinimumNArgs(1),
		RunE: a.withLibrary(func(ctx context.Context, g *skillgate.Gateway, args []string) error {
			return a.answerEach(ctx, g, strings.Join(args, " "), func(r request) (report, error) {
				prompt := given
				prompt.Text = r.Query
				prompt.Files = slices.Concat(given.Files, r.Files)
				prompt.Earlier = slices.Concat(given.Earlier, r.Before)
				decision, err := g.Route(ctx, prompt)
				return routeReport(decision), err
			})
		}),
	}
	cmd.Flags().StringArrayVar(&given.Files, "file", nil, "a `path` given with the prompt (repeatable)")
	cmd.Flags().StringArrayVar(&given.Earlier, "after", nil, "an earlier `prompt` of the conversation (repeatable, oldest first)")
	cmd.Flags().BoolVar(&given.Explain, "explain", false, "show why each match ranks where it does, and why the nearest others fell short")
	return cmd
}

type routeReport skillgate.Decision

func (r routeReport) print(a *app) {
	p := paletteFor(a.stdout)
	for _, name := range r.Refused {
		a.notef("skillgate: %v", gateway.NotInvocable(name))
	}
	for _, name := range r.Expanded {
		a.printf("%s: %s is loaded with the prompt\n", p.good("expand"), p.bold(cell(name)))
	}
	switch r.Outcome {
	case skillgate.Activate:
		a.printf("%s: this tool is active for the run\n", p.good(string(r.Outcome)))
	case skillgate.Recommend:
		a.printf("%s: the model is told of this skill\n", p.good(string(r.Outcome)))
	case skillgate.Hint:
		a.printf("%s: the model is given these names\n", p.warn(string(r.Outcome)))
	case skillgate.None:
		if len(r.Expanded) == 0 {
			a.printf("%s: nothing is added to the context\n", p.dim(string(r.Outcome)))
		}
	}
	a.printMatches("  ", r.Matches)
	if len(r.Missed) == 0 || r.Outcome == skillgate.Activate || r.Outcome == skillgate.Recommend {
		return
	}
	a.printf("\nThe nearest that fell short:\n")
	for _, miss := range r.Missed {
		a.printf("  %s %s %.2f\n    %s\n", p.dim(string(miss.Kind)), p.bold(cell(miss.Name)), miss.Score, cell(miss.Shortfall))
	}
	a.printf("\nTo have one named for such a prompt, give it a phrase under \"triggers\" in the configuration.\n")
}
