package hosts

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

// A move is one reply of the scripted model: a call, or with no tool the end of a run.
type move struct {
	tool      string
	arguments fields
	gateway   bool // the tool is one of the gateway's
}

func gatewayCall(tool string, arguments fields) move { return move{tool, arguments, true} }

// A request is what a host sent to the model.
type request struct {
	body  string
	tools map[string]string // the definitions, by name
}

// A model is an API on loopback that plays its script, then ends every run.
type model struct {
	url string

	mu       sync.Mutex
	script   []move
	requests []request
}

func newModel(t *testing.T, events func(move, string) []any) *model {
	m := &model{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Method != http.MethodPost {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range events(m.answer(body)) {
			line, _ := json.Marshal(event)
			fmt.Fprintf(w, "data: %s\n\n", strings.Replace(string(line), `"[DONE]"`, "[DONE]", 1))
		}
	}))
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *model) answer(body []byte) (next move, id string) {
	var decoded any
	_ = json.Unmarshal(body, &decoded)
	r := request{string(body), map[string]string{}}
	collectTools(decoded, "", r.tools)

	m.mu.Lock()
	defer m.mu.Unlock()
	if len(r.tools) == 0 { // a title for the conversation
		return move{}, "title"
	}
	if m.requests = append(m.requests, r); len(m.script) > 0 {
		next, m.script = m.script[0], m.script[1:]
	}
	return next, fmt.Sprintf("call_%d", len(m.requests))
}

// play runs a host against a script, and returns its requests.
func (m *model) play(script []move, run func()) []request {
	m.mu.Lock()
	m.script, m.requests = script, nil
	m.mu.Unlock()
	run()
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests
}

// collectTools finds the tool definitions of any of the three APIs.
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

func (m move) json() string {
	text, _ := json.Marshal(m.arguments)
	return string(text)
}

func responsesEvents(m move, id string) []any {
	item := fields{"type": "message", "role": "assistant", "id": "m", "content": []any{fields{"type": "output_text", "text": "DONE"}}}
	if m.tool != "" {
		item = fields{"type": "function_call", "call_id": id, "name": m.tool, "arguments": m.json()}
	}
	if m.tool == "exec" { // the script tool of Codex's own models
		item = fields{"type": "custom_tool_call", "call_id": id, "name": m.tool, "input": m.arguments["script"]}
	}
	if m.gateway {
		item["namespace"] = "mcp__skillgate"
	}
	response := fields{"id": id}
	return []any{
		fields{"type": "response.created", "response": response},
		fields{"type": "response.output_item.done", "item": item},
		fields{"type": "response.completed", "response": response},
	}
}

func chatEvents(m move, id string) []any {
	delta, reason := fields{"role": "assistant", "content": "DONE"}, "stop"
	if m.gateway {
		m.tool = "skillgate_" + m.tool
	}
	if m.tool != "" {
		call := fields{"index": 0, "id": id, "type": "function", "function": fields{"name": m.tool, "arguments": m.json()}}
		delta, reason = fields{"role": "assistant", "tool_calls": []any{call}}, "tool_calls"
	}
	return []any{
		fields{"choices": []any{fields{"index": 0, "delta": delta}}},
		fields{"choices": []any{fields{"index": 0, "delta": fields{}, "finish_reason": reason}}},
		"[DONE]",
	}
}

func geminiEvents(m move, _ string) []any {
	part := fields{"text": "DONE"}
	if m.gateway {
		m.tool = "mcp_skillgate_" + m.tool
	}
	if m.tool != "" {
		part = fields{"functionCall": fields{"name": m.tool, "args": m.arguments}}
	}
	return []any{fields{"candidates": []any{fields{"content": fields{"role": "model", "parts": []any{part}}, "finishReason": "STOP"}}}}
}
