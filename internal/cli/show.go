package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate"
)

func showCommand(a *app) *cobra.Command {
	var values skillgate.ShowOptions
	cmd := &cobra.Command{
		Use:   "show NAME [ARGUMENTS]",
		Short: "Print a skill as the model gets it",
		Example: `  skillgate show rust-expert
  skillgate show comprehensive-testing src/parser.rs --message "cover the error paths"`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeNames(skillgate.SkillKind),
		RunE: a.withLibrary(func(ctx context.Context, g *skillgate.Gateway, args []string) error {
			values.Arguments = strings.Join(args[1:], " ")
			e, text, err := g.Show(ctx, args[0], values)
			switch {
			case err != nil:
				a.noteGaps(g)
				return err
			case a.json:
				return a.printJSON(map[string]string{"name": e.Name, "text": text})
			}
			a.printText(text)
			return nil
		}),
	}
	cmd.Flags().StringVar(&values.Message, "message", "", "the user's `text`, for $USER_MESSAGE")
	cmd.Flags().StringArrayVar(&values.Files, "file", nil, "a `path` for $FILE_CONTEXT (repeatable)")
	return cmd
}
