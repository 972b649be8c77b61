package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/format/wire"
)

type tool struct {
	name, description, properties string
	run                           func(r *request, args gjson.Result) (json.RawMessage, error)
}

var builtin = []tool{
	{"echo", "Return the arguments as text", `{}`, echo},
	{"raw", "Return the given JSON text as the whole result", `{"result":{"type":"string"}}`,
		func(_ *request, args gjson.Result) (json.RawMessage, error) {
			return json.RawMessage(args.Get("result").Str), nil
		}},
	{"refuse", "Answer with a JSON-RPC error", `{}`,
		func(_ *request, args gjson.Result) (json.RawMessage, error) {
			return nil, &wire.Error{Code: -32099, Message: "refused", Data: json.RawMessage(args.Raw)}
		}},
	{"inspect", "Report the process, the client and the request", `{"env":{"type":"string"},"region":{"type":"string","x-mcp-header":"Region"}}`, inspect},
	{"sleep", "Wait, reporting progress in steps, then echo", `{"ms":{"type":"integer"},"steps":{"type":"integer"}}`, sleep},
	{"ask", "Report progress, ask the client, and return its answer", `{"method":{"type":"string"},"message":{"type":"string"}}`, ask},
	{"log", "Send a log message", `{"text":{"type":"string"}}`,
		func(r *request, args gjson.Result) (json.RawMessage, error) {
			r.notify("notifications/message", jsonf(`{"level":"info","data":%s}`, wire.Quote(args.Get("text").Str)))
			return text("logged"), nil
		}},
	{"big", "Return this many bytes of text", `{"bytes":{"type":"integer"}}`,
		func(_ *request, args gjson.Result) (json.RawMessage, error) {
			return jsonf(`{"content":[{"type":"text","text":"%s"}]}`, strings.Repeat("x", int(args.Get("bytes").Int()))), nil
		}},
	{"stderr", "Write this many bytes to stderr", `{"bytes":{"type":"integer"}}`,
		func(_ *request, args gjson.Result) (json.RawMessage, error) {
			log.Print(strings.Repeat("e", int(args.Get("bytes").Int())))
			return text("written"), nil
		}},
	{"exit", "Crash without replying", `{}`,
		func(*request, gjson.Result) (json.RawMessage, error) {
			log.Fatalf("panic: out of cheese, key %s", os.Getenv("FAKE_SECRET"))
			return nil, errSilent
		}},
	{"change", "Add one tool, remove another, and announce it", `{"add":{"type":"string"},"remove":{"type":"string"}}`, change},
	{"touch", "Announce that a resource was updated", `{"uri":{"type":"string"}}`,
		func(r *request, args gjson.Result) (json.RawMessage, error) {
			r.server.announce(args.Get("uri").Str)
			return text("touched"), nil
		}},
}

func define(name, description, properties string) json.RawMessage {
	return jsonf(`{"name":%s,"description":%q,"inputSchema":{"type":"object","properties":%s}}`, wire.Quote(name), description, properties)
}

func text(s string) json.RawMessage {
	return jsonf(`{"content":[{"type":"text","text":%s}]}`, wire.Quote(s))
}

func (r *request) callTool() (json.RawMessage, error) {
	name, args := r.params.Get("name").Str, r.params.Get("arguments")
	if !args.IsObject() {
		return nil, wire.Errorf(wire.CodeInvalidParams, "arguments must be an object")
	}
	if *warmUp > 0 && !r.server.lists(name) {
		return nil, wire.Errorf(wire.CodeInvalidParams, "no tool %s", name)
	}
	if i := slices.IndexFunc(builtin, func(t tool) bool { return t.name == name }); i >= 0 && !r.server.replaying {
		return builtin[i].run(r, args)
	}
	return echo(r, args)
}

func (s *server) lists(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.tools, func(t json.RawMessage) bool { return wire.View(t).Get("name").Str == name })
}

// echo names the tool that was called in _meta, so that the text is the arguments alone.
func echo(r *request, args gjson.Result) (json.RawMessage, error) {
	return jsonf(`{"content":[{"type":"text","text":%s}],"_meta":{"tool":%s}}`, wire.Quote(args.Raw), r.params.Get("name").Raw), nil
}

func inspect(r *request, args gjson.Result) (json.RawMessage, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return text(string(must(json.Marshal(map[string]any{
		"pid":          os.Getpid(),
		"dir":          must(os.Getwd()),
		"env":          os.Getenv(args.Get("env").Str),
		"stateless":    r.stateless(),
		"capabilities": json.RawMessage(cmp.Or(r.meta(wire.MetaCapabilities).Raw, string(r.capabilities), "null")),
		"params":       r.Params,
		"header":       r.header,
	})))), nil
}

func (r *request) progress(step int64) {
	if token := r.meta("progressToken"); token.Exists() {
		r.notify("notifications/progress", jsonf(`{"progressToken":%s,"progress":%d}`, token.Raw, step))
	}
}

func sleep(r *request, args gjson.Result) (json.RawMessage, error) {
	steps := args.Get("steps").Int()
	for step := range steps + 1 {
		select {
		case <-time.After(time.Duration(args.Get("ms").Int()) * time.Millisecond / time.Duration(steps+1)):
		case <-r.ctx.Done():
			record(fmt.Appendf(nil, "cancelled %s", args.Raw))
			return nil, errSilent
		}
		if step < steps {
			r.progress(step + 1)
		}
	}
	return echo(r, args)
}

// ask returns the client's answer as text, or "error: " and its refusal.
// With "after" it first waits until that tool is running too.
func ask(r *request, args gjson.Result) (json.RawMessage, error) {
	method, message := cmp.Or(args.Get("method").Str, "elicitation/create"), wire.Quote(cmp.Or(args.Get("message").Str, "Who?"))
	params := jsonf("{}")
	switch method {
	case "elicitation/create":
		params = jsonf(`{"message":%s,"requestedSchema":{"type":"object","properties":{"name":{"type":"string"}}}}`, message)
	case "sampling/createMessage":
		params = jsonf(`{"messages":[{"role":"user","content":{"type":"text","text":%s}}],"maxTokens":10}`, message)
	}
	if answer := r.params.Get("inputResponses.q"); answer.Exists() && r.params.Get("requestState").Str == "asked" {
		return text(answer.Raw), nil
	}
	for after := args.Get("after").Str; after != "" && !r.runs(after) && r.ctx.Err() == nil; {
		time.Sleep(time.Millisecond)
	}
	r.progress(1)
	if r.stateless() {
		return jsonf(`{"resultType":"input_required","inputRequests":{"q":{"method":%q,"params":%s}},"requestState":"asked"}`, method, params), nil
	}
	answer, err := r.ask(method, params)
	if answer.Error != nil {
		return text("error: " + answer.Error.Message), nil
	}
	return text(string(answer.Result)), err
}

func change(r *request, args gjson.Result) (json.RawMessage, error) {
	r.server.mu.Lock()
	r.server.tools = slices.DeleteFunc(slices.Clone(r.server.tools), func(t json.RawMessage) bool {
		return wire.View(t).Get("name").Str == args.Get("remove").Str
	})
	if name := args.Get("add").Str; name != "" {
		r.server.tools = append(r.server.tools, define(name, "Added while running", "{}"))
	}
	r.server.mu.Unlock()
	r.server.announce("")
	return text("changed"), nil
}
