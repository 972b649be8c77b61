package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// A connection is one client's session.
type connection struct {
	server *server

	mu           sync.Mutex
	standing     func([]byte) // sends what belongs to no request
	capabilities json.RawMessage
	subscribed   map[string]bool
	running      map[string]*request
	questions    map[string]chan wire.Message
	asked        int
}

// A request is a client's request, and the way back to the client.
type request struct {
	wire.Message
	*connection
	params gjson.Result
	header http.Header
	send   func([]byte)
	ctx    context.Context
	cancel context.CancelFunc
}

// accept takes in a message, and returns it if it is a request to serve.
func (c *connection) accept(line []byte, send func([]byte)) *request {
	record(line)
	m, err := wire.Parse(line)
	if err != nil {
		log.Fatalf("the client sent %.200q: %v", line, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	params := wire.View(m.Params)
	switch {
	case faulty("mute"):
	case m.Method == "":
		if answer := c.questions[string(m.ID)]; answer != nil {
			answer <- m
		}
	case m.Method == "notifications/cancelled":
		if r := c.running[params.Get("requestId").Raw]; r != nil {
			r.cancel()
		}
	case m.ID != nil:
		r := &request{Message: m, connection: c, params: params, send: send}
		r.ctx, r.cancel = context.WithCancel(context.Background())
		c.running[string(m.ID)] = r
		return r
	}
	return nil
}

func (r *request) meta(key string) gjson.Result { return r.params.Get("_meta." + gjson.Escape(key)) }
func (r *request) stateless() bool              { return r.meta(wire.MetaVersion).Exists() }

// blocks reports whether serving may take a while.
func (r *request) blocks() bool {
	name := r.params.Get("name").Str
	return r.Method == "subscriptions/listen" || name == "sleep" || name == "ask"
}

// errSilent makes a request go unanswered.
var errSilent = errors.New("no reply")

func (r *request) serve() {
	result, err := r.dispatch()
	r.mu.Lock()
	delete(r.running, string(r.ID))
	r.mu.Unlock()
	if errors.Is(err, errSilent) || r.ctx.Err() != nil {
		return
	}
	reply := wire.Message{ID: r.ID, Result: result}
	if err != nil {
		reply.Error = wire.AsError(err)
	} else if r.stateless() && !wire.View(result).Get("resultType").Exists() {
		fields := wire.ParseObject(result)
		fields.Set("resultType", wire.Quote("complete"))
		reply.Result = fields.JSON()
	}
	r.send(reply.Append(nil))
}

func (r *request) notify(method string, params json.RawMessage) {
	r.send(wire.Message{Method: method, Params: params}.Append(nil))
}

// ask sends the client a request, and waits for the response.
func (r *request) ask(method string, params json.RawMessage) (wire.Message, error) {
	answer := make(chan wire.Message, 1)
	r.mu.Lock()
	r.asked++
	id := jsonf(`"q%d"`, r.asked)
	r.questions[string(id)] = answer
	r.mu.Unlock()
	r.send(wire.Message{ID: id, Method: method, Params: params}.Append(nil))
	select {
	case m := <-answer:
		return m, nil
	case <-r.ctx.Done():
		r.notify("notifications/cancelled", jsonf(`{"requestId":%s}`, id))
		return wire.Message{}, errSilent
	}
}

func (c *connection) runs(tool string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Values(c.running)), func(r *request) bool { return r.params.Get("name").Str == tool })
}

// announce tells a client that listens for it of a change to the tools, or
// with a uri to that resource.
func (c *connection) announce(uri string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	m := wire.Message{Method: "notifications/tools/list_changed"}
	filter := "notifications.toolsListChanged"
	var params wire.Object
	if uri != "" {
		m.Method = "notifications/resources/updated"
		filter = fmt.Sprintf("notifications.resourceSubscriptions.#(==%q)", uri)
		params.Set("uri", wire.Quote(uri))
	}
	m.Params = params.JSON()
	if c.capabilities != nil && c.standing != nil && (uri == "" || c.subscribed[uri]) {
		c.standing(m.Append(nil))
	}
	for _, r := range c.running {
		if r.Method == "subscriptions/listen" && r.params.Get(filter).Exists() {
			params.Set("_meta", jsonf(`{%q:%s}`, wire.MetaSubscription, r.ID))
			r.notify(m.Method, params.JSON())
		}
	}
}

func jsonf(format string, args ...any) json.RawMessage { return fmt.Appendf(nil, format, args...) }
