package llm

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"
)

// A draft is a reply of Chat Completions while it arrives. The SDK's accumulator
// drops unknown fields and the chunks of a server that gives each its own id,
// and it joins calls that share an index.
type draft struct {
	text   strings.Builder
	extras extras
	calls  []*draftCall
	callAt map[int64]*draftCall // the latest at each index
	usage  Usage
	finish string
}

type draftCall struct {
	Call
	extras extras
}

func readChunks(stream *ssestream.Stream[openai.ChatCompletionChunk], onText func(string)) (Reply, error) {
	d := draft{extras: extras{}, callAt: map[int64]*draftCall{}}
	for stream.Next() {
		chunk := stream.Current()
		if u := chunk.Usage; u.PromptTokens > 0 {
			d.usage = Usage{u.PromptTokens, u.PromptTokensDetails.CachedTokens, u.CompletionTokens}
		}
		for _, choice := range chunk.Choices {
			d.finish = cmp.Or(choice.FinishReason, d.finish)
			onText(d.add(choice.Delta))
		}
	}
	return d.reply(), d.failure(stream.Err())
}

// add takes in one chunk, and returns its text.
func (d *draft) add(delta openai.ChatCompletionChunkChoiceDelta) string {
	raw := gjson.Parse(delta.RawJSON())
	d.extras.add(raw, "role", "name", "content", "refusal", "tool_calls", "function_call", "audio", "annotations", "index")
	for _, piece := range delta.ToolCalls {
		d.addCall(piece)
	}
	text := d.addContent(raw.Get("content")) + delta.Refusal
	d.text.WriteString(text)
	return text
}

// addContent returns the text of a chunk's content. Some servers send a list of
// parts, whose thinking is kept as an extra.
func (d *draft) addContent(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var text strings.Builder
	for _, part := range content.Array() {
		if part.Get("type").Str == "text" {
			text.WriteString(part.Get("text").Str)
			continue
		}
		parts, _ := d.extras["content"].([]any)
		d.extras["content"] = mergeItems(parts, []gjson.Result{part})
	}
	return text.String()
}

func (d *draft) addCall(piece openai.ChatCompletionChunkChoiceDeltaToolCall) {
	call := d.callAt[piece.Index]
	if call == nil || call.isFollowedBy(piece) {
		call = &draftCall{Call{ID: cmp.Or(piece.ID, "call_"+rand.Text())}, extras{}}
		d.callAt[piece.Index] = call
		d.calls = append(d.calls, call)
	}
	call.Name = cmp.Or(call.Name, piece.Function.Name)
	call.Arguments = append(call.Arguments, piece.Function.Arguments...)
	call.extras.add(gjson.Parse(piece.RawJSON()), "index", "id", "type", "function")
}

// isFollowedBy reports whether a piece begins another call. Some servers give
// all calls one index, and some of those no id either.
func (c *draftCall) isFollowedBy(piece openai.ChatCompletionChunkChoiceDeltaToolCall) bool {
	if piece.Function.Name == "" {
		return false
	}
	if piece.ID != "" {
		return piece.ID != c.ID
	}
	return piece.Function.Arguments != "" && json.Valid(c.Arguments)
}

func (d *draft) reply() Reply {
	message := Message{FromModel: true, Text: d.text.String(), Extra: d.extras.fields()}
	for _, call := range d.calls {
		call.Extra = call.extras.fields()
		message.Calls = append(message.Calls, call.Call)
	}
	return Reply{Message: message, Usage: d.usage, Cut: d.finish == "length"}
}

// failure says what is wrong with a reply whose stream ended with err.
func (d *draft) failure(err error) error {
	switch {
	case err != nil && errors.Is(statusError{message: err.Error()}, ErrTooLong):
		return ErrTooLong
	case err != nil:
		return fmt.Errorf("%w: %w", errBrokenStream, err)
	case d.finish == "":
		return errBrokenStream
	case d.finish == "content_filter":
		return errRefused
	}
	return nil
}
