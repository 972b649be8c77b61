package mcpserver

import (
	"context"
	"encoding/json"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// The methods that are handled in more than one place.
const (
	elicit          = "elicitation/create"
	progress        = "notifications/progress"
	logMessage      = "notifications/message"
	resourceUpdated = "notifications/resources/updated"
)

// greetingTime bounds how long a handshake waits for servers.
const greetingTime = 1500 * time.Millisecond

// extensionMethods are those that the SDK does not know.
var extensionMethods = []string{"skills/list", "skills/get", "tasks/get", "tasks/result", "tasks/cancel"}

// A request is one message from a client, and what is known of its sender.
type request struct {
	*client
	session *mcp.ServerSession
	method  string
	params  wire.Object

	revision     string          // if it names one
	stateless    bool            // it is of revision 2026-07-28 or later
	capabilities json.RawMessage // the client's, as far as they can be relayed
	program      string          // the client's own name
	user         string          // the name of its token, if that has one
	caller       gateway.Caller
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

// receive is the middleware through which every message from the client passes.
func (c *client) receive(sdk mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, message mcp.Request) (mcp.Result, error) {
		r := c.newRequest(message.GetSession().(*mcp.ServerSession), method, keptParams(message))
		r.user = message.GetExtra().Header.Get(userKey)
		r.greet()
		if handle := handlerFor(method); handle != nil {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(c.life, cancel)()
			result, err := r.answer(ctx, handle)
			if err != nil {
				return nil, err
			}
			return &rawResult{RawMessage: result}, nil
		}
		result, err := sdk(ctx, method, message)
		if err != nil {
			return nil, err
		}
		return r.follow(ctx, result), nil
	}
}

func (c *client) newRequest(session *mcp.ServerSession, method string, params json.RawMessage) *request {
	r := &request{client: c, session: session, method: method, params: wire.ParseObject(params)}
	meta := wire.ParseObject(r.params.Get("_meta"))
	r.revision = wire.Text(meta.Get(wire.MetaVersion))
	switch hello := c.hello.Load(); {
	case r.revision >= wire.Stateless:
		r.stateless = true
		r.introduce(meta.Get(wire.MetaCapabilities), meta.Get(wire.MetaClientInfo))
	case method == "initialize":
		r.introduce(r.params.Get("capabilities"), r.params.Get("clientInfo"))
	case hello != nil && !hello.stateless:
		r.capabilities, r.program = hello.capabilities, hello.program
	}
	return r
}

// routineRequest returns a request that the SDK would let through unchanged,
// being of the revision that the client has already been served in, or else nil.
func (c *client) routineRequest(m *jsonrpc.Request) *request {
	hello := c.hello.Load()
	if hello == nil || !hello.stateless && !c.isInitialized() {
		return nil
	}
	r := c.newRequest(hello.session, m.Method, m.Params)
	meta := wire.ParseObject(r.params.Get("_meta"))
	if r.params == nil || r.revision != hello.revision || r.stateless && meta.Get(wire.MetaCapabilities) == nil {
		return nil
	}
	c.start(r)
	return r
}

func (r *request) introduce(capabilities, info json.RawMessage) {
	relayed := wire.ParseObject(capabilities)
	relayed.Delete("tasks") // the SDK cannot send a client the requests that follow up a task
	r.capabilities, r.program = relayed.JSON(), wire.Text(wire.ParseObject(info).Get("name"))
}

// greet attaches a client at the first request that shows it to be staying.
func (r *request) greet() {
	if r.method == "initialize" || r.method == "subscriptions/listen" || r.stateless && r.id == "" {
		r.attach(r)
		r.start(r)
	}
	if r.method == "subscriptions/listen" {
		r.presumeListed(toolList, promptList, resourceList)
	}
}

// follow does the gateway's part of a message that the SDK has handled.
func (r *request) follow(ctx context.Context, result mcp.Result) mcp.Result {
	switch result := result.(type) {
	case *mcp.InitializeResult:
		result.Instructions = r.guide(ctx)
		r.presumeListed(toolList)
		return withTasks(result)
	case *mcp.DiscoverResult:
		result.Instructions, result.CacheScope = r.guide(ctx), "private"
	}
	switch r.method {
	case "logging/setLevel":
		r.mu.Lock()
		r.logLevel = wire.Text(r.params.Get("level"))
		r.mu.Unlock()
	case "notifications/roots/list_changed":
		if !r.shared {
			for _, server := range r.g.Settings().Pool.All() {
				server.Notify(ctx, r.method, nil)
			}
		}
	}
	return result
}

func (r *request) guide(ctx context.Context) string {
	if r.g.Off() {
		// The full index has every server's instructions, which on an empty cache
		// are worth a moment but no more: the client is still starting.
		ctx, cancel := context.WithTimeout(ctx, greetingTime)
		defer cancel()
		r.g.Snapshot(ctx, live.Settled)
	}
	return r.g.Guide()
}

// subject names the tool, prompt or resource that the request is about.
func (r *request) subject() string {
	name := wire.Text(r.params.Get("name"))
	if name == gateway.CallTool {
		return wire.Text(wire.ParseObject(r.params.Get("arguments")).Get("name"))
	}
	return name
}
