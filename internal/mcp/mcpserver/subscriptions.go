package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/servers/pool"
	"github.com/skillgate/skillgate/internal/servers/upstream"
)

// maxSubscriptions bounds those of one client.
const maxSubscriptions = 4096

// A place is a resource on one running server. Two people's own servers may
// have the same name and the same URIs. The server is nil if it sends no updates.
type place struct {
	server *pool.Server
	uri    string
}

// A subscription is a client's interest in one resource.
type subscription struct {
	place
	listens int // a stateless client may hold it in several at once
}

// subscribers counts the clients that follow each place, as its server sees only one.
type subscribers struct {
	mu     sync.Mutex
	counts map[place]int
}

func (s *subscribers) add(at place, change int) (count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts[at] += change
	count = s.counts[at]
	if count == 0 {
		delete(s.counts, at)
	}
	return count
}

// release undoes one subscription, and tells the server if it was the last.
func (s *subscribers) release(at place) {
	if s.add(at, -1) > 0 || at.server == nil || !at.server.Running() {
		return
	}
	// Nobody could act on a failure: updates without a subscriber are dropped.
	params := uriParams(at.uri).JSON()
	_, _ = at.server.Request(context.Background(), "resources/unsubscribe", params, upstream.Caller{})
	if s.add(at, 0) > 0 { // somebody subscribed meanwhile
		_, _ = at.server.Request(context.Background(), "resources/subscribe", params, upstream.Caller{})
	}
}

func uriParams(uri string) wire.Object { return wire.Object{{Key: "uri", Value: wire.Quote(uri)}} }

// Subscribe asks for a resource's updates.
func (c *client) Subscribe(ctx context.Context, uri string) error {
	first := c.first.Load()
	if first == nil {
		return wire.Errorf(wire.CodeInvalidRequest, "a subscription needs a session; send initialize first")
	}
	c.mu.Lock()
	full := len(c.subscriptions) >= maxSubscriptions
	c.mu.Unlock()
	if full {
		return wire.Errorf(wire.CodeInvalidRequest, "the client has its limit of %d subscriptions", maxSubscriptions)
	}
	at, err := c.subscribeUpstream(ctx, uri)
	if err != nil {
		return first.wireError(err)
	}
	c.mu.Lock()
	old, held := c.subscriptions[uri]
	if first.stateless {
		c.subscriptions[uri] = subscription{at, old.listens + 1}
	} else {
		c.subscriptions[uri] = subscription{at, 1}
	}
	c.mu.Unlock()
	if held {
		c.subscribers.release(old.place) // a client counts once
	}
	return nil
}

// subscribeUpstream returns a place that must be released.
func (c *client) subscribeUpstream(ctx context.Context, uri string) (place, error) {
	first := c.first.Load()
	run := first.run()
	_, found, err := c.relay(ctx, run, "resources/subscribe", uriParams(uri), first.newCaller(first.ask, first.notify))
	at := place{c.g.Settings().Pool.Get(found.server), found.uri}
	// The gateway has told the client that it may subscribe, whether or not this server can.
	if _, unheard := errors.AsType[noResourceError](err); err != nil && (!unheard || !c.exists(ctx, run, uri)) {
		return place{}, err
	}
	c.subscribers.add(at, +1)
	return at, nil
}

func (c *client) exists(ctx context.Context, run *gateway.Run, uri string) bool {
	if e, file, ok := c.localSkillAt(ctx, uri); ok {
		return skillFileTest(run)(e, file)
	}
	_, isAlias := parseAlias(uri)
	return (isAlias || c.claimants(uri) != nil) && len(c.locate(ctx, run, uri)) > 0
}

// Unsubscribe undoes one Subscribe.
func (c *client) Unsubscribe(uri string) {
	c.mu.Lock()
	held := c.subscriptions[uri]
	held.listens--
	if held.listens > 0 {
		c.subscriptions[uri] = held
	} else {
		delete(c.subscriptions, uri)
	}
	c.mu.Unlock()
	if held.listens == 0 {
		c.subscribers.release(held.place)
	}
}

func (c *client) unsubscribeAll() {
	c.mu.Lock()
	all := c.subscriptions
	c.subscriptions = map[string]subscription{}
	c.mu.Unlock()
	for _, held := range all {
		c.subscribers.release(held.place)
	}
}

func (c *client) copyOfSubscriptions() map[string]subscription {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.subscriptions)
}

// renewSubscriptions moves those whose server a new configuration has replaced.
func (c *client) renewSubscriptions() {
	for uri, held := range c.copyOfSubscriptions() {
		if held.server != nil && c.g.Settings().Pool.Get(held.server.Name) != held.server {
			c.later(func(ctx context.Context) { c.renew(ctx, uri) })
		}
	}
}

func (c *client) renew(ctx context.Context, uri string) {
	at, err := c.subscribeUpstream(ctx, uri)
	if err != nil {
		return // it is tried again at the next change
	}
	c.mu.Lock()
	surplus := at
	if old, held := c.subscriptions[uri]; held {
		c.subscriptions[uri] = subscription{at, old.listens}
		surplus = old.place
	}
	c.mu.Unlock()
	c.subscribers.release(surplus)
}

// resourceUpdated passes on an update to a resource that the client follows, or to a part of one.
func (c *client) resourceUpdated(from *pool.Server, params json.RawMessage) {
	updated := wire.View(params).Get("uri").Str
	c.mu.Lock()
	defer c.mu.Unlock()
	for uri, held := range c.subscriptions {
		part, ok := strings.CutPrefix(updated, held.uri)
		if held.server != from || !ok || part != "" && part[0] != '/' && !strings.HasSuffix(held.uri, "/") {
			continue
		}
		c.later(func(ctx context.Context) {
			switch {
			case !c.mayUse(from):
			case c.first.Load().stateless:
				c.conn.ResourceUpdated(ctx, uri)
			default:
				fields := wire.ParseObject(params)
				fields.Set("uri", wire.Quote(uri+part))
				c.notifyInSession(ctx, resourceUpdated, fields.JSON())
			}
		})
	}
}
