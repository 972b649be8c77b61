// Package agent_test runs the built-in agent against scripted model servers.
package agent_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

const key = "sk-test-0123456789abcdef"

type object = map[string]any

// A turn is the scripted answer to one request.
type turn struct {
	text   string
	calls  []call
	status int  // refuse with this status, and text as the message
	broken bool // end the stream early
	hang   bool // send the text, then wait for the client to leave
	cut    bool // stop for lack of tokens
	serve  http.HandlerFunc
}

type call struct{ name, arguments string }

func say(text string) turn       { return turn{text: text} }
func use(calls ...call) turn     { return turn{calls: calls} }
func bash(command string) call   { return tool("Bash", object{"command": command}) }
func read(path string) call      { return tool("Read", object{"file_path": path}) }
func showSkill(name string) call { return tool("capability_skill_show", object{"name": name}) }

func tool(name string, arguments object) call { return call{name, encode(arguments)} }

func encode(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

// A request is what the model received, in the same form for both APIs.
type request struct {
	header                    http.Header
	path, body, model, system string
	tools                     []string
	prompts, results          []string // an error result starts with "Error: "
}

// A session is a user's machine and the model that it is set up to use.
type session struct {
	*testenv.Env
	t         *testing.T
	api, url  string
	mu        sync.Mutex
	script    []turn
	requests  []request
	tooLongAt int // the size of request that is refused, if not 0

	signsAnyPrefix bool // its reasoning stays valid when the prompt changes
}

func bothAPIs(t *testing.T, test func(*testing.T, *session)) {
	t.Parallel()
	for _, api := range []string{"anthropic", "openai"} {
		t.Run(api, func(t *testing.T) { test(t, newSession(t, api)) })
	}
}

func newSession(t *testing.T, api string) *session {
	s := &session{Env: testenv.New(t), t: t, api: api}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	s.Setenv("TEST_KEY", key)
	s.Setenv("TMPDIR", t.TempDir())
	s.configure(nil, nil)
	return s
}

func (s *session) configure(agent, rest object) {
	config := object{"provider": s.api, "baseURL": s.url + "/v1", "apiKeyEnv": "TEST_KEY", "model": "base"}
	maps.Copy(config, agent)
	all := object{"agent": config}
	maps.Copy(all, rest)
	s.Configure(all)
}

func (s *session) skill(name, header, body string) {
	s.Write("~/.agents/skills/"+name+"/SKILL.md", fmt.Sprintf("---\nname: %s\ndescription: The %[1]s skill\n%s\n---\n%s\n", name, header, body))
}

// play starts a new script, and forgets the requests so far.
func (s *session) play(turns ...turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script, s.requests = turns, nil
}

func (s *session) request(i int) request {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if i < 0 {
		i += len(s.requests)
	}
	if i < 0 || i >= len(s.requests) {
		s.t.Fatalf("the model got only %d requests", len(s.requests))
	}
	return s.requests[i]
}

func (s *session) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.requests)
}

// try has the model make the calls in one reply, and returns their results.
func (s *session) try(args []string, calls ...call) []string {
	s.t.Helper()
	s.play(use(calls...), say("done"))
	s.OK(append([]string{"run"}, args...)...)
	return s.request(1).results
}

func (s *session) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	got, binding := s.parse(body)
	got.header, got.path = r.Header, r.URL.Path

	s.mu.Lock()
	s.requests = append(s.requests, got)
	id, next := fmt.Sprintf("%x", sha256.Sum256(body))[:8], turn{status: http.StatusBadRequest, text: "the script has ended"}
	if s.tooLongAt > 0 && len(body) > s.tooLongAt {
		next.text = map[string]string{"anthropic": "prompt is too long: 9 tokens > 8 maximum", "openai": "This model's maximum context length is 8 tokens."}[s.api]
	} else if len(s.script) > 0 {
		next, s.script = s.script[0], s.script[1:]
	}
	s.mu.Unlock()

	switch {
	case next.serve != nil:
		next.serve(w, r)
	case next.status != 0:
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Retry-After-Ms", "1")
		w.WriteHeader(next.status)
		fmt.Fprint(w, encode(object{"type": "error", "error": object{"type": "api_error", "message": next.text}}))
	case s.api == "anthropic" && r.URL.Path == "/v1/messages":
		streamAnthropic(w, r, next, id, binding)
	case s.api == "openai" && r.URL.Path == "/v1/chat/completions":
		streamOpenAI(w, r, next, id)
	default:
		s.t.Errorf("request to %s", r.URL.Path)
	}
}

type block struct {
	Type, Text, ID, Signature string
	ToolUseID                 string `json:"tool_use_id"`
	IsError                   bool   `json:"is_error"`
	Content                   []block
	Input                     json.RawMessage
}

// parse checks what the real servers check: sides take turns, each call is
// answered at once, and reasoning comes back only behind the prefix it was signed for.
func (s *session) parse(body []byte) (got request, binding string) {
	var wire struct {
		Model  string
		System []block
		Tools  []struct {
			Name     string
			Function struct{ Name string }
		}
		Messages []struct {
			Role       string
			Content    json.RawMessage
			ToolCallID string `json:"tool_call_id"`
			ToolCalls  []struct {
				ID       string
				Function struct{ Arguments string }
			} `json:"tool_calls"`
		}
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		s.t.Error(err)
	}
	got = request{body: string(body), model: wire.Model}
	for _, b := range wire.System {
		got.system += b.Text
	}
	for _, t := range wire.Tools {
		got.tools = append(got.tools, t.Name+t.Function.Name)
	}
	binding = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, got.model, got.system, got.tools)))

	var open []string
	answer := func(id, text string) {
		if len(open) == 0 || open[0] != id {
			s.t.Errorf("result %s answers no open call of %q", id, open)
			return
		}
		open, got.results = open[1:], append(got.results, text)
	}
	for i, m := range wire.Messages {
		if i > 0 && m.Role != "tool" && m.Role == wire.Messages[i-1].Role || m.Role == "assistant" && len(open) > 0 {
			s.t.Errorf("message %d is out of turn in %s", i, body)
		}
		var blocks []block
		if json.Unmarshal(m.Content, &blocks) != nil {
			blocks = []block{{Type: m.Role}}
			_ = json.Unmarshal(m.Content, &blocks[0].Text)
		}
		for _, c := range m.ToolCalls {
			blocks = append(blocks, block{Type: "tool_use", ID: c.ID, Input: []byte(c.Function.Arguments)})
		}
		for _, b := range blocks {
			switch {
			case b.Type == "system":
				got.system = b.Text
			case b.Type == "tool":
				answer(m.ToolCallID, b.Text)
			case b.Type == "tool_result":
				answer(b.ToolUseID, map[bool]string{true: "Error: "}[b.IsError]+b.Content[0].Text)
			case b.Type == "tool_use" && json.Valid(b.Input):
				open = append(open, b.ID)
			case b.Type == "thinking" && s.api == "anthropic" && b.Signature != binding && !s.signsAnyPrefix:
				s.t.Errorf("message %d has reasoning signed for another prefix", i)
			case m.Role == "user":
				got.prompts = append(got.prompts, b.Text)
			}
		}
	}
	if len(open) > 0 {
		s.t.Errorf("calls %q have no result", open)
	}
	return got, binding
}

// halves splits a text as a stream might.
func halves(text string) []string {
	runes := []rune(text)
	return slices.DeleteFunc([]string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}, func(s string) bool { return s == "" })
}

// stops reports whether the turn ends after its text, with no proper end.
func (t turn) stops(w http.ResponseWriter, r *http.Request) bool {
	if t.hang {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
	return t.hang || t.broken
}

func (t turn) stopReason(done, calls, cut string) string {
	switch {
	case t.cut:
		return cut
	case len(t.calls) > 0:
		return calls
	}
	return done
}

func streamAnthropic(w http.ResponseWriter, r *http.Request, t turn, id, binding string, more ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind string, event object) {
		event["type"] = kind
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, encode(event))
	}
	index := 0
	content := func(start object, kind, field, text string) {
		send("content_block_start", object{"index": index, "content_block": start})
		for _, piece := range halves(text) {
			send("content_block_delta", object{"index": index, "delta": object{"type": kind, field: piece}})
		}
		send("content_block_stop", object{"index": index})
		index++
	}
	send("message_start", object{"message": object{"role": "assistant", "usage": object{"input_tokens": 60, "cache_read_input_tokens": 40}}})
	content(object{"type": "thinking", "thinking": "", "signature": binding}, "thinking_delta", "thinking", "hmm")
	for _, whole := range more {
		content(whole, "", "", "")
	}
	content(object{"type": "text", "text": ""}, "text_delta", "text", t.text)
	if t.stops(w, r) {
		return
	}
	for i, c := range t.calls {
		content(object{"type": "tool_use", "id": fmt.Sprint(id, i), "name": c.name, "input": object{}}, "input_json_delta", "partial_json", c.arguments)
	}
	send("message_delta", object{"delta": object{"stop_reason": t.stopReason("end_turn", "tool_use", "max_tokens")}, "usage": object{"output_tokens": 7}})
	send("message_stop", object{})
}

func streamOpenAI(w http.ResponseWriter, r *http.Request, t turn, id string) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(choice object) { fmt.Fprintf(w, "data: %s\n\n", encode(object{"choices": []object{choice}})) }
	for _, piece := range halves(t.text) {
		send(object{"delta": object{"content": piece}})
	}
	if t.stops(w, r) {
		return
	}
	for i, c := range t.calls {
		send(object{"delta": object{"tool_calls": []object{{"index": i, "id": fmt.Sprint(id, i), "function": object{"name": c.name}}}}})
	}
	for i, c := range t.calls {
		for _, piece := range halves(c.arguments) {
			send(object{"delta": object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}}})
		}
	}
	send(object{"delta": object{}, "finish_reason": t.stopReason("stop", "tool_calls", "length")})
	usage := object{"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": object{"cached_tokens": 40}}
	fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", encode(object{"choices": []object{}, "usage": usage}))
}

// expect requires each result to hold its text. Only one that starts with
// "Error: " may be an error.
func expect(t *testing.T, results []string, wants ...string) {
	t.Helper()
	if len(results) != len(wants) {
		t.Fatalf("got %d results, want %d: %q", len(results), len(wants), results)
	}
	for i, want := range wants {
		want, failure := strings.CutPrefix(want, "Error: ")
		if !strings.Contains(results[i], want) || strings.HasPrefix(results[i], "Error: ") != failure {
			t.Errorf("result %d is %.600q, want %q", i, results[i], wants[i])
		}
	}
}
