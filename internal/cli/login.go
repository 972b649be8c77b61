package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/platform/version"
	"github.com/skillgate/skillgate/internal/servers/oauth"
	"github.com/skillgate/skillgate/internal/servers/pool"
	"github.com/skillgate/skillgate/internal/servers/upstream"
)

func loginCommands(a *app) []*cobra.Command {
	var user string
	forEachEntry := func(act func(context.Context, config.Server) error) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, args []string) error {
			entries, err := a.entriesNamed(args[0], user)
			if err != nil {
				return err
			}
			for _, def := range entries {
				if err := act(cmd.Context(), def); err != nil {
					return err
				}
			}
			return nil
		}
	}
	commands := []*cobra.Command{{
		Use:   "login SERVER",
		Short: "Sign in to a remote server",
		Long: `Sign in to a remote server in the browser.

The login belongs to the server's entry, so two entries with one address can be
two accounts. The tokens go to the system keyring or, where there is none, to a
file that only you can read. They are refreshed without asking.`,
		Example: "  skillgate login docs\n  skillgate login tracker --user ana",
		Args:    cobra.ExactArgs(1),
		RunE:    forEachEntry(a.login),
	}, {
		Use:   "logout SERVER",
		Short: "Delete a remote server's tokens",
		Args:  cobra.ExactArgs(1),
		RunE:  forEachEntry(a.logout),
	}}
	for _, command := range commands {
		command.Flags().StringVar(&user, "user", "", "take the entry under users.`NAME`, which is that person's own")
	}
	return commands
}

// signIn signs in to an entry, which need not be in the configuration yet.
func (a *app) signIn(ctx context.Context, def config.Server) error {
	_, err := a.signInWithReceipt(ctx, def)
	return err
}

func (a *app) signInWithReceipt(ctx context.Context, def config.Server) (oauth.Receipt, error) {
	browser, done := a.browser(entryLabel(def))
	defer done()
	receipt, err := oauth.Login(ctx, def, browser)
	if err != nil {
		return receipt, fmt.Errorf("cannot log in to %q: %s", def.Entry.Name, upstream.Redact(def, err.Error()))
	}
	pool.Forget(def) // its last failure is over, and another account may have other tools
	if !receipt.Ends.IsZero() {
		a.notef("The provider gave no refresh token, so this login ends in %v. Some give one for another scope, or for oauth.params.", time.Until(receipt.Ends).Round(time.Second))
	}
	return receipt, nil
}

func (a *app) login(ctx context.Context, def config.Server) error {
	receipt, err := a.signInWithReceipt(ctx, def)
	if err != nil {
		return err
	}
	if !a.json {
		a.notef("Signed in to %s. The tokens are in %s.", entryLabel(def), receipt.Place)
	}

	// Listed now, its tools can be routed to from the next prompt.
	server := upstream.New(def.Entry.Name, def, upstream.Options{Version: version.String()})
	defer server.Close()
	listing, err := server.List(ctx)
	if err != nil {
		a.notef("It cannot be listed yet: %v", err)
	} else {
		pool.Cache(def, listing)
	}
	switch {
	case a.json:
		return a.printJSON(map[string]string{"server": def.Entry.Name, "stored": receipt.Place})
	case err == nil:
		a.notef("It offers %s.", plain.Count(len(listing.Tools), "tool"))
	}
	return nil
}

func (a *app) logout(ctx context.Context, def config.Server) error {
	deleted, err := oauth.Logout(ctx, def)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(map[string]any{"server": def.Entry.Name, "deleted": deleted})
	case deleted:
		a.notef("Deleted the tokens of %s.", entryLabel(def))
	default:
		a.notef("%s has no tokens.", entryLabel(def))
	}
	return nil
}

func entryLabel(def config.Server) string {
	owners := strings.TrimSpace(def.Entry.User + " " + def.Entry.Host)
	if owners == "" {
		return def.Entry.Name
	}
	return def.Entry.Name + " (" + owners + ")"
}

// entriesNamed finds a server in the scope given or, since a host's gateway may
// be what asked for the login, in each host's that has it.
func (a *app) entriesNamed(name, user string) ([]config.Server, error) {
	scopes := []string{a.host}
	if a.host == "" {
		scopes = append(scopes, hosts.Names()...)
	}
	options := a.configOptions()
	options.User = user
	var found []config.Server
	known := map[string]bool{}
	for _, scope := range scopes {
		options.Host = scope
		c, err := hosts.Load(options)
		if err != nil {
			return nil, err
		}
		for other := range c.Servers {
			known[other] = true
		}
		def, ok := c.Servers[name]
		switch {
		case c.Definitions[name].Err != nil:
			return nil, fmt.Errorf("server %q: %w", name, c.Definitions[name].Err)
		case !ok:
		case user != "" && def.Entry.User == "":
			return nil, fmt.Errorf("%q is everybody's, and so would its login be; to give %s their own, copy its entry into users.%[2]s.mcpServers", name, user)
		case scope == a.host:
			return []config.Server{def}, nil
		case len(found) > 0 && found[0].URL != def.URL:
			return nil, usagef("%q is a different server in different hosts; choose one with --host", name)
		case !slices.ContainsFunc(found, func(other config.Server) bool { return other.Entry == def.Entry }):
			found = append(found, def)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("no server is named %q, only %q; a person's own needs --user", name, slices.Sorted(maps.Keys(known)))
	}
	return found, nil
}
