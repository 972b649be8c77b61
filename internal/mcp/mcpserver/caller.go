package mcpserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/servers/upstream"
)

const (
	// answerTime is how long a client has to answer a question.
	answerTime = 30 * time.Minute
	// shownArguments is how many characters of a call's arguments an approval shows.
	shownArguments = 2000
)

type (
	askFunc    = func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error)
	notifyFunc = func(ctx context.Context, method string, params json.RawMessage)
)

// newCaller describes the request's sender to the gateway.
func (r *request) newCaller(ask askFunc, notify notifyFunc) gateway.Caller {
	caller := gateway.Caller{Caller: upstream.Caller{Capabilities: r.capabilities, LogLevel: r.wantedLevel(), Notify: notify}}
	caller.Ask = func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
		// A shared server is told of both modes, whichever this client has.
		if mode := cmp.Or(wire.View(params).Get("mode").Str, "form"); method == elicit && !elicits(r.capabilities, mode) {
			return nil, wire.Errorf(wire.CodeInvalidParams, "the client does not support elicitation in %.20q mode", mode)
		}
		return ask(ctx, method, params)
	}
	if r.shared {
		caller.ID, caller.User = r.id, "token "+r.user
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
		return wire.Text(wire.ParseObject(r.params.Get("_meta")).Get(wire.MetaLogLevel))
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
	if fields := wire.ParseObject(params); wire.Text(fields.Get("mode")) == "url" && fields.Get("elicitationId") == nil {
		fields.Set("elicitationId", wire.Quote(rand.Text())) // which only the older revision has, and requires
		params = fields.JSON()
	}
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	result, err := r.sendRaw(ctx, r.session, method, params)
	if err != nil {
		return nil, wire.AsError(err)
	}
	return keptResult(result), nil
}

// notify passes on what a server says about the request.
func (r *request) notify(ctx context.Context, method string, params json.RawMessage) {
	level := r.wantedLevel()
	switch {
	case method == logMessage && !wanted(params, level):
	case r.stateless && method != progress && (method != logMessage || level == ""):
	default:
		_, _ = r.sendRaw(ctx, r.session, method, params) // a client that has gone misses nothing
	}
}

// confirm asks the user to approve a call. Where several people may hold the
// same token, one's "always" lasts only for their own connection.
func (r *request) confirm(ctx context.Context, q gateway.Question) (gateway.Answer, error) {
	anonymous := r.shared && r.user == ""
	r.mu.Lock()
	approved := r.approved[q.Tool]
	r.mu.Unlock()
	if approved {
		return gateway.Once, nil
	}

	answer, err := r.caller.Ask(ctx, elicit, approvalForm(q, !anonymous || !r.stateless))
	switch reply := wire.View(answer); {
	case err != nil, reply.Get("action").Str == "cancel": // as a host without a terminal answers
		return gateway.No, &gateway.Refusal{Reason: fmt.Sprintf("%s needs the user's approval, and the question went unanswered. "+
			`If this client cannot show it, the user can move the tool from "ask" to "allow" in %s.`, q.Tool, r.g.Config().Files[0])}
	case reply.Get("action").Str != "accept":
		return gateway.No, nil
	case !reply.Get("content.always").Bool():
		return gateway.Once, nil
	case !anonymous:
		return gateway.Always, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.approved[q.Tool] = true
	return gateway.Once, nil
}

func approvalForm(q gateway.Question, offerAlways bool) json.RawMessage {
	arguments := string(wire.Encode(q.Arguments))
	if shown := fmt.Sprintf("%.*s", shownArguments, arguments); shown != arguments {
		arguments = fmt.Sprintf("%s… (%d more bytes are not shown)", shown, len(arguments)-len(shown))
	}
	fields := object{}
	if offerAlways {
		fields["always"] = object{"type": "boolean", "title": "Always allow " + q.Tool, "default": false}
	}
	return wire.Encode(object{
		"message":         strings.TrimSpace(fmt.Sprintf("Allow %s to run with these arguments?\n%s\n%s", q.Tool, arguments, q.Note())),
		"requestedSchema": object{"type": "object", "properties": fields},
	})
}
