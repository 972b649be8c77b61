package gateway

import (
	"context"
	"encoding/json"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/results"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/core/usage"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// resultReader is the tool that reads on in a large result. It is in no
// catalog, and no rule applies to it: the call that gave the result has passed them.
func resultReader() catalog.Entry {
	return catalog.Entry{
		Kind: route.Tool, Name: results.Name, Definition: json.RawMessage(results.Definition),
		Description: wire.View([]byte(results.Definition)).Get("description").Str,
	}
}

func isResultReader(e catalog.Entry) bool { return e.Name == results.Name && e.Server == "" }

// keepsAside reports whether large results are kept from the caller, as they are where that is a model.
func (r *Run) keepsAside() bool { return !r.g.Off() && (r.owned || r.g.Config().Host != "") }

func (r *Run) shelf(caller Caller) results.Shelf {
	return results.Shelf{
		Dir: config.ResultsDir(), Limit: r.g.Config().MaxResultBytes,
		Owner: string(wire.Encode([]string{r.g.user, caller.User, r.State().Conversation})),
	}
}

func (r *Run) tooLarge(size int, caller Caller) bool {
	limit := r.g.Config().MaxResultBytes
	return limit > 0 && size > limit && !caller.Script && r.keepsAside()
}

// shorten keeps a large result aside. Typed says that the client has the tool's outputSchema.
func (r *Run) shorten(result json.RawMessage, typed bool, caller Caller) json.RawMessage {
	short, err := r.shelf(caller).Shorten(result, typed)
	if err != nil {
		r.g.options.Logger.Warn("a large result goes out whole", "error", err)
	}
	r.g.recorder().Saved(usage.Results, results.Saving(result, short))
	return short
}

func (r *Run) readResult(ctx context.Context, arguments json.RawMessage, caller Caller) (json.RawMessage, error) {
	text, err := r.shelf(caller).Read(ctx, arguments)
	if err != nil {
		return nil, err
	}
	r.g.recorder().Saved(usage.Results, -len(text))
	return TextResult(text), nil
}
