package realhost

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

type fields = map[string]any

// A Move is one reply of the scripted model: a call, or with no tool the end of a run.
type Move struct {
	Tool      string
	Arguments map[string]any
	Gateway   bool // the tool is one of the gateway's
}

// GatewayCall calls one of the gateway's tools.
func GatewayCall(tool string, arguments map[string]any) Move { return Move{tool, arguments, true} }

// A Request is what a host sent to the model.
type Request struct {
	Body  string
	Tools map[string]string // the definitions, by name
}

// A Model is an API on loopback that plays its script, then ends every run.
type Model struct {
	URL string

	mu       sync.Mutex
	script   []Move
	requests []Request
}

// NewModel serves an API until the test ends.
func NewModel(t testing.TB, api API) *Model {
	m := &Model{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Method != http.MethodPost {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range api(m.answer(body)) {
			if typed, ok := event.(fields); ok && typed["type"] != nil { // some clients go by the event's name
				fmt.Fprintf(w, "event: %s\n", typed["type"])
			}
			line, _ := json.Marshal(event)
			fmt.Fprintf(w, "data: %s\n\n", strings.Replace(string(line), `"[DONE]"`, "[DONE]", 1))
		}
	}))
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

func (m *Model) answer(body []byte) (next Move, id string) {
	var decoded any
	_ = json.Unmarshal(body, &decoded)
	r := Request{string(body), map[string]string{}}
	collectTools(decoded, "", r.Tools)

	m.mu.Lock()
	defer m.mu.Unlock()
	if len(r.Tools) == 0 { // a title for the conversation
		return Move{}, "title"
	}
	m.requests = append(m.requests, r)
	if len(m.script) > 0 {
		next, m.script = m.script[0], m.script[1:]
	}
	return next, fmt.Sprintf("call_%d", len(m.requests))
}

// Play runs a host against a script, and returns its requests.
func (m *Model) Play(script []Move, run func()) []Request {
	m.mu.Lock()
	m.script, m.requests = script, nil
	m.mu.Unlock()
	run()
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests
}

// collectTools finds the tool definitions of any of the APIs.
func collectTools(v any, under string, tools map[string]string) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			collectTools(item, under, tools)
		}
	case fields:
		name, named := v["name"].(string)
		if named && v["tools"] == nil && v["description"] != nil && (under == "tools" || under == "function" || under == "functionDeclarations") {
			definition, _ := json.Marshal(v)
			tools[name] = string(definition)
			return
		}
		for key, value := range v {
			collectTools(value, key, tools)
		}
	}
}
