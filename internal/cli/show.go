package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/route"
)

func showCommand(a *app) *cobra.Command {
	var state gateway.State
	cmd := &cobra.Command{
		Use:   "show NAME [ARGUMENTS]",
		Short: "Print a skill as the model gets it",
		Example: `  skillgate show rust-expert
  skillgate show comprehensive-testing src/parser.rs --message "cover the error paths"`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeNames(route.Skill),
		RunE: a.withGateway(func(ctx context.Context, g *gateway.Gateway, args []string) error {
			e, err := g.FindSkill(ctx, args[0])
			if err != nil {
				a.noteGaps(g)
				return err
			}
			run := g.NewRun()
			run.Restore(state)
			rendered, err := run.Render(ctx, e, strings.Join(args[1:], " "), gateway.Caller{})
			switch {
			case err != nil:
				return err
			case a.json:
				return a.printJSON(map[string]string{"name": e.Name, "text": rendered.Text})
			}
			a.printText(rendered.Text)
			return nil
		}),
	}
	cmd.Flags().StringVar(&state.Message, "message", "", "the user's `text`, for $USER_MESSAGE")
	cmd.Flags().StringArrayVar(&state.Files, "file", nil, "a `path` for $FILE_CONTEXT (repeatable)")
	return cmd
}
