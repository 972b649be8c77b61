package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/hosts/hook"
)

// hookCommand never fails, not even for wrong usage: hosts take exit status 2 to block the prompt.
func hookCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:       "hook HOST",
		Short:     "Answer one of a host's hooks (setup installs these)",
		Example:   `  echo '{"prompt":"/rust-expert review"}' | skillgate hook claude`,
		ValidArgs: hosts.Names(),
		Run: func(cmd *cobra.Command, args []string) {
			name := a.host
			if len(args) > 0 {
				name = strings.ToLower(args[0])
			}
			answer, err := hook.Answer(cmd.Context(), name, a.stdin, a.gatewayOptions(nil))
			if a.printf("%s\n", answer); err != nil {
				a.notef("skillgate hook: %v", err)
			}
		},
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		a.printf("{}\n")
		a.notef("skillgate hook: %v", err)
		return nil
	})
	return cmd
}
