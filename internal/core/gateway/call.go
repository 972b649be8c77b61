package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/servers/upstream"
)

// A Call is a request to run a tool.
type Call struct {
	Name      string
	Arguments json.RawMessage
	Meta      json.RawMessage // passed on as _meta
	Task      json.RawMessage // passed on as task
}

// A Caller is the party on whose behalf a call is made. Every field is optional.
type Caller struct {
	upstream.Caller
	Confirm Confirm // nil where nobody can be asked
	User    string  // whose "always" counts; "" is the one local user
}

// A passedError reaches the front end as an error, not the model as a result.
type passedError struct{ error }

// Call runs a tool that the model called: a capability tool, or a native one.
// It returns an MCP result, in which a failure that the model can act on is an
// isError. The error is ctx's, the caller's own from Confirm, or a server's
// [*wire.Error].
func (r *Run) Call(ctx context.Context, call Call, caller Caller) (json.RawMessage, error) {
	result, err := r.dispatch(ctx, call, caller)
	switch passed, isPassed := errors.AsType[passedError](err); {
	case err == nil:
		return result, nil
	case isPassed:
		return nil, passed.error
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return ErrorResult(err.Error()), nil
}

func (r *Run) dispatch(ctx context.Context, call Call, caller Caller) (json.RawMessage, error) {
	switch call.Name {
	case Catalog:
		return r.search(ctx, call)
	case Discover:
		return r.discover(ctx, call)
	case SkillShow:
		return r.showSkill(ctx, call, caller)
	case CallTool:
		return r.callByName(ctx, call, caller)
	}
	return r.callNative(ctx, call, caller)
}

// CallDirect runs a catalog tool for the user, whether it is active or not.
// Every failure but the tool's own isError is an error.
func (r *Run) CallDirect(ctx context.Context, call Call, caller Caller) (json.RawMessage, error) {
	e, err := r.g.findTool(ctx, call.Name, &caller)
	if err != nil {
		return nil, err
	}
	return r.run(ctx, e, call, caller)
}

func (r *Run) callNative(ctx context.Context, call Call, caller Caller) (json.RawMessage, error) {
	e, err := r.g.findTool(ctx, call.Name, &caller)
	if err != nil {
		return nil, err
	}
	if !r.keepActive(e.Name) && !r.g.off && !e.NamedBy(r.g.config.AlwaysOn) {
		return nil, fmt.Errorf("%s is not active in this run; activate it with %s first", e.Name, Discover)
	}
	return r.run(ctx, e, call, caller)
}

func (r *Run) run(ctx context.Context, e catalog.Entry, call Call, caller Caller) (json.RawMessage, error) {
	arguments, err := argumentObject(call.Arguments)
	if err != nil {
		return nil, err
	}
	if err := r.Authorize(ctx, Question{e.Use(), e.Server, arguments}, e.Default(r.g.config), caller); err != nil {
		if _, refused := errors.AsType[*Refusal](err); !refused {
			err = passedError{err}
		}
		return nil, err
	}
	if e.Server == "" {
		return r.g.handler(e.Name)(ctx, arguments)
	}

	params := wire.Object{{Key: "name", Value: wire.Quote(e.Tool)}, {Key: "arguments", Value: arguments}}
	if !wire.IsNull(call.Meta) {
		params.Set("_meta", call.Meta)
	}
	if !wire.IsNull(call.Task) {
		params.Set("task", call.Task)
	}
	result, err := r.g.Server(e.Server).Request(ctx, "tools/call", params.JSON(), caller.Caller)
	if _, fromServer := errors.AsType[*wire.Error](err); !fromServer {
		return result, err
	}
	// The call may have come from a list that was out of date.
	r.g.catchUp(ctx, e.Server)
	c := r.g.Catalog()
	if _, listed := c.Find(route.Tool, e.Name); !listed {
		return nil, fmt.Errorf("server %q has removed that tool: %w", e.Server, notFound(c, route.Tool, e.Name))
	}
	return nil, passedError{err}
}

// ParseArguments checks arguments that a person or a model typed, and that no
// JSON parser has seen yet. None at all mean an empty object.
func ParseArguments(typed []byte) (json.RawMessage, error) {
	var raw json.RawMessage
	if len(bytes.TrimSpace(typed)) > 0 {
		if err := json.Unmarshal(typed, &raw); err != nil {
			return nil, fmt.Errorf("the arguments are not valid JSON: %w", err)
		}
	}
	return argumentObject(raw)
}

// argumentObject returns a call's arguments as a JSON object. Models often send
// one as a string, which is decoded once; nothing else is guessed at.
func argumentObject(raw json.RawMessage) (json.RawMessage, error) {
	if wire.IsNull(raw) {
		return json.RawMessage("{}"), nil
	}
	if raw[0] == '"' {
		if raw = json.RawMessage(wire.Text(raw)); !json.Valid(raw) {
			return nil, errors.New("the arguments are a string that does not hold JSON; send a JSON object")
		}
	}
	if !wire.View(raw).IsObject() {
		return nil, errors.New("the arguments must be a JSON object")
	}
	return raw, nil
}
