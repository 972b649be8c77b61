package cli

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/hosts/setup"
)

func trustCommand(a *app) *cobra.Command {
	var yes, revoke bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Let this project start servers and pre-approve tools",
		Long: "Show this project's " + config.ProjectFileName + " and ask whether to trust it. Until then the file is ignored,\n" +
			"and so is allowed-tools in the project's skills. A changed file has to be trusted again.\n" +
			"If the team's setup of a host needs a file of your own, it offers to write that.",
		Example: "  skillgate trust\n  skillgate trust --revoke",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := filepath.Abs(a.dir)
			if err != nil {
				return err
			}
			trusts, err := config.Trusts(dir, hosts.Names())
			if err != nil {
				return err
			}
			for _, trust := range trusts {
				if revoke {
					err = trust.Revoke(cmd.Context())
				} else {
					err = a.grant(cmd.Context(), trust, yes)
				}
				if err != nil {
					return err
				}
			}
			if !revoke {
				if err := a.joinTeam(cmd.Context(), yes); err != nil {
					return err
				}
			}
			return a.reportTrust(trusts[len(trusts)-1].Dir, !revoke)
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "trust the project without being asked")
	cmd.Flags().BoolVar(&revoke, "revoke", false, "stop trusting the project")
	return cmd
}

// grant trusts a configuration once the user has seen it and agreed.
func (a *app) grant(ctx context.Context, trust config.Trust, yes bool) error {
	if trust.Trusted || trust.Unreadable != nil {
		return trust.Unreadable
	}
	a.showProject(trust)
	if err := a.confirm(yes, "Trust "+trust.Dir+"?"); err != nil {
		return err
	}
	return trust.Grant(ctx)
}

// joinTeam offers what the team's setup needs in the user's own files. The project is trusted either way.
func (a *app) joinTeam(ctx context.Context, yes bool) error {
	plan, err := setup.Join(a.machine())
	if err != nil {
		a.notef("skillgate: %v", err)
		return nil
	}
	for _, r := range plan.Reports {
		for _, change := range r.Changes {
			a.notef("%s needs %s, to %s.", r.Title, strings.Join(r.Files, ", "), change)
		}
		for _, task := range r.ToDo {
			a.notef("In %s, %s.", r.Title, task)
		}
	}
	if plan.Empty() {
		return nil
	}
	if err := a.confirm(yes, "Write it?"); err != nil {
		a.notef("skillgate: %v", err)
		return nil
	}
	return plan.Apply(ctx)
}

func (a *app) reportTrust(dir string, trusted bool) error {
	switch {
	case a.json:
		return a.printJSON(map[string]any{"project": dir, "trusted": trusted})
	case trusted:
		a.notef("%s is trusted.", dir)
	default:
		a.notef("%s is not trusted.", dir)
	}
	return nil
}

// showProject shows the file as typed, so that no variable's value reaches the screen.
func (a *app) showProject(trust config.Trust) {
	if trust.File != "" {
		text := strings.ReplaceAll(strings.TrimSpace(trust.Text()), "\n", "\n    ")
		a.notef("%s can start programs and change permissions:\n\n    %s\n", trust.File, text)
	} else if trust.Changed {
		a.notef("The %s that you trusted in %s is gone. Its rules end when you trust the folder again.", config.ProjectFileName, trust.Dir)
	}
	a.notef("A trusted project's skills can pre-approve tools with allowed-tools.")
}
