// Package sdk holds all that adapts the official MCP SDK's server, or works
// around it. The SDK does the handshakes, sessions and streams. Payloads pass
// it as raw JSON, so the package's users see none of its types.
package sdk

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/version"
)

// An Answer works out the result of one request.
type Answer func(context.Context) (json.RawMessage, error)

// A Handler serves one client.
type Handler interface {
	// Receive sees every message. It returns nil to leave the message to the SDK.
	Receive(method string, params json.RawMessage) Answer
	// Shortcut is offered each tools/call on stdio, before the SDK has checked
	// it. It returns nil to have the call take the usual way.
	Shortcut(params json.RawMessage) Answer
	// Instructions returns those of the handshake.
	Instructions(context.Context) string
	Subscribe(ctx context.Context, uri string) error
	Unsubscribe(uri string)
}

// Options say what a [Conn] offers.
type Options struct {
	SessionID    string
	NeedsSession bool           // offer no stateless revision
	Extensions   map[string]any // to declare
	Methods      []string       // that the SDK does not know, and should let through
}

// A Conn is the connection to one client: the stdio pipe, an HTTP session, or
// a single HTTP request that has no session.
type Conn struct {
	handler     Handler
	server      *mcp.Server
	send        mcp.MethodHandler
	session     atomic.Pointer[mcp.ServerSession] // from the first message on
	initialized chan struct{}
}

// NewConn returns a connection that a transport has yet to serve.
func NewConn(handler Handler, o Options) *Conn {
	c := &Conn{handler: handler, initialized: make(chan struct{})}
	markInitialized := sync.OnceFunc(func() { close(c.initialized) })
	revisions := slices.DeleteFunc(mcp.SupportedProtocolVersions(), func(revision string) bool {
		return o.NeedsSession && revision >= wire.Stateless
	})
	c.server = mcp.NewServer(&mcp.Implementation{Name: "skillgate", Title: "Skillgate", Version: version.String()}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{
			Tools:       &mcp.ToolCapabilities{ListChanged: true},
			Prompts:     &mcp.PromptCapabilities{ListChanged: true},
			Resources:   &mcp.ResourceCapabilities{ListChanged: true, Subscribe: true},
			Completions: &mcp.CompletionCapabilities{},
			Logging:     &mcp.LoggingCapabilities{}, //nolint:staticcheck // deprecated, but servers still log
			Extensions:  o.Extensions,
		},
		SupportedProtocolVersions: revisions,
		GetSessionID:              func() string { return o.SessionID },
		InitializedHandler:        func(context.Context, *mcp.InitializedRequest) { markInitialized() },
		SubscribeHandler: func(ctx context.Context, r *mcp.SubscribeRequest) error {
			return handler.Subscribe(ctx, r.Params.URI)
		},
		UnsubscribeHandler: func(_ context.Context, r *mcp.UnsubscribeRequest) error {
			handler.Unsubscribe(r.Params.URI)
			return nil
		},
	})
	for _, method := range o.Methods {
		// The middleware answers, so these need no handler.
		_ = mcp.AddReceivingCustomMethod[*mcp.ParamsBase, *mcp.ResultBase](c.server, method, nil)
	}
	c.server.AddReceivingMiddleware(c.receive)
	// Only a middleware is given the function that sends any method.
	c.server.AddSendingMiddleware(func(send mcp.MethodHandler) mcp.MethodHandler {
		c.send = send
		return send
	})
	return c
}

func (c *Conn) receive(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, message mcp.Request) (mcp.Result, error) {
		c.session.Store(message.GetSession().(*mcp.ServerSession))
		if answer := c.handler.Receive(method, keptParams(message)); answer != nil {
			result, err := answer(ctx)
			if err != nil {
				return nil, err
			}
			return &rawResult{RawMessage: result}, nil
		}
		result, err := next(ctx, method, message)
		if err != nil {
			return nil, err
		}
		switch result := result.(type) {
		case *mcp.InitializeResult:
			result.Instructions = c.handler.Instructions(ctx)
			return withTasks(result), nil
		case *mcp.DiscoverResult:
			result.Instructions = c.handler.Instructions(ctx)
			result.CacheScope = "private"
		}
		return result, nil
	}
}

// withTasks declares tasks, for which the SDK has no field, in the revision that has them.
func withTasks(result *mcp.InitializeResult) mcp.Result {
	if result.ProtocolVersion != wire.Handshake {
		return result
	}
	fields := wire.ParseObject(wire.Encode(result))
	declared := wire.ParseObject(fields.Get("capabilities"))
	declared.Set("tasks", json.RawMessage(`{"cancel":{},"requests":{"tools":{"call":{}}}}`))
	fields.Set("capabilities", declared.JSON())
	return &rawResult{RawMessage: fields.JSON()}
}

// Relayable returns a client's capabilities without tasks, since the SDK cannot
// send a client the requests that follow one up.
func Relayable(capabilities json.RawMessage) json.RawMessage {
	fields := wire.ParseObject(capabilities)
	fields.Delete("tasks")
	return fields.JSON()
}

// Initialized is closed when the client has ended its handshake.
func (c *Conn) Initialized() <-chan struct{} { return c.initialized }

// IsInitialized reports whether the client has ended its handshake.
func (c *Conn) IsInitialized() bool {
	select {
	case <-c.initialized:
		return true
	default:
		return false
	}
}

// Wait returns when a connection that has carried a message ends.
func (c *Conn) Wait() { _ = c.session.Load().Wait() } // how it ended is the transport's to report

// Close ends the connection, once its requests have returned.
func (c *Conn) Close() {
	if session := c.session.Load(); session != nil {
		_ = session.Close()
	}
}
