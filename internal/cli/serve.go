package cli

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate"
)

// tokenVariable holds the token of a server on HTTP, if no file is named.
const tokenVariable = "SKILLGATE_TOKEN"

type serveFlags struct {
	skillgate.TeamOptions
	address  string
	logLevel string
}

func serveCommands(a *app) []*cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the MCP server, on stdio or for a team over HTTP",
		Long: `Run the MCP server. A host starts it on stdio; "skillgate setup" arranges that.

With --http it serves a team at /mcp. Each client sends a bearer token from
"skillgate token add NAME", and gets the rules, servers and skills that the
configuration has under users.NAME. With no tokens yet it makes one, and the log
says where; $` + tokenVariable + ` gives a single token instead.

It follows changes to the configuration and the tokens. The log says who called
what and which rule decided. /metrics has Prometheus figures behind a token, and
/healthz needs none.`,
		Example: `  skillgate serve
  skillgate token add intern && skillgate serve --http 8080
  skillgate serve --http 0.0.0.0:8080 --token-file team-tokens`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			for _, name := range []string{"token-file", "no-auth", "allow-origin", "single-user"} {
				if f.address == "" && cmd.Flags().Changed(name) {
					return usagef("--%s needs --http", name)
				}
			}
			if f.NoAuth && f.TokenFile != "" {
				return usagef("use --no-auth or --token-file, not both")
			}
			return a.serve(cmd.Context(), f)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.address, "http", "", "serve HTTP at this `address`; a bare port is on loopback")
	flags.StringVar(&f.TokenFile, "token-file", "", "accept the tokens in this `file`, which \"skillgate token\" edits")
	flags.BoolVar(&f.NoAuth, "no-auth", false, "ask for no token")
	flags.StringArrayVar(&f.Origins, "allow-origin", nil, "accept requests with this `origin` (repeatable)")
	flags.BoolVar(&f.SingleUser, "single-user", false, "all HTTP clients are yours: relay their roots, and share approvals")
	flags.Var(oneOf(&f.logLevel, "debug", "info", "warn", "error"), "log-level", "debug, info, warn or error (default warn, with --http info)")
	return []*cobra.Command{cmd, tokenCommand(a)}
}

func (a *app) serve(ctx context.Context, f serveFlags) error {
	options := a.libraryOptions()
	options.Logger = a.serveLogger(f)
	if f.address != "" {
		options.Withhold = []string{tokenVariable}
	}
	g, err := skillgate.Open(options)
	if err != nil {
		return err
	}
	defer g.Close()

	// People send SIGHUP to have a server read its files again, which this one does anyway.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // so that a second signal ends it at once

	if f.address == "" {
		return g.ServeStdio(ctx)
	}
	if !f.NoAuth {
		f.Token = strings.TrimSpace(os.Getenv(tokenVariable))
	}
	listener, err := listen(f.address)
	if err != nil {
		return err
	}
	return g.ServeTeam(ctx, listener, f.TeamOptions)
}

// listen opens an address. Without a host, as in "8080" or ":8080", it is on loopback.
func listen(address string) (net.Listener, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	return net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
}

// serveLogger logs as JSON for a service, and otherwise as text for a host's log view.
func (a *app) serveLogger(f serveFlags) *slog.Logger {
	level := slog.LevelInfo
	if f.address == "" {
		level = slog.LevelWarn
	}
	if f.logLevel != "" {
		_ = level.UnmarshalText([]byte(f.logLevel)) // the flag takes only known names
	}
	if f.address != "" || a.json {
		return slog.New(slog.NewJSONHandler(a.stderr, &slog.HandlerOptions{Level: level}))
	}
	return slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: level}))
}
