package skillgate

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"

	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/mcp/mcpserver"
	"github.com/skillgate/skillgate/internal/mcp/tokens"
)

// Serve offers the gateway as an MCP server to the client at the other end of
// two streams, until its input or ctx ends. A gateway can be served once, in
// one of the three ways.
func (g *Gateway) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	return mcpserver.ServeStdio(ctx, g.core, in, out, g.serverOptions())
}

// ServeStdio is [Gateway.Serve] on the standard streams, for a program that does
// nothing else. To relay calls faster it goes down to one thread, unless
// GOMAXPROCS is set.
func (g *Gateway) ServeStdio(ctx context.Context) error {
	return mcpserver.ServeProcess(ctx, g.core, g.serverOptions())
}

// TeamOptions say who may use a gateway over HTTP. The zero value admits the
// tokens that the command "skillgate token" has made.
type TeamOptions struct {
	TokenFile string   // admit this file's tokens, as it changes
	Token     string   // without a TokenFile, admit this one token
	NoAuth    bool     // ask for no token
	Origins   []string // allowed besides the server's own on loopback
	// SingleUser says that every client is the user's own. Servers then get
	// their roots, and what a server says outside a call reaches them.
	SingleUser bool
}

// ServeTeam offers the gateway over HTTP at /mcp, with /metrics and /healthz,
// until ctx ends and the calls under way have finished. The holder of a named
// token gets the scope of that name in the configuration. It closes the listener.
func (g *Gateway) ServeTeam(ctx context.Context, listener net.Listener, o TeamOptions) error {
	defer listener.Close()
	options := mcpserver.HTTPOptions{Options: g.serverOptions(), Origins: o.Origins, SingleUser: o.SingleUser}
	var source string
	switch {
	case o.NoAuth && (o.TokenFile != "" || o.Token != ""):
		return errors.New("NoAuth rules out a token")
	case o.NoAuth:
		options.Log.Warn("no token is required: whoever can reach this address can use every tool")
	case o.TokenFile == "" && o.Token != "":
		options.Tokens = tokens.Single(o.Token)
		source = "the one that was given"
	default:
		file := cmp.Or(tokens.File(o.TokenFile), tokens.DefaultFile())
		if o.TokenFile == "" {
			if err := file.CreateIfMissing(ctx); err != nil {
				return err
			}
		}
		var err error
		options.Tokens, err = file.Follow(ctx, options.Log)
		if err != nil {
			return err
		}
		source = string(file)
	}
	options.Log.Info("listening", "url", "http://"+listener.Addr().String()+"/mcp", "tokens", source)
	return mcpserver.ServeHTTP(ctx, g.core, listener, options)
}

func (g *Gateway) serverOptions() mcpserver.Options {
	return mcpserver.Options{Log: g.core.Logger(), HostOf: hosts.OfClient}
}
