package cli

import (
	"bufio"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/servers/oauth"
	"github.com/skillgate/skillgate/internal/servers/pool"
)

func loginCommands(a *app) []*cobra.Command {
	return []*cobra.Command{{
		Use:   "login SERVER",
		Short: "Sign in to a remote server",
		Long: `Sign in to a remote server in the browser.

The tokens go to the system keyring or, where there is none, to a file that only
you can read. They are refreshed without asking.`,
		Example: "  skillgate login docs",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.login(cmd, args[0]) },
	}, {
		Use:   "logout SERVER",
		Short: "Delete a remote server's tokens",
		Args:  cobra.ExactArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return a.logout(cmd, args[0]) },
	}}
}

func (a *app) login(cmd *cobra.Command, name string) error {
	def, err := a.serverNamed(name)
	if err != nil {
		return err
	}
	pasted := make(chan string, 1)
	place, err := oauth.Login(cmd.Context(), def, oauth.Browser{Pasted: pasted, Open: func(address string) {
		a.notef("Sign in to %s at:\n\n  %s\n\nIf the browser is on another machine, paste the address that it ends up at.", name, address)
		go browserCommand(address).Run() //nolint:errcheck // without a browser, the user has the address
		go func() {
			for lines := bufio.NewScanner(a.stdin); lines.Scan(); {
				if line := strings.TrimSpace(lines.Text()); line != "" {
					pasted <- line
					return
				}
			}
		}()
	}})
	if err != nil {
		return fmt.Errorf("cannot log in to %q: %w", name, err)
	}
	pool.Forget(def) // its last failure is over, and another account may have other tools
	if a.json {
		return a.printJSON(map[string]string{"server": name, "stored": place})
	}
	a.notef("Signed in to %s. The tokens are in %s.", name, place)
	return nil
}

func (a *app) logout(cmd *cobra.Command, name string) error {
	def, err := a.serverNamed(name)
	if err != nil {
		return err
	}
	deleted, err := oauth.Logout(cmd.Context(), def)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(map[string]any{"server": name, "deleted": deleted})
	case deleted:
		a.notef("Deleted the tokens of %s.", name)
	default:
		a.notef("%s has no tokens.", name)
	}
	return nil
}

// serverNamed finds a server in the scope given or, since a host's gateway may
// be what asked for the login, in any one host's.
func (a *app) serverNamed(name string) (config.Server, error) {
	options := a.configOptions()
	scopes := []string{options.Host}
	if options.Host == "" {
		scopes = append(scopes, hosts.Names()...)
	}
	var found config.Server
	known := map[string]bool{}
	for _, options.Host = range scopes {
		c, err := hosts.Load(options)
		if err != nil {
			return found, err
		}
		for other := range c.Servers {
			known[other] = true
		}
		switch def, ok := c.Servers[name]; {
		case ok && options.Host == a.host:
			return def, nil
		case ok && found.Type != "" && found.URL != def.URL:
			return found, usagef("%q is a different server in different hosts; choose one with --host", name)
		case ok:
			found = def
		}
	}
	if found.Type == "" {
		return found, fmt.Errorf("no server is named %q, only %q; 'skillgate status' shows any that failed to load", name, slices.Sorted(maps.Keys(known)))
	}
	return found, nil
}

func browserCommand(address string) *exec.Cmd {
	switch chosen := os.Getenv("BROWSER"); {
	case chosen != "":
		return exec.Command(chosen, address)
	case runtime.GOOS == "darwin":
		return exec.Command("open", address)
	case runtime.GOOS == "windows":
		return exec.Command("rundll32", "url.dll,FileProtocolHandler", address)
	}
	return exec.Command("xdg-open", address)
}
