package mcpserver

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/mcp/sdk"
	"github.com/skillgate/skillgate/internal/servers/pool"
)

const (
	// maxQueued bounds the notifications that wait for a client which does not read.
	maxQueued = 256
	// handshakeTime bounds how long a handshake waits for servers.
	handshakeTime = 1500 * time.Millisecond
)

// A client is the other end of one connection. It is an [sdk.Handler].
type client struct {
	*account
	id   string // "" on stdio
	runs runs
	conn *sdk.Conn

	first  atomic.Pointer[request] // the request that attached it
	outbox chan func(context.Context)
	life   context.Context // ends when it leaves, and takes its calls along
	leave  context.CancelFunc

	mu            sync.Mutex
	logLevel      string
	lists         map[list]listState
	subscriptions map[string]subscription    // by the URI that the client knows
	tasks         []task                     // that it has begun, the latest last
	approved      map[[sha256.Size]byte]bool // the questions that have an "always" for this connection only
}

// runs tells which run a client's calls belong to.
type runs interface {
	Call(context.Context, gateway.Call, gateway.Caller) (json.RawMessage, error)
	Run(meta json.RawMessage) *gateway.Run
	Tools() []gateway.Tool
}

// singleRun is the runs of a client that no hook reports on.
type singleRun struct{ run *gateway.Run }

func (s singleRun) Run(json.RawMessage) *gateway.Run { return s.run }
func (s singleRun) Tools() []gateway.Tool            { return s.run.Tools() }

func (s singleRun) Call(ctx context.Context, call gateway.Call, caller gateway.Caller) (json.RawMessage, error) {
	return s.run.Call(ctx, call, caller)
}

func (a *account) newClient(id string, runs runs) *client {
	c := &client{
		account: a, id: id, runs: runs,
		lists:         map[list]listState{},
		subscriptions: map[string]subscription{},
		approved:      map[[sha256.Size]byte]bool{},
	}
	c.life, c.leave = context.WithCancel(a.valid)
	c.conn = sdk.NewConn(c, sdk.Options{
		SessionID:    id,
		NeedsSession: a.hostOf("", a.g.Config().Host).NeedsSession,
		Extensions:   object{wire.SkillsExtension: object{}, appsExtension: object{"mimeTypes": []string{appMediaType}}},
		Methods:      extensionMethods,
	})
	return c
}

// Instructions returns the guide.
func (c *client) Instructions(ctx context.Context) string {
	if c.g.Off() {
		// The full index has every server's instructions, which on an empty cache
		// are worth a moment but no more: the client is still starting.
		ctx, cancel := context.WithTimeout(ctx, handshakeTime)
		defer cancel()
		c.g.Snapshot(ctx, live.Settled)
	}
	if first := c.first.Load(); first != nil && !first.stateless {
		first.presumeListed(toolList)
	}
	c.g.NoteConversation()
	return c.g.Guide()
}

// attach makes the client one that hears of changes, until its connection ends.
func (c *client) attach(r *request) {
	if !c.first.CompareAndSwap(nil, r) {
		return
	}
	c.outbox = make(chan func(context.Context), maxQueued)
	c.addClient(c)

	go func() {
		c.conn.Wait()
		c.leave()
	}()
	go func() {
		for {
			select {
			case deliver := <-c.outbox:
				deliver(c.life)
			case <-c.life.Done():
				c.removeClient(c)
				c.unsubscribeAll()
				return
			}
		}
	}()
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

// mayUse reports whether this very server is one of the client's, as the rules stand now.
func (c *client) mayUse(server *pool.Server) bool {
	own, err := c.g.NewRun().Server(server.Name, gateway.Caller{})
	return err == nil && own == server
}

// logID identifies the client in logs. Its whole id would open its session.
func (c *client) logID() slog.Attr { return slog.String("client", c.id[:min(len(c.id), 8)]) }

// notifyInSession sends a notification to an attached client of a revision with sessions.
func (c *client) notifyInSession(ctx context.Context, method string, params json.RawMessage) {
	if method != logMessage || isSevereEnough(params, c.level()) {
		c.conn.Notify(ctx, method, params)
	}
}

func (c *client) level() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.logLevel
}

func (c *client) setLevel(level string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.logLevel = level
}

func isSevereEnough(message json.RawMessage, level string) bool {
	return wire.Severity(wire.View(message).Get("level").Str) >= wire.Severity(level)
}
