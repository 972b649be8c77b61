package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/hosts/hook"
	"github.com/skillgate/skillgate/internal/hosts/setup"
)

// hookCommand never fails, not even for wrong usage: hosts take exit status 2 to block the prompt.
func hookCommand(a *app) *cobra.Command {
	var shared bool
	cmd := &cobra.Command{
		Use:       "hook HOST",
		Short:     "Answer one of a host's hooks (setup installs these)",
		Example:   `  echo '{"prompt":"/rust-expert review"}' | skillgate hook ` + hosts.Names()[0],
		ValidArgs: hosts.Names(),
		Run: func(cmd *cobra.Command, args []string) {
			name := a.host
			if len(args) > 0 {
				name = strings.ToLower(args[0])
			}
			answer, err := hook.Answer(cmd.Context(), a.stdin, hook.Options{
				Host:    name,
				Gateway: a.gatewayOptions(nil),
				StandBy: shared && slices.Contains(setup.RecordedHosts(), name),
			})
			a.printf("%s\n", answer)
			if err != nil {
				a.notef("skillgate hook: %v", err)
			}
		},
	}
	cmd.Flags().BoolVar(&shared, "shared", false, "this is a project's hook: do nothing if the user has their own")
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		a.printf("{}\n")
		a.notef("skillgate hook: %v", err)
		return nil
	})
	return cmd
}
