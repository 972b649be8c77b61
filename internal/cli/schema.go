package cli

import (
	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/config"
)

func schemaCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of the configuration, for editors",
		Long: "Print the JSON Schema of the configuration. Save it beside a configuration file, and\n" +
			`put "$schema": "./schema.json" into that file: editors then complete and check it.`,
		Example: "  skillgate schema > ~/.config/skillgate/schema.json",
		Args:    cobra.NoArgs,
		Run:     func(*cobra.Command, []string) { a.printf("%s", config.Schema) },
	}
}
