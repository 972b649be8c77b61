package mcpserver

import (
	"context"
	"encoding/json"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// complete answers completion/complete.
func (r *request) complete(ctx context.Context) (json.RawMessage, error) {
	ref := wire.ParseObject(r.params.Get("ref"))
	locate := r.locateTemplate
	if wire.Text(ref.Get("type")) == "ref/prompt" {
		locate = r.locatePrompt
	}
	server, err := locate(ctx, &ref)
	if err != nil {
		return nil, err
	}
	// The gateway has told the client that it has completions, whether or not this server has.
	const none = `{"completion":{"values":[]}}`
	if server == "" {
		return json.RawMessage(none), nil
	}
	params := r.relayed()
	params.Set("ref", ref.JSON())
	result, err := r.run().Request(ctx, server, r.method, params.JSON(), r.caller)
	if lacksMethod(err) {
		return json.RawMessage(none), nil
	}
	return result, err
}

func lacksMethod(err error) bool {
	return err != nil && wire.AsError(err).Code == wire.CodeMethodNotFound
}
