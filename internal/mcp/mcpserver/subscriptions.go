package mcpserver

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// A subscription is a client's interest in one resource.
type subscription struct {
	Location
	listens int // a stateless client may hold it in several at once
}

func (c *client) subscribe(ctx context.Context, message *mcp.SubscribeRequest) error {
	hello, uri := c.hello.Load(), message.Params.URI
	if hello == nil {
		return wire.Errorf(wire.CodeInvalidRequest, "a subscription needs a session; send initialize first")
	}
	at, err := c.resources.Subscribe(ctx, uri, hello.newCaller(hello.ask, hello.notify))
	if err != nil {
		return hello.wireError(err)
	}
	c.mu.Lock()
	old, held := c.subscriptions[uri]
	if hello.stateless {
		c.subscriptions[uri] = subscription{at, old.listens + 1}
	} else {
		c.subscriptions[uri] = subscription{at, 1}
	}
	c.mu.Unlock()
	if held {
		c.resources.Unsubscribe(old.Location) // a client counts once
	}
	return nil
}

func (c *client) unsubscribe(_ context.Context, message *mcp.UnsubscribeRequest) error {
	uri := message.Params.URI
	c.mu.Lock()
	held := c.subscriptions[uri]
	if held.listens--; held.listens > 0 {
		c.subscriptions[uri] = held
	} else {
		delete(c.subscriptions, uri)
	}
	c.mu.Unlock()
	if held.listens == 0 {
		c.resources.Unsubscribe(held.Location)
	}
	return nil
}

func (c *client) unsubscribeAll() {
	c.mu.Lock()
	held := slices.Collect(maps.Values(c.subscriptions))
	clear(c.subscriptions)
	c.mu.Unlock()
	for _, subscription := range held {
		c.resources.Unsubscribe(subscription.Location)
	}
}

// resourceUpdated passes on an update to a resource that the client follows, or to a part of one.
func (c *client) resourceUpdated(params json.RawMessage) {
	updated := wire.View(params).Get("uri").Str
	c.mu.Lock()
	defer c.mu.Unlock()
	for uri, held := range c.subscriptions {
		part, ok := strings.CutPrefix(updated, held.URI)
		if !ok || part != "" && part[0] != '/' && !strings.HasSuffix(held.URI, "/") {
			continue
		}
		c.later(func(ctx context.Context) {
			if hello := c.hello.Load(); hello.stateless {
				_ = hello.session.NotifyResourceUpdated(ctx, &mcp.ResourceUpdatedNotificationParams{URI: uri}) // it may have gone
				return
			}
			fields := wire.ParseObject(params)
			fields.Set("uri", wire.Quote(uri+part))
			c.notifyLegacy(ctx, resourceUpdated, fields.JSON())
		})
	}
}
