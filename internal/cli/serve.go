package cli

import (
	"context"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/mcp/mcpserver"
)

type serveFlags struct {
	mcpserver.HTTPOptions
	address   string
	tokenFile string
	logLevel  string
}

func serveCommands(a *app) []*cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the MCP server, on stdio or for a team over HTTP",
		Long: `Run the MCP server. A host starts it on stdio; "skillgate setup" arranges that.

With --http it serves many clients at /mcp, and answers /healthz. Clients send a
bearer token: one from --token-file, or else $` + mcpserver.TokenVariable + `, or else one that
is made on first use. The log says where that is.`,
		Example: `  skillgate serve
  skillgate serve --http 8080
  skillgate serve --http 0.0.0.0:8080 --token-file team-tokens`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			for _, name := range []string{"token-file", "no-auth", "allow-origin", "single-user"} {
				if f.address == "" && cmd.Flags().Changed(name) {
					return usagef("--%s needs --http", name)
				}
			}
			if f.NoAuth && f.tokenFile != "" {
				return usagef("use --no-auth or --token-file, not both")
			}
			ctx, stop := untilSignal(cmd.Context())
			defer stop()
			return a.serve(ctx, f)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.address, "http", "", "serve HTTP at this `address`; a bare port is on loopback")
	flags.StringVar(&f.tokenFile, "token-file", "", "accept the tokens in this `file`, one \"TOKEN\" or \"NAME TOKEN\" a line")
	flags.BoolVar(&f.NoAuth, "no-auth", false, "ask for no token")
	flags.StringArrayVar(&f.Origins, "allow-origin", nil, "accept requests with this `origin` (repeatable)")
	flags.BoolVar(&f.SingleUser, "single-user", false, "all HTTP clients are yours: relay their roots, and share approvals")
	flags.Var(oneOf(&f.logLevel, "debug", "info", "warn", "error"), "log-level", "debug, info, warn or error (default warn, with --http info)")
	return []*cobra.Command{cmd}
}

func (a *app) serve(ctx context.Context, f serveFlags) error {
	log := a.serveLogger(f)
	var tokenSource string
	if f.address != "" && !f.NoAuth {
		var err error
		if f.Tokens, tokenSource, err = mcpserver.LoadTokens(ctx, f.tokenFile); err != nil {
			return err
		}
	}

	g, err := hosts.Open(a.gatewayOptions(log))
	if err != nil {
		return err
	}
	defer g.Close()
	for _, problem := range g.Config().Problems {
		log.Warn(problem.Message, "at", problem.Where(), "remedy", problem.Remedy)
	}

	if f.address == "" {
		in, out, restore := mcpserver.Stdio()
		defer restore()
		return mcpserver.ServeStdio(ctx, g, in, out, log)
	}
	_ = os.Unsetenv(mcpserver.TokenVariable) // servers inherit the environment
	listener, err := mcpserver.Listen(f.address)
	if err != nil {
		return err
	}
	log.Info("listening", "url", "http://"+listener.Addr().String()+"/mcp", "tokens", tokenSource)
	if f.NoAuth {
		log.Warn("no token is required: whoever can reach this address can use every tool")
	}
	return mcpserver.ServeHTTP(ctx, g, listener, f.HTTPOptions, log)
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
