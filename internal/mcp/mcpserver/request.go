package mcpserver

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/mcp/sdk"
)

// The methods that are handled in more than one place.
const (
	elicit          = "elicitation/create"
	progress        = "notifications/progress"
	logMessage      = "notifications/message"
	resourceUpdated = "notifications/resources/updated"
)

// extensionMethods are those that the SDK does not know.
var extensionMethods = []string{"skills/list", "skills/get", "tasks/get", "tasks/result", "tasks/cancel"}

// A request is one message from a client, and what is known of its sender.
type request struct {
	*client
	method string
	params wire.Object
	meta   wire.Object

	revision  string // if it names one
	stateless bool   // it is of revision 2026-07-28 or later
	sender
	caller gateway.Caller
}

// A sender is what a client says of itself.
type sender struct {
	program      string          // its own name
	capabilities json.RawMessage // as far as they can be relayed
	showsApps    bool
	host         *host.Protocol
}

type handler func(*request, context.Context) (json.RawMessage, error)

func handlerFor(method string) handler {
	switch method {
	case "tools/call":
		return (*request).callTool
	case "tools/list":
		return (*request).listTools
	case "prompts/list":
		return (*request).listPrompts
	case "prompts/get":
		return (*request).getPrompt
	case "resources/list":
		return (*request).listResources
	case "resources/templates/list":
		return (*request).listTemplates
	case "resources/read":
		return (*request).readResource
	case "completion/complete":
		return (*request).complete
	case "skills/list":
		return (*request).listSkills
	case "skills/get":
		return (*request).getSkill
	case "tasks/get", "tasks/result", "tasks/cancel":
		return (*request).relayTask
	}
	return nil
}

// Receive is the way of every message from the client.
func (c *client) Receive(method string, params json.RawMessage) sdk.Answer {
	r := c.newRequest(method, params)
	// These show that the client is staying. What some servers offer depends on
	// what it can do, so on stdio none is started before.
	if method == "initialize" || method == "subscriptions/listen" || r.stateless && c.id == "" {
		c.attach(r)
		c.watch(r.capabilities)
	}
	switch method {
	case "subscriptions/listen":
		r.presumeListed(toolList, promptList, resourceList)
	case "logging/setLevel":
		c.setLevel(wire.Text(r.params.Get("level")))
	case "notifications/roots/list_changed":
		if !c.shared {
			for _, server := range c.g.Settings().Pool.All() {
				server.Notify(c.life, method, nil)
			}
		}
	}

	handle := handlerFor(method)
	if handle == nil {
		return nil
	}
	return func(ctx context.Context) (json.RawMessage, error) {
		ctx, cancel := endingWith(ctx, c.life)
		defer cancel()
		return r.answer(ctx, handle)
	}
}

// endingWith returns a context that ends when either of the two does.
func endingWith(ctx, other context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(other, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// Shortcut takes a call that the SDK would let through unchanged, being of the
// revision that the client has already been served in.
func (c *client) Shortcut(params json.RawMessage) sdk.Answer {
	first := c.first.Load()
	if first == nil || !first.stateless && !c.conn.IsInitialized() {
		return nil
	}
	r := c.newRequest("tools/call", params)
	if r.params == nil || r.revision != first.revision || r.stateless && r.meta.Get(wire.MetaCapabilities) == nil {
		return nil
	}
	c.watch(r.capabilities)
	return func(ctx context.Context) (json.RawMessage, error) {
		result, err := r.answer(ctx, (*request).callTool)
		if !gateway.IsCapability(r.subject()) {
			c.afterRelay()
		}
		return result, err
	}
}

func (c *client) newRequest(method string, params json.RawMessage) *request {
	r := &request{client: c, method: method, params: wire.ParseObject(params)}
	r.meta = wire.ParseObject(r.params.Get("_meta"))
	r.revision = wire.Text(r.meta.Get(wire.MetaVersion))
	r.stateless = r.revision >= wire.Stateless
	switch first := c.first.Load(); {
	case r.stateless:
		r.sender = c.identify(r.meta.Get(wire.MetaCapabilities), r.meta.Get(wire.MetaClientInfo))
	case first != nil && !first.stateless:
		r.sender = first.sender
	case method == "initialize":
		r.sender = c.identify(r.params.Get("capabilities"), r.params.Get("clientInfo"))
	default:
		r.sender = c.identify(nil, nil)
	}
	return r
}

func (c *client) identify(capabilities, info json.RawMessage) sender {
	s := sender{
		program:      wire.Text(wire.ParseObject(info).Get("name")),
		capabilities: sdk.Relayable(capabilities),
		showsApps:    declaresApps(capabilities),
	}
	if first := c.first.Load(); first != nil && first.program == s.program {
		s.host = first.host
	} else {
		s.host = new(c.hostOf(s.program, c.g.Config().Host).Protocol)
	}
	return s
}

// run returns the run of a request that is not a tool call.
func (r *request) run() *gateway.Run { return r.runs.Run(r.params.Get("_meta")) }

// relayed returns the params to pass on, without those of the client's own round trips.
func (r *request) relayed() wire.Object {
	params := slices.Clone(r.params)
	params.Delete("requestState", "inputResponses")
	return params
}

// subject names the tool, prompt or resource that the request is about.
func (r *request) subject() string {
	name := wire.Text(r.params.Get("name"))
	if name == gateway.CallTool {
		return wire.Text(wire.ParseObject(r.params.Get("arguments")).Get("name"))
	}
	return name
}
