package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/core/usage"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/servers/pool"
	"github.com/skillgate/skillgate/internal/servers/upstream"
)

// A Call is a request to run a tool.
type Call struct {
	Name      string
	Arguments json.RawMessage
	Meta      json.RawMessage // passed on as _meta
	Task      json.RawMessage // passed on as task
	// ForApp is set for a tool that has an app or is called by one. It is then as in [Run.CallDirect].
	ForApp bool
}

// A Caller is the party on whose behalf a call is made. Every field is optional.
type Caller struct {
	upstream.Caller
	Confirm Confirm // nil where nobody can be asked
	User    string  // whose "always" counts; "" is the one local user

	// Approved is set if the host has asked its user about this very call.
	Approved bool
	// Doubt says why the host may have skipped the question that a ruling on a
	// tool calls for, and what to do about it. It returns "" if there is no doubt.
	Doubt func(policy.Ruling) string
	// Script is set if a host's script makes the call, and so needs the result whole.
	Script bool
	// Unattended is set if Confirm answers for a user who is not there, so that nothing is remembered.
	Unattended bool
	// OutsideHost is set if the user calls by hand and has not named the host. Its
	// rules hold, but its default is for its own servers alone.
	OutsideHost bool
	// Elicit stands in for Ask and Capabilities, for a caller that can only put questions to its user.
	Elicit func(ctx context.Context, server string, params json.RawMessage) (json.RawMessage, error)
	// Dir and Mode are the host's for this call, where they are not the run's.
	Dir, Mode string

	byOwnName bool // the call did not come through capability_call
}

// towards returns the caller as one server sees it.
func (c Caller) towards(server string) upstream.Caller {
	if c.Elicit != nil {
		c.Capabilities = json.RawMessage(`{"elicitation":{"form":{},"url":{}}}`)
		c.Ask = func(ctx context.Context, _ string, params json.RawMessage) (json.RawMessage, error) {
			return c.Elicit(ctx, server, params)
		}
	}
	return c.Caller
}

// A passedError reaches the front end as an error, not the model as a result.
type passedError struct{ error }

func (e passedError) Unwrap() error { return e.error }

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
	if call.ForApp {
		return r.CallDirect(ctx, call, caller)
	}
	switch call.Name {
	case Catalog, Discover:
		lookUp := r.search
		if call.Name == Discover {
			lookUp = r.discover
		}
		result, err := lookUp(ctx, call, caller)
		r.g.recorder().Saved(usage.Lookups, -len(result))
		return result, err
	case SkillShow:
		return r.showSkill(ctx, call, caller)
	case CallTool:
		return r.callByName(ctx, call, caller)
	}
	return r.callNative(ctx, call, caller)
}

// CallDirect runs a catalog tool for the user, whether it is active or not. The
// result is the server's own, whole. Every failure but the tool's isError is an error.
func (r *Run) CallDirect(ctx context.Context, call Call, caller Caller) (json.RawMessage, error) {
	e, err := r.findTool(ctx, call.Name, &caller)
	if err != nil {
		return nil, r.g.reportRefusal(call.Name, err)
	}
	caller.byOwnName = true
	return r.run(ctx, e, call, caller)
}

// findForModel is like findTool, but does not find a tool that only its app may call.
func (r *Run) findForModel(ctx context.Context, name string, caller *Caller) (catalog.Entry, error) {
	e, err := r.findTool(ctx, name, caller)
	if e.AppOnly {
		return catalog.Entry{}, &NotFoundError{Kind: route.Tool, Name: name}
	}
	return e, err
}

func (r *Run) callNative(ctx context.Context, call Call, caller Caller) (json.RawMessage, error) {
	e, err := r.findForModel(ctx, call.Name, &caller)
	if err != nil {
		return nil, r.g.reportRefusal(call.Name, err)
	}
	if !r.keepActive(e.Name) && !r.g.Off() && !isResultReader(e) && !e.NamedBy(r.g.Config().AlwaysOn) {
		return nil, fmt.Errorf("%s is not active in this run; call it through %s", e.Name, CallTool)
	}
	caller.byOwnName = true
	result, err := r.run(ctx, e, call, caller)
	return r.forModel(e, result, err, caller)
}

func (r *Run) callByName(ctx context.Context, call Call, caller Caller) (json.RawMessage, error) {
	name, fields, err := namedArguments(call)
	if err != nil {
		return nil, err
	}
	e, err := r.findForModel(ctx, name, &caller)
	if err != nil {
		return nil, r.g.reportRefusal(name, err)
	}
	if e.NamedBy(r.g.Config().NativeOnly) {
		return nil, fmt.Errorf("%s runs only under its own name, so that the user's rules for it apply; "+
			"activate it with %s, then call it from your tool list", e.Name, Discover)
	}
	call.Arguments = fields.Get("arguments")
	// Dropping stray arguments would turn a slip into a call without any.
	if i := slices.IndexFunc(fields, func(m wire.Member) bool { return m.Key != "name" }); i >= 0 && call.Arguments == nil {
		return nil, fmt.Errorf(`the tool's own arguments, such as %q, go inside "arguments"`, fields[i].Key)
	}

	result, err := r.run(ctx, e, call, caller)
	result, err = withSchemaIfNeeded(e, call.Arguments, result, err)
	return r.forModel(e, result, err, caller)
}

// forModel keeps a large result or error aside, and adds what the model has not been told yet.
func (r *Run) forModel(e catalog.Entry, result json.RawMessage, err error, caller Caller) (json.RawMessage, error) {
	if refusal, ok := errors.AsType[*wire.Error](err); ok && r.tooLarge(len(refusal.Message)+len(refusal.Data), caller) {
		result, err = ErrorResult(refusal.Message+"\n"+string(refusal.Data)), nil
	}
	if err != nil || isResultReader(e) {
		return result, err
	}
	if r.tooLarge(len(result), caller) {
		typed := caller.byOwnName && wire.ParseObject(e.Definition).Get("outputSchema") != nil
		result = r.shorten(result, typed, caller)
	}
	if r.owesBriefing(e) {
		result = wire.WithText(result, strings.TrimSpace(r.brief(e.Server)))
	}
	return result, nil
}

func (r *Run) run(ctx context.Context, e catalog.Entry, call Call, caller Caller) (result json.RawMessage, err error) {
	use := e.Use()
	if use.Arguments, err = argumentObject(call.Arguments); err != nil {
		return nil, err
	}
	if isResultReader(e) {
		return r.readResult(ctx, use.Arguments, caller)
	}
	settings := r.g.Settings() // the server that runs is the one that was authorized
	event := Event{Kind: ToolEvent, Name: e.Name, Server: e.Server}
	event.Ruling, err = r.Authorize(ctx, use, e.Default(settings.Config), caller)

	began := time.Now()
	if server := settings.Pool.Get(e.Server); err == nil && server != nil {
		event.Ruling, err = r.authorizeAsListedNow(ctx, server, use, event.Ruling, caller)
	}
	if err == nil {
		r.noteCalled(e.Name)
		call.Arguments = use.Arguments
		result, err = r.g.execute(ctx, settings, e, call, caller)
	}
	event.Bytes = len(result)
	event.Failed = isError(result)
	r.g.report(event, began, err)
	if err == nil && !event.Failed {
		r.noteUsed(e)
	}
	return result, err
}

// authorizeAsListedNow starts a tool's server. If that shows the cached
// definition to be out of date, the use is authorized again.
func (r *Run) authorizeAsListedNow(ctx context.Context, server *pool.Server, use policy.Use, earlier policy.Ruling, caller Caller) (policy.Ruling, error) {
	if err := server.Start(ctx, caller.towards(server.Name)); err != nil {
		return earlier, err
	}
	s := r.g.known()
	e, listed := s.Find(route.Tool, use.Tool)
	if !listed || bytes.Equal(e.Definition, use.Definition) {
		return earlier, nil
	}
	use.Definition = e.Definition
	caller.Approved = earlier.Verdict == policy.Ask // then the user has just agreed to this very call
	return r.Authorize(ctx, use, e.Default(s.Config), caller)
}

func (g *Gateway) execute(ctx context.Context, settings *live.Settings, e catalog.Entry, call Call, caller Caller) (json.RawMessage, error) {
	if e.Server == "" {
		handler, _ := g.handlers.Load(e.Name)
		return handler.(Handler)(ctx, call.Arguments)
	}
	server := settings.Pool.Get(e.Server)
	if server == nil {
		return nil, fmt.Errorf("server %q has just left the configuration", e.Server)
	}

	params := wire.Object{{Key: "name", Value: wire.Quote(e.Tool)}, {Key: "arguments", Value: call.Arguments}}
	if !wire.IsNull(call.Meta) {
		params.Set("_meta", call.Meta)
	}
	if !wire.IsNull(call.Task) {
		params.Set("task", call.Task)
	}
	result, err := server.Request(ctx, "tools/call", params.JSON(), caller.towards(e.Server))
	if _, fromServer := errors.AsType[*wire.Error](err); !fromServer {
		return result, err
	}

	// The call may have come from a list that was out of date.
	pool.CatchUp(ctx, []*pool.Server{server})
	s := g.known()
	if _, listed := s.Find(route.Tool, e.Name); !listed {
		return nil, fmt.Errorf("server %q has removed that tool: %w", e.Server, notFound(s, g.judge(s.Config, "", ""), route.Tool, e.Name))
	}
	return nil, passedError{err}
}
