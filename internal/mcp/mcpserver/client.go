package mcpserver

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/version"
)

// maxQueued bounds the notifications that wait for a client which does not read.
const maxQueued = 256

// A client is the other end of one connection: the stdio pipe, an HTTP session,
// or a single HTTP request that has no session.
type client struct {
	*server
	id   string // "" on stdio
	runs runs
	sdk  *mcp.Server
	send mcp.MethodHandler // the SDK's, for messages to the client

	hello       atomic.Pointer[request] // the request that attached it
	outbox      chan func(context.Context)
	initialized chan struct{}
	life        context.Context // ends when it leaves, and takes its calls along
	leave       context.CancelFunc
	onEnd       func()

	mu            sync.Mutex
	logLevel      string
	lists         map[list]listState
	subscriptions map[string]subscription // by the URI that the client knows
	tasks         []task                  // that it has begun, the latest last
	approved      map[string]bool         // tools allowed for this connection only
}

// runs tells which run a client's calls belong to.
type runs interface {
	Resolve(meta, arguments json.RawMessage) (*gateway.Run, json.RawMessage)
	Tools() []gateway.Tool
	Close()
}

// oneRun is the runs of a client that no hook reports on.
type oneRun struct{ *gateway.Run }

func (o oneRun) Resolve(_, arguments json.RawMessage) (*gateway.Run, json.RawMessage) {
	return o.Run, arguments
}

func (o oneRun) Close() { o.End() }

func (s *server) newClient(id string, runs runs) *client {
	c := &client{
		server: s, id: id, runs: runs,
		initialized:   make(chan struct{}),
		onEnd:         func() {},
		lists:         map[list]listState{},
		subscriptions: map[string]subscription{},
		approved:      map[string]bool{},
	}
	c.life, c.leave = context.WithCancel(context.Background())
	c.sdk = mcp.NewServer(&mcp.Implementation{Name: "skillgate", Title: "Skillgate", Version: version.String()}, &mcp.ServerOptions{
		Capabilities:              capabilities(),
		SupportedProtocolVersions: revisionsFor(s.g.Config().Host),
		GetSessionID:              func() string { return id },
		InitializedHandler:        func(context.Context, *mcp.InitializedRequest) { close(c.initialized) },
		SubscribeHandler:          c.subscribe,
		UnsubscribeHandler:        c.unsubscribe,
	})
	for _, method := range extensionMethods {
		// The middleware answers; this only has the SDK let the method through.
		_ = mcp.AddReceivingCustomMethod[*mcp.ParamsBase, *mcp.ResultBase](c.sdk, method, nil)
	}
	c.sdk.AddReceivingMiddleware(c.receive)
	c.sdk.AddSendingMiddleware(func(send mcp.MethodHandler) mcp.MethodHandler {
		c.send = send
		return send
	})
	return c
}

func capabilities() *mcp.ServerCapabilities {
	return &mcp.ServerCapabilities{
		Tools:       &mcp.ToolCapabilities{ListChanged: true},
		Prompts:     &mcp.PromptCapabilities{ListChanged: true},
		Resources:   &mcp.ResourceCapabilities{ListChanged: true, Subscribe: true},
		Completions: &mcp.CompletionCapabilities{},
		Logging:     &mcp.LoggingCapabilities{}, //nolint:staticcheck // deprecated, but servers still log
		Extensions:  object{wire.SkillsExtension: object{}},
	}
}

// attach makes the client one that hears of changes, until its connection ends.
func (c *client) attach(r *request) {
	if !c.hello.CompareAndSwap(nil, r) {
		return
	}
	c.outbox = make(chan func(context.Context), maxQueued)
	c.enlist(c)

	go func() {
		_ = r.session.Wait() // how it ended is the transport's to report
		c.leave()
	}()
	go func() {
		defer c.end()
		for {
			select {
			case deliver := <-c.outbox:
				deliver(c.life)
			case <-c.life.Done():
				return
			}
		}
	}()
}

func (c *client) end() {
	c.dismiss(c)
	c.onEnd()
	c.unsubscribeAll()
}

// later queues a delivery to an attached client, so that one which has stopped
// reading holds up nobody else.
func (c *client) later(deliver func(context.Context)) {
	select {
	case c.outbox <- deliver:
	default:
		c.log.Warn("a client is not reading; a notification was dropped", c.logID())
	}
}

// logID identifies the client in logs. Its whole id would open its session.
func (c *client) logID() slog.Attr { return slog.String("client", c.id[:min(len(c.id), 8)]) }

// sendRaw sends a request or a notification. Over HTTP it goes on the stream of
// the request that ctx comes from.
func (c *client) sendRaw(ctx context.Context, session *mcp.ServerSession, method string, params json.RawMessage) (mcp.Result, error) {
	if wire.IsNull(params) {
		params = json.RawMessage("{}")
	}
	return c.send(ctx, method, &mcp.ServerRequest[*rawParams]{Session: session, Params: &rawParams{RawMessage: params}})
}

// notifyLegacy sends a notification to an attached client of a revision with sessions.
func (c *client) notifyLegacy(ctx context.Context, method string, params json.RawMessage) {
	if method != logMessage || wanted(params, c.level()) {
		_, _ = c.sendRaw(ctx, c.hello.Load().session, method, params) // it may have no stream open
	}
}

func (c *client) level() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.logLevel
}

// wanted reports whether a log message is at least as severe as level.
func wanted(message json.RawMessage, level string) bool {
	return wire.Severity(wire.View(message).Get("level").Str) >= wire.Severity(level)
}

func (c *client) isInitialized() bool {
	select {
	case <-c.initialized:
		return true
	default:
		return false
	}
}
