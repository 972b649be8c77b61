// Package serve_test tests "skillgate serve" through the built binary.
package serve_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

const (
	oldest   = "2025-06-18"
	patience = time.Minute

	canDoAll = `{"elicitation":{"form":{},"url":{}},"sampling":{},"roots":{"listChanged":true}}`
	canAsk   = `{"elicitation":{}}`
)

// A peer is an MCP client that shows the bytes which it receives.
type peer struct {
	t            testing.TB
	revision     string
	name         string
	capabilities string
	answer       func(method string, params gjson.Result) string // a server's request
	greeting     gjson.Result

	send func(wire.Message)

	mu      sync.Mutex
	lastID  int
	pending map[string]chan wire.Message
	heard   []wire.Message // every message, in order
	session string
}

func newPeer(t testing.TB, revision, capabilities string) *peer {
	return &peer{t: t, revision: revision, name: "test", capabilities: cmp.Or(capabilities, "{}"), pending: map[string]chan wire.Message{}}
}

func (p *peer) stateless() bool { return p.revision >= wire.Stateless }

func (p *peer) greet() *peer {
	p.t.Helper()
	if p.stateless() {
		p.greeting = p.ok("server/discover", `{}`)
		return p
	}
	p.greeting = p.ok("initialize", fmt.Sprintf(`{"protocolVersion":%q,"capabilities":%s,"clientInfo":{"name":%q,"version":"1"}}`,
		p.revision, p.capabilities, p.name))
	p.notify("notifications/initialized", `{}`)
	return p
}

func (p *peer) receive(data []byte) {
	m, err := wire.Parse(data)
	if err != nil {
		p.t.Errorf("the server sent %.200q: %v", data, err)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heard = append(p.heard, m)
	switch {
	case m.Method == "" && p.pending[string(m.ID)] != nil:
		p.pending[string(m.ID)] <- m
		delete(p.pending, string(m.ID))
	case m.Method != "" && m.ID != nil && (p.stateless() || p.answer == nil):
		go p.send(wire.Message{ID: m.ID, Error: wire.Errorf(wire.CodeMethodNotFound, "not here")})
	case m.Method != "" && m.ID != nil:
		go func() { p.send(wire.Message{ID: m.ID, Result: []byte(p.answer(m.Method, wire.View(m.Params)))}) }()
	}
}

func (p *peer) notify(method, params string) {
	p.send(wire.Message{Method: method, Params: []byte(params)})
}

// start sends a request without waiting for its response.
func (p *peer) start(method, params string) (id string, response <-chan wire.Message) {
	fields := wire.ParseObject([]byte(params))
	if p.stateless() {
		meta := wire.ParseObject(fields.Get("_meta"))
		meta.Set(wire.MetaVersion, wire.Quote(p.revision))
		meta.Set(wire.MetaCapabilities, []byte(p.capabilities))
		meta.Set(wire.MetaClientInfo, fmt.Appendf(nil, `{"name":%q,"version":"1"}`, p.name))
		fields.Set("_meta", meta.JSON())
	}
	reply := make(chan wire.Message, 1)
	p.mu.Lock()
	p.lastID++
	id = strconv.Itoa(p.lastID)
	p.pending[id] = reply
	p.mu.Unlock()
	p.send(wire.Message{ID: []byte(id), Method: method, Params: fields.JSON()})
	return id, reply
}

func (p *peer) await(response <-chan wire.Message) wire.Message {
	p.t.Helper()
	select {
	case m := <-response:
		return m
	case <-time.After(patience):
		p.t.Error("no response came")
		return wire.Message{Error: wire.Errorf(0, "no response")}
	}
}

// once makes one request, and returns even an input_required as it is.
func (p *peer) once(method, params string) wire.Message {
	p.t.Helper()
	_, response := p.start(method, params)
	return p.await(response)
}

// request makes a request, in as many rounds as it takes.
func (p *peer) request(method, params string) wire.Message {
	p.t.Helper()
	for m := p.once(method, params); ; m = p.once(method, p.nextRound(params, m)) {
		if wire.View(m.Result).Get("resultType").Str != "input_required" {
			return m
		}
	}
}

func (p *peer) nextRound(params string, m wire.Message) string {
	var answers wire.Object
	for key, question := range wire.View(m.Result).Get("inputRequests").Map() {
		answers.Set(key, []byte(p.answer(question.Get("method").Str, question.Get("params"))))
	}
	fields := wire.ParseObject([]byte(params))
	fields.Set("inputResponses", answers.JSON())
	fields.Set("requestState", []byte(wire.View(m.Result).Get("requestState").Raw))
	return string(fields.JSON())
}

// ok makes a request that must succeed, and returns its result.
func (p *peer) ok(method, params string) gjson.Result {
	p.t.Helper()
	m := p.request(method, params)
	if m.Error != nil {
		p.t.Fatalf("%s %.200s: error %d: %s", method, params, m.Error.Code, m.Error.Message)
	}
	return wire.View(m.Result)
}

// fails makes a request that must end in an error with this code.
func (p *peer) fails(code int64, method, params string) wire.Error {
	p.t.Helper()
	m := p.request(method, params)
	if m.Error == nil || m.Error.Code != code {
		p.t.Fatalf("%s %s: got %s %+v, want error %d", method, params, m.Result, m.Error, code)
	}
	return *m.Error
}

func native(tool, arguments string) string {
	return fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments)
}

func byName(tool, arguments string) string { return native("capability_call", native(tool, arguments)) }

func withMeta(params, meta string) string {
	fields := wire.ParseObject([]byte(params))
	fields.Set("_meta", json.RawMessage(meta))
	return string(fields.JSON())
}

// text makes a call that must succeed, and returns its first text.
func (p *peer) text(params string) string {
	p.t.Helper()
	result := p.ok("tools/call", params)
	if result.Get("isError").Bool() {
		p.t.Fatalf("%.200s: %s", params, result.Raw)
	}
	return result.Get("content.0.text").Str
}

// refusal makes a call that must end in isError, and returns its text.
func (p *peer) refusal(params string) string {
	p.t.Helper()
	result := p.ok("tools/call", params)
	if !result.Get("isError").Bool() {
		p.t.Fatalf("%s should have failed: %s", params, result.Raw)
	}
	return result.Get("content.0.text").Str
}

func (p *peer) discover(tool string) string {
	p.t.Helper()
	return p.text(native("capability_discover", fmt.Sprintf(`{"name":%q}`, tool)))
}

func (p *peer) toolNames() []string {
	p.t.Helper()
	return texts(p.ok("tools/list", `{}`).Get("tools.#.name"))
}

func texts(array gjson.Result) []string {
	var all []string
	for _, element := range array.Array() {
		all = append(all, element.String())
	}
	return all
}

// notes returns the params of the messages of a method that have come so far.
func (p *peer) notes(method string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var all []string
	for _, m := range p.heard {
		if m.Method == method {
			all = append(all, string(m.Params))
		}
	}
	return all
}

// hears waits for a message of a method that contains the text.
func (p *peer) hears(method, text string) {
	p.t.Helper()
	testenv.Eventually(p.t, method+" came with "+text, func() bool {
		return slices.ContainsFunc(p.notes(method), func(params string) bool { return strings.Contains(params, text) })
	})
}

// listen asks for changes in the way of the peer's revision.
func (p *peer) listen(uris ...string) {
	p.t.Helper()
	if !p.stateless() {
		for _, uri := range uris {
			p.ok("resources/subscribe", fmt.Sprintf(`{"uri":%q}`, uri))
		}
		return
	}
	subscriptions, _ := json.Marshal(append([]string{}, uris...))
	id, _ := p.start("subscriptions/listen", fmt.Sprintf(
		`{"notifications":{"toolsListChanged":true,"promptsListChanged":true,"resourceSubscriptions":%s}}`, subscriptions))
	p.hears("notifications/subscriptions/acknowledged", `subscriptionId":`+id)
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %.2000v\nwant %.2000v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}
