package sdk

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// Ask sends the client a request, and waits for its answer. Over HTTP it goes
// on the stream of the request that ctx comes from.
func (c *Conn) Ask(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	result, err := c.sendRaw(ctx, method, params)
	if err != nil {
		return nil, wire.AsError(err)
	}
	return keptResult(result), nil
}

// Notify sends a notification in the same way. A client that has gone, or has
// no stream open, misses it.
func (c *Conn) Notify(ctx context.Context, method string, params json.RawMessage) {
	_, _ = c.sendRaw(ctx, method, params)
}

func (c *Conn) sendRaw(ctx context.Context, method string, params json.RawMessage) (mcp.Result, error) {
	if wire.IsNull(params) {
		params = json.RawMessage("{}")
	}
	return c.send(ctx, method, &mcp.ServerRequest[*rawParams]{Session: c.session.Load(), Params: &rawParams{RawMessage: params}})
}

// ListChanged tells a stateless client, if it listens for that, of a change to
// its "tools", "prompts" or "resources".
func (c *Conn) ListChanged(ctx context.Context, list string) {
	switch session := c.session.Load(); list {
	case "tools":
		_ = session.NotifyToolListChanged(ctx, nil)
	case "prompts":
		_ = session.NotifyPromptListChanged(ctx, nil)
	case "resources":
		_ = session.NotifyResourceListChanged(ctx, nil)
	}
}

// ResourceUpdated tells a stateless client, if it listens for that, of an update.
func (c *Conn) ResourceUpdated(ctx context.Context, uri string) {
	_ = c.session.Load().NotifyResourceUpdated(ctx, &mcp.ResourceUpdatedNotificationParams{URI: uri})
}
