// Package llm talks to Anthropic's API and to OpenAI-compatible ones behind one
// small interface. It is the only package that imports their SDKs.
package llm

import (
	"context"
	"encoding/json"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// A Request is one turn of a conversation.
type Request struct {
	Model    string
	System   string
	Tools    []Tool
	Messages []Message
}

// A Tool is what the model is told of one tool.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
}

// A Message is the user's prompt, the model's reply, or the results of that reply's calls.
type Message struct {
	FromModel bool
	Text      string
	Calls     []Call
	Results   []Result

	// Signed is Anthropic's reply as it came, when it holds signed reasoning.
	Signed []json.RawMessage
	// Extra holds the fields that an OpenAI-compatible server added to its reply.
	Extra wire.Object
	// Stale says that what went before has changed, which a signature may cover.
	Stale bool
}

// A Call is the model's request to run a tool. Its arguments may be malformed.
type Call struct {
	ID, Name  string
	Arguments json.RawMessage
	Extra     wire.Object // as in a Message
}

// A Result answers a call.
type Result struct {
	ID, Text string
	Images   []Image
	IsError  bool
}

// A Reply is what the model said, and what that cost.
type Reply struct {
	Message
	Usage Usage
	Cut   bool // it ran into a limit on tokens
}

// Usage counts tokens. Input includes Cached.
type Usage struct {
	Input  int64 `json:"input_tokens"`
	Cached int64 `json:"cached_tokens"`
	Output int64 `json:"output_tokens"`
}

// Add returns the sum of two counts.
func (u Usage) Add(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Cached + v.Cached, u.Output + v.Output}
}

// An api is one provider's wire format.
type api interface {
	stream(ctx context.Context, r Request, d dialect, onText func(string)) (Reply, error)
	search(ctx context.Context, model, query string) (Reply, error)
}

// echoed returns a call's arguments in the form that every server takes back: an object.
func (c Call) echoed() json.RawMessage {
	var object map[string]json.RawMessage
	if json.Unmarshal(c.Arguments, &object) != nil || object == nil {
		return json.RawMessage("{}")
	}
	return c.Arguments
}

// acceptable returns the tool's schema without what MCP allows at its top but
// the providers refuse, which would fail the whole request. The tool's own
// server still checks the arguments.
func (t Tool) acceptable() map[string]json.RawMessage {
	schema := map[string]json.RawMessage{"type": []byte(`"object"`), "properties": []byte("{}")}
	_ = json.Unmarshal(t.Schema, &schema) // a tool without a schema keeps the empty one
	for _, keyword := range []string{"oneOf", "anyOf", "allOf", "enum", "not"} {
		delete(schema, keyword)
	}
	return schema
}
