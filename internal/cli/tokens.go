package cli

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/mcp/tokens"
)

// A tokenFileFlag is the value of --token-file.
type tokenFileFlag struct{ path string }

func (f *tokenFileFlag) file() tokens.File { return cmp.Or(tokens.File(f.path), tokens.DefaultFile()) }

func tokenCommand(a *app) *cobra.Command {
	var flag tokenFileFlag
	cmd := &cobra.Command{
		Use:     "token",
		Aliases: []string{"tokens"},
		Short:   "Make, list and revoke the tokens of a team's gateway",
		Long: `Make, list and revoke the tokens that "skillgate serve --http" accepts. Only
their digests are stored, and a running server follows within two seconds.

A token's name picks the scope users.NAME of the configuration, which gives its
holder rules, servers and skills of their own. "permissions", "mcp" and "login"
work on it with --user NAME, and its onlyServers and onlySkills narrow the rest:

  {"users": {"intern": {"onlySkills": ["review-*"]}}}`,
		Example: `  skillgate token add intern
  skillgate permissions deny 'db__drop*' --user intern
  skillgate token add prometheus --metrics
  skillgate token revoke intern`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.listTokens(flag.file()) },
	}
	cmd.PersistentFlags().StringVar(&flag.path, "token-file", "", "the `file` that serve is given (default: the one it uses without)")
	cmd.AddCommand(tokenAddCommand(a, &flag), tokenRevokeCommand(a, &flag), &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "Show who has a token",
		Args:    cobra.NoArgs,
		RunE:    cmd.RunE,
	})
	return cmd
}

func tokenAddCommand(a *app, flag *tokenFileFlag) *cobra.Command {
	var monitor bool
	cmd := &cobra.Command{
		Use:               "add NAME",
		Aliases:           []string{"create", "new"},
		Short:             "Make a token for a person or a program, and print it once",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := tokens.CheckName(args[0]); err != nil {
				return usageError{err}
			}
			secret, token, err := flag.file().Add(cmd.Context(), args[0], monitor)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(map[string]string{"name": token.User, "id": token.ID(), "token": secret})
			}
			a.printf("%s\n", secret)
			a.notef("This is shown once: %s has only its digest.\nIt goes in the header \"Authorization: Bearer TOKEN\".", flag.file())
			if flag.path == "" && os.Getenv(tokenVariable) != "" {
				a.notef("While $%s is set, serve accepts that token alone.", tokenVariable)
			}
			if !monitor {
				a.noteScope(token.User)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&monitor, "metrics", false, "for a monitor: it reads everybody's /metrics, and can use no tool")
	return cmd
}

// noteScope makes a misspelt name show, since its holder would get none of the rules meant for them.
func (a *app) noteScope(user string) {
	cfg, err := hosts.Load(a.configOptions())
	if err == nil && !slices.ContainsFunc(cfg.Users, func(name string) bool { return strings.EqualFold(name, user) }) {
		a.notef("There is no users.%s in the configuration yet, so it has the common rules.", user)
	}
}

func tokenRevokeCommand(a *app, flag *tokenFileFlag) *cobra.Command {
	return &cobra.Command{
		Use:               "revoke NAME|ID",
		Aliases:           []string{"remove", "rm"},
		Short:             "End all the tokens of a name, or the one with an id",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			revoked, err := flag.file().Revoke(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if a.json {
				return a.printTokensJSON(revoked)
			}
			a.notef("Revoked %s in %s.", plain.Count(len(revoked), "token"), flag.file())
			return nil
		},
	}
}

func (a *app) listTokens(file tokens.File) error {
	entries, err := file.List()
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printTokensJSON(entries)
	case len(entries) == 0:
		a.notef("%s has no tokens. Make one with `skillgate token add NAME`.", file)
		return nil
	}
	rows := [][]string{{"NAME", "ID", "OPENS", "STORED", "NOTE"}}
	for _, e := range entries {
		opens := "tools"
		if e.Monitor {
			opens = "metrics"
		}
		stored := "as a digest"
		if e.InClear {
			stored = "in clear"
		}
		rows = append(rows, []string{cell(cmp.Or(e.User, "-")), e.ID(), opens, stored, cell(e.Comment)})
	}
	a.printTable("", rows)
	return nil
}

func (a *app) printTokensJSON(entries []tokens.Entry) error {
	rows := []map[string]any{}
	for _, e := range entries {
		rows = append(rows, map[string]any{"name": e.User, "id": e.ID(), "metrics": e.Monitor, "in_clear": e.InClear, "note": e.Comment})
	}
	return a.printJSON(map[string]any{"tokens": rows})
}
