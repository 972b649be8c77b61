package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
		result, err = r.inRoundTrips(ctx, handle)
	} else {
		result, err = r.handle(ctx, handle, r.ask, r.notify)
	}
	r.record(ctx, started, result, err)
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

// handle calls a handler. A fault in one request must not end everybody's.
func (r *request) handle(ctx context.Context, handle handler, ask askFunc, notify notifyFunc) (result json.RawMessage, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			r.log.Error("panic", "method", r.method, "fault", fault, "stack", string(debug.Stack()))
			result = nil
			err = fmt.Errorf("internal error in %s; see Skillgate's log", r.method)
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
	if missing, ok := errors.AsType[noResourceError](err); ok {
		e.Code = codeNoResource
		e.Data = wire.Encode(object{"uri": missing.uri})
	}
	_, unknownName := errors.AsType[*gateway.NotFoundError](err)
	if unknownName || isRefusal(err) || e.Code == codeNoResource && (r.stateless || r.method == "skills/get") {
		e.Code = wire.CodeInvalidParams
	}
	return &e
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*gateway.Refusal](err)
	return refused
}
