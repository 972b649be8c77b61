package cli

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/config"
)

func trustCommand(a *app) *cobra.Command {
	var yes, revoke bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Let this project start servers and pre-approve tools",
		Long: "Show this project's " + config.ProjectFileName + " and ask whether to trust it. Until then the file is ignored,\n" +
			"and so is allowed-tools in the project's skills. A changed file has to be trusted again.",
		Example: "  skillgate trust\n  skillgate trust --revoke",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := filepath.Abs(a.dir)
			if err != nil {
				return err
			}
			trust, err := config.TrustOf(dir)
			switch {
			case err != nil:
			case revoke:
				err = trust.Revoke(cmd.Context())
			case !trust.Trusted:
				a.showProject(trust)
				if err = a.confirm(yes, "Trust "+trust.Dir+"?"); err == nil {
					err = trust.Grant(cmd.Context())
				}
			}
			switch {
			case err != nil:
				return err
			case a.json:
				return a.printJSON(map[string]any{"project": trust.Dir, "trusted": !revoke})
			case revoke:
				a.notef("%s is not trusted.", trust.Dir)
			default:
				a.notef("%s is trusted.", trust.Dir)
			}
			return nil
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "trust the project without being asked")
	cmd.Flags().BoolVar(&revoke, "revoke", false, "stop trusting the project")
	return cmd
}

// showProject shows the file as typed, so that no variable's value reaches the screen.
func (a *app) showProject(trust config.Trust) {
	if trust.File != "" {
		text := strings.ReplaceAll(strings.TrimSpace(trust.Text()), "\n", "\n    ")
		a.notef("%s can start programs and change permissions:\n\n    %s\n", trust.File, text)
	}
	a.notef("A trusted project's skills can pre-approve tools with allowed-tools.")
}
