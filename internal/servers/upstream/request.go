package upstream

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// maxRounds bounds how often one request may come back for more input.
const maxRounds = 100

// request makes a caller's request in the form that the server's revision needs.
func (s *session) request(ctx context.Context, method string, params wire.Object, c Caller) (json.RawMessage, error) {
	switch method {
	case "tools/call":
		if wire.IsNull(params.Get("arguments")) {
			params.Set("arguments", json.RawMessage("{}"))
		}
		if err := s.awaitTool(ctx, params.Get("name")); err != nil {
			return nil, err
		}
	case "resources/subscribe":
		return s.subscribe(ctx, params, c)
	case "resources/unsubscribe":
		return s.unsubscribe(ctx, params, c)
	}
	if s.stateless() {
		return s.converse(ctx, method, params, c)
	}
	s.lowerLogLevel(ctx, c.LogLevel)
	return s.call(ctx, method, params, &c)
}

// converse repeats a stateless request for as long as the server asks for input.
func (s *session) converse(ctx context.Context, method string, params wire.Object, c Caller) (json.RawMessage, error) {
	for round := range maxRounds {
		raw, err := s.call(ctx, method, params, &c)
		if err != nil {
			return nil, err
		}
		result := wire.ParseObject(raw)
		if wire.Text(result.Get("resultType")) != "input_required" {
			return withoutProtocol(result), nil
		}
		answers, err := s.gather(ctx, wire.ParseObject(result.Get("inputRequests")), c)
		if err != nil {
			return nil, err
		}
		params.Delete("inputResponses", "requestState")
		if state := result.Get("requestState"); state != nil {
			params.Set("requestState", state)
		}
		if answers != nil {
			params.Set("inputResponses", answers.JSON())
		} else {
			sleep(ctx, time.Duration(round)*50*time.Millisecond) // the server is busy
		}
	}
	return nil, fmt.Errorf("%s still needs input after the limit of %d rounds", method, maxRounds)
}

func (s *session) gather(ctx context.Context, questions wire.Object, c Caller) (wire.Object, error) {
	var answers wire.Object
	for _, question := range questions {
		fields := wire.ParseObject(question.Value)
		method := wire.Text(fields.Get("method"))
		asked := c
		if !c.serves(method) && c.ID == "" {
			asked = s.server.options.Host()
		}
		answer, err := asked.ask(ctx, method, fields.Get("params"))
		if err != nil {
			return nil, fmt.Errorf("its %s went unanswered: %w", method, err)
		}
		answers.Set(question.Key, answer)
	}
	return answers, nil
}

// withoutProtocol removes from a result what concerns only this connection.
func withoutProtocol(result wire.Object) json.RawMessage {
	if wire.Text(result.Get("resultType")) == "complete" {
		result.Delete("resultType")
	}
	return withoutMeta(result, wire.MetaServerInfo).JSON()
}

func withoutMeta(fields wire.Object, key string) wire.Object {
	if meta := wire.ParseObject(fields.Get("_meta")); meta.Get(key) != nil {
		meta.Delete(key)
		setMeta(&fields, meta)
	}
	return fields
}

func setMeta(fields *wire.Object, meta wire.Object) {
	if len(meta) == 0 {
		fields.Delete("_meta")
	} else {
		fields.Set("_meta", meta.JSON())
	}
}

func progressToken(params wire.Object) json.RawMessage {
	return wire.ParseObject(params.Get("_meta")).Get("progressToken")
}

// stamp encodes params with the _meta of this connection. The request's id
// stands in for the progress token, since two callers may use the same one.
func (s *session) stamp(params wire.Object, id json.RawMessage, c *call) json.RawMessage {
	meta := wire.ParseObject(params.Get("_meta"))
	meta.Delete(wire.MetaVersion, wire.MetaClientInfo, wire.MetaCapabilities, wire.MetaLogLevel)
	if c.token != nil {
		meta.Set("progressToken", id)
	}
	if s.stateless() {
		capabilities := s.capabilities
		if c.caller != nil && (c.caller.Capabilities != nil || c.caller.ID != "") {
			capabilities = wire.ParseObject(c.caller.Capabilities).JSON()
		}
		meta.Set(wire.MetaVersion, wire.Quote(wire.Stateless))
		meta.Set(wire.MetaClientInfo, s.clientInfo())
		meta.Set(wire.MetaCapabilities, capabilities)
		if c.caller != nil && c.caller.LogLevel != "" {
			meta.Set(wire.MetaLogLevel, wire.Quote(c.caller.LogLevel))
		}
	}
	params = slices.Clone(params)
	setMeta(&params, meta)
	return params.JSON()
}

// lowerLogLevel has the server log from level up, unless it does so already.
// The level holds for the whole session, so each caller filters for itself.
func (s *session) lowerLogLevel(ctx context.Context, level string) {
	if level == "" || !s.offers("logging").Exists() {
		return
	}
	s.mu.Lock()
	lower := s.logLevel == "" || wire.Severity(level) < wire.Severity(s.logLevel)
	if lower {
		s.logLevel = level
	}
	s.mu.Unlock()
	if lower {
		ctx, cancel := context.WithTimeout(ctx, optionalWait)
		defer cancel()
		_, _ = s.call(ctx, "logging/setLevel", wire.Object{{Key: "level", Value: wire.Quote(level)}}, nil) // the request matters more than its logs
	}
}
