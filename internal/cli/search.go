package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate"
	"github.com/skillgate/skillgate/internal/core/gateway"
)

func searchCommand(a *app) *cobra.Command {
	var q skillgate.Query
	cmd := &cobra.Command{
		Use:   "search QUERY",
		Short: "Rank the catalog for a query, as the model's search does",
		Long:  "Rank the catalog for a query, as the model's search does.\n\n" + batchHelp,
		Example: `  skillgate search "write unit tests"
  skillgate search --kind tool --explain "read a file"`,
		Args: cobra.MinimumNArgs(1),
		PreRunE: func(*cobra.Command, []string) error {
			if q.Limit < 1 {
				return usagef("--limit must be 1 or more")
			}
			return nil
		},
		RunE: a.withLibrary(func(ctx context.Context, g *skillgate.Gateway, args []string) error {
			return a.answerEach(ctx, g, strings.Join(args, " "), func(r request) (report, error) {
				q.Text = r.Query
				found, err := g.Search(ctx, q)
				return searchReport(found), err
			})
		}),
	}
	cmd.Flags().Var(oneOf((*string)(&q.Kind), string(skillgate.ToolKind), string(skillgate.SkillKind)), "kind", "search only one kind: tool or skill")
	cmd.Flags().IntVar(&q.Limit, "limit", gateway.DefaultLimit, "the most matches to show")
	cmd.Flags().BoolVar(&q.Explain, "explain", false, "show why each match ranks where it does")
	return cmd
}

type searchReport skillgate.Results

func (r searchReport) print(a *app) {
	if len(r.Matches) == 0 {
		a.notef("Nothing fits.")
	}
	if r.Weak {
		a.notef("Nothing fits well. The nearest:")
	}
	a.printMatches("", r.Matches)
}
