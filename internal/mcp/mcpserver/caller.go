package mcpserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/servers/upstream"
)

// answerTime is how long a client has to answer a question.
const answerTime = 30 * time.Minute

type (
	askFunc    = func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error)
	notifyFunc = func(ctx context.Context, method string, params json.RawMessage)
)

// newCaller describes the request's sender to the gateway.
func (r *request) newCaller(ask askFunc, notify notifyFunc) gateway.Caller {
	caller := gateway.Caller{Caller: upstream.Caller{Capabilities: r.capabilities, LogLevel: r.wantedLevel(), Notify: notify}}
	caller.Ask = func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
		// A shared server is told of both modes, whichever this client has.
		mode := cmp.Or(wire.View(params).Get("mode").Str, "form")
		if method == elicit && !elicits(r.capabilities, mode) {
			return nil, wire.Errorf(wire.CodeInvalidParams, "the client does not support elicitation in %.20q mode", mode)
		}
		return ask(ctx, method, params)
	}
	if r.shared {
		caller.ID = r.id
		caller.User = "token " + r.owner
		if r.stateless && r.user != "" {
			caller.ID = caller.User // which ties one person's separate requests together
		}
	}
	if elicits(r.capabilities, "form") {
		caller.Confirm = r.confirm
	}
	return caller
}

func (r *request) wantedLevel() string {
	if r.stateless {
		return wire.Text(r.meta.Get(wire.MetaLogLevel))
	}
	return r.level()
}

// serves reports whether a client with these capabilities answers a server's request.
func serves(capabilities json.RawMessage, method string) bool {
	capability, _, _ := strings.Cut(method, "/")
	return wire.View(capabilities).Get(capability).IsObject()
}

// elicits reports whether a client has a mode of elicitation. One that names none has forms.
func elicits(capabilities json.RawMessage, mode string) bool {
	modes := wire.View(capabilities).Get("elicitation")
	return modes.IsObject() && (wire.ParseObject([]byte(modes.Raw)).Get(mode) != nil || mode == "form" && !modes.Get("url").Exists())
}

// ask sends the client a request and waits for its answer.
func (r *request) ask(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	if r.stateless {
		return nil, wire.Errorf(wire.CodeMethodNotFound, "the client cannot be asked during %s", r.method)
	}
	fields := wire.ParseObject(params)
	if wire.Text(fields.Get("mode")) == "url" && fields.Get("elicitationId") == nil {
		fields.Set("elicitationId", wire.Quote(rand.Text())) // which only the older revision has, and requires
		params = fields.JSON()
	}
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	return r.conn.Ask(ctx, method, params)
}

// notify passes on what a server says about the request.
func (r *request) notify(ctx context.Context, method string, params json.RawMessage) {
	level := r.wantedLevel()
	switch {
	case method == logMessage && !isSevereEnough(params, level):
	case r.stateless && method != progress && (method != logMessage || level == ""):
	default:
		r.conn.Notify(ctx, method, params)
	}
}
