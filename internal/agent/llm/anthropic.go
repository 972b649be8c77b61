package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"
)

// anthropicMaxTokens is the default for a limit that this API requires.
const anthropicMaxTokens = 32000

func anthropicVendor() vendor {
	return vendor{
		name: "anthropic", url: "https://api.anthropic.com",
		keyEnv: "ANTHROPIC_API_KEY", urlEnv: "ANTHROPIC_BASE_URL",
		model: "sonnet",
		aliases: map[string]string{
			"haiku":  anthropic.ModelClaudeHaiku5_5,
			"sonnet": anthropic.ModelClaudeSonnet5_5,
			"opus":   anthropic.ModelClaudeOpus5_5,
		},
		connect: connectAnthropic,
	}
}

type anthropicAPI struct {
	messages  anthropic.MessageService
	maxTokens int64
}

func connectAnthropic(e endpoint) api {
	// The SDK adds /v1 itself, but people copy it from the other API's addresses.
	base := strings.TrimSuffix(strings.TrimSuffix(e.url, "/"), "/v1")
	options := []option.RequestOption{option.WithBaseURL(base), option.WithHTTPClient(e.client), option.WithMaxRetries(retries)}
	if e.key != "" {
		options = append(options, option.WithAPIKey(e.key))
	}
	return &anthropicAPI{anthropic.NewMessageService(options...), cmp.Or(e.maxTokens, anthropicMaxTokens)}
}

func (a *anthropicAPI) stream(ctx context.Context, r Request, _ dialect, onText func(string)) (Reply, error) {
	// One cache mark ends the tools and system prompt; the other moves with the conversation.
	cache := anthropic.NewCacheControlEphemeralParam()
	params := anthropic.MessageNewParams{
		Model:        r.Model,
		System:       []anthropic.TextBlockParam{{Text: r.System, CacheControl: cache}},
		CacheControl: cache,
	}
	for _, t := range r.Tools {
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name: t.Name, Description: anthropic.String(t.Description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](t.acceptable()),
		}})
	}
	for _, m := range r.Messages {
		params.Messages = append(params.Messages, anthropicMessage(m))
	}
	message, err := a.send(ctx, params, onText)
	return anthropicReply(message), err
}

func anthropicMessage(m Message) anthropic.MessageParam {
	var blocks []anthropic.ContentBlockParamUnion
	for _, block := range m.Signed {
		blocks = append(blocks, param.Override[anthropic.ContentBlockParamUnion](block))
	}
	if blocks != nil {
		return anthropic.NewAssistantMessage(blocks...)
	}
	for _, result := range m.Results {
		blocks = append(blocks, anthropicResult(result))
	}
	if strings.TrimSpace(m.Text) != "" {
		blocks = append(blocks, anthropic.NewTextBlock(m.Text))
	}
	for _, call := range m.Calls {
		blocks = append(blocks, anthropic.NewToolUseBlock(call.ID, call.echoed(), call.Name))
	}
	if m.FromModel {
		return anthropic.NewAssistantMessage(blocks...)
	}
	return anthropic.NewUserMessage(blocks...)
}

func anthropicResult(result Result) anthropic.ContentBlockParamUnion {
	block := anthropic.NewToolResultBlock(result.ID, result.Text, result.IsError)
	for _, image := range result.Images {
		picture := anthropic.NewImageBlockBase64(image.MediaType(), image.base64()).OfImage
		block.OfToolResult.Content = append(block.OfToolResult.Content, anthropic.ToolResultBlockParamContentUnion{OfImage: picture})
	}
	return block
}

func (a *anthropicAPI) send(ctx context.Context, params anthropic.MessageNewParams, onText func(string)) (anthropic.Message, error) {
	params.MaxTokens = a.maxTokens
	var response *http.Response
	stream := a.messages.NewStreaming(ctx, params, option.WithResponseInto(&response))
	defer stream.Close()
	var message anthropic.Message
	if err := notAStream(response); err != nil {
		return message, err
	}
	began := false
	for stream.Next() {
		began = true
		event := stream.Current()
		if err := message.Accumulate(event); err != nil {
			return message, fmt.Errorf("%w: %w", errBrokenStream, err)
		}
		onText(event.Delta.Text)
	}
	err := stream.Err()
	refusal, refused := errors.AsType[*anthropic.Error](err)
	switch {
	case refused && refusal.StatusCode != http.StatusOK:
		return message, statusError{refusal.StatusCode, refusal.Message, refusal.RawJSON()}
	case refused, err != nil && began:
		return message, fmt.Errorf("%w: %w", errBrokenStream, err)
	case err != nil:
		return message, err
	case message.StopReason == "":
		return message, errBrokenStream
	case message.StopReason == anthropic.StopReasonRefusal:
		return message, errRefused
	case message.StopReason == anthropic.StopReasonModelContextWindowExceeded:
		return message, ErrTooLong
	}
	return message, nil
}

func anthropicReply(message anthropic.Message) Reply {
	u := message.Usage
	reply := Reply{
		Message: Message{FromModel: true},
		Usage:   Usage{u.InputTokens + u.CacheCreationInputTokens + u.CacheReadInputTokens, u.CacheReadInputTokens, u.OutputTokens},
		Cut:     message.StopReason == anthropic.StopReasonMaxTokens,
	}
	var blocks []json.RawMessage
	signed := false
	for _, block := range message.Content {
		switch block.Type {
		case "text":
			reply.Text += block.Text
		case "tool_use":
			reply.Calls = append(reply.Calls, Call{ID: block.ID, Name: block.Name, Arguments: block.Input})
		case "thinking", "redacted_thinking":
			signed = true
		}
		if block.Type != "text" || block.Text != "" { // an empty one is refused when sent back
			blocks = append(blocks, json.RawMessage(block.RawJSON()))
		}
	}
	if signed {
		reply.Signed = blocks
	}
	return reply
}

func (a *anthropicAPI) search(ctx context.Context, model, prompt string) (Reply, error) {
	message, err := a.send(ctx, anthropic.MessageNewParams{
		Model:    model,
		Messages: []anthropic.MessageParam{anthropicMessage(Message{Text: prompt})},
		Tools:    []anthropic.ToolUnionParam{{OfWebSearchTool20250305: &anthropic.WebSearchTool20250305Param{MaxUses: anthropic.Int(3)}}},
	}, func(string) {})
	reply := anthropicReply(message)
	searched := false
	for _, block := range message.Content {
		searched = searched || block.Type == "web_search_tool_result"
		for _, page := range block.Content.OfWebSearchResultBlockArray {
			reply.Text += fmt.Sprintf("\n- %s: %s", page.Title, page.URL)
		}
	}
	if err == nil && !searched {
		err = errNoSearch
	}
	return reply, err
}
