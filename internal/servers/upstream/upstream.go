// Package upstream is the gateway's MCP client. It starts a server when it is
// first needed, lists what it offers and relays requests to it, over stdio,
// streamable HTTP or the older SSE transport.
//
// Callers see one protocol whichever revision the server speaks, and payloads
// stay raw JSON throughout.
//
// A [Server] outlives its sessions, each of which is one run of the process or
// one connection. A session matches replies to calls, and a link carries its
// messages.
package upstream

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// What applies where a server's definition gives no time.
const (
	defaultTimeout      = 10 * time.Minute
	defaultStartTimeout = 30 * time.Second
)

// Options configure a [Server]. Every field is optional.
type Options struct {
	// Host returns the standing client, which gets what a server asks or says
	// outside a call, and every resource update.
	Host func() Caller
	// OnListing is called each time the server starts or its lists change,
	// and before List returns.
	OnListing func(Listing)
	// Cached returns what OnListing was last given, in any process. A server that
	// starts with only some of those tools is given time to bring the rest.
	Cached func() (Listing, bool)
	// OnFailure is called each time the server fails to start.
	OnFailure func(err error, took time.Duration)
	Logger    *slog.Logger
	Version   string // the gateway's, as told to servers
}

// A Caller is the party on whose behalf a request is made. Every field is optional.
type Caller struct {
	// ID tells apart the clients of a shared gateway. The local user has none.
	ID string
	// Capabilities are the MCP client capabilities that Ask can serve.
	Capabilities json.RawMessage
	// LogLevel is the least severe level of log message wanted, if any is.
	LogLevel string
	// Ask answers a server's request for elicitation, roots or sampling. Its
	// context can outlast the call, while the same party has others under way.
	Ask func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error)
	// Notify receives notifications. Those of a call come in order, before its
	// result, and progress carries the caller's own token.
	Notify func(ctx context.Context, method string, params json.RawMessage)
}

// capabilityFor names the client capability that a server's request needs.
func capabilityFor(method string) string {
	switch method {
	case "elicitation/create":
		return "elicitation"
	case "sampling/createMessage":
		return "sampling"
	case "roots/list":
		return "roots"
	}
	return ""
}

func (c Caller) serves(method string) bool {
	needed := capabilityFor(method)
	return c.Ask != nil && (needed == "" || wire.ParseObject(c.Capabilities).Get(needed) != nil)
}

func (c Caller) ask(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	if !c.serves(method) {
		return nil, wire.Errorf(wire.CodeMethodNotFound, "the client does not support %s", method)
	}
	return c.Ask(ctx, method, params)
}

func (c Caller) notify(ctx context.Context, m wire.Message) {
	if c.Notify != nil {
		c.Notify(ctx, m.Method, m.Params)
	}
}
