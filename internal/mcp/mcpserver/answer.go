package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// answer runs a handler, and gives its outcome the form of the client's revision.
func (r *request) answer(ctx context.Context, handle handler) (json.RawMessage, error) {
	started := time.Now()
	var result json.RawMessage
	var err error
	if r.stateless && r.mayNeedInput() {
		result, err = r.inRounds(ctx, handle)
	} else {
		result, err = r.run(ctx, handle, r.ask, r.notify)
	}
	r.logOutcome(ctx, started, result, err)
	switch {
	case err != nil:
		return nil, r.wireError(err)
	case r.stateless:
		return r.label(result), nil
	case r.method == "tools/call":
		return withObjectContent(result), nil
	}
	return result, nil
}

// withObjectContent wraps a structuredContent that is not an object. Only the
// stateless revision allows one, and older clients refuse the whole result.
func withObjectContent(result json.RawMessage) json.RawMessage {
	fields := wire.ParseObject(result)
	value := fields.Get("structuredContent")
	if wire.IsNull(value) || value[0] == '{' {
		return result
	}
	fields.Set("structuredContent", wire.Object{{Key: "result", Value: value}}.JSON())
	return fields.JSON()
}

// run calls a handler. A fault in one request must not end everybody's.
func (r *request) run(ctx context.Context, handle handler, ask askFunc, notify notifyFunc) (result json.RawMessage, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			r.log.Error("panic", "method", r.method, "fault", fault, "stack", string(debug.Stack()))
			result, err = nil, fmt.Errorf("internal error in %s; see Skillgate's log", r.method)
		}
	}()
	r.caller = r.newCaller(ask, notify)
	return handle(r, ctx)
}

// label adds the fields that the stateless revision requires of a result.
func (r *request) label(result json.RawMessage) json.RawMessage {
	fields := wire.ParseObject(result)
	if fields.Get("resultType") != nil {
		return result
	}
	fields.Set("resultType", wire.Quote("complete"))
	if strings.HasSuffix(r.method, "/list") || r.method == "resources/read" || r.method == "skills/get" {
		if fields.Get("ttlMs") == nil {
			fields.Set("ttlMs", json.RawMessage("0"))
		}
		if fields.Get("cacheScope") == nil {
			fields.Set("cacheScope", wire.Quote("private"))
		}
	}
	return fields.JSON()
}

// codeNoResource was replaced by "invalid params" in the stateless revision.
const codeNoResource = -32002

func (r *request) wireError(err error) *wire.Error {
	e := *wire.AsError(err)
	if missing, ok := errors.AsType[*NoResourceError](err); ok {
		e.Code, e.Data = codeNoResource, wire.Encode(object{"uri": missing.URI})
	} else if _, ok := errors.AsType[*gateway.NotFoundError](err); ok {
		e.Code = wire.CodeInvalidParams
	}
	if e.Code == codeNoResource && (r.stateless || r.method == "skills/get") {
		e.Code = wire.CodeInvalidParams
	}
	return &e
}

// logOutcome leaves out arguments, results, URIs and error texts, which may hold secrets.
func (r *request) logOutcome(ctx context.Context, started time.Time, result json.RawMessage, err error) {
	if !r.log.Enabled(ctx, slog.LevelInfo) {
		return
	}
	outcome := "ok"
	switch {
	case ctx.Err() != nil:
		outcome = "cancelled"
	case err != nil:
		outcome = fmt.Sprintf("error %d", r.wireError(err).Code)
	case wire.View(result).Get("isError").Bool():
		outcome = "tool error"
	}
	r.log.LogAttrs(ctx, slog.LevelInfo, "request", r.logID(), slog.String("user", r.user),
		slog.String("method", r.method), slog.String("name", fmt.Sprintf("%.200s", r.subject())),
		slog.String("outcome", outcome), slog.Float64("ms", float64(time.Since(started).Microseconds())/1000))
}
