package llm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"

	"github.com/skillgate/skillgate/internal/format/wire"
)

func openAIVendor() vendor {
	return vendor{
		name: "openai", url: "https://api.openai.com/v1",
		keyEnv: "OPENAI_API_KEY", urlEnv: "OPENAI_BASE_URL",
		// The models after this one call tools over Chat Completions only with reasoning off.
		model:   openai.ChatModelGPT5_5,
		dialect: dialect{sendsStale: true},
		connect: connectOpenAI,
	}
}

type openAIAPI struct {
	endpoint
	options []option.RequestOption
}

func connectOpenAI(e endpoint) api {
	options := []option.RequestOption{option.WithBaseURL(e.url), option.WithHTTPClient(e.client), option.WithMaxRetries(retries)}
	if e.key != "" {
		options = append(options, option.WithAPIKey(e.key))
	}
	return &openAIAPI{e, options}
}

func (o *openAIAPI) stream(ctx context.Context, r Request, d dialect, onText func(string)) (Reply, error) {
	completions := openai.NewChatCompletionService(o.options...)
	var response *http.Response
	stream := completions.NewStreaming(ctx, o.params(r, d), option.WithResponseInto(&response))
	defer stream.Close()
	if err := notAStream(response); err != nil {
		return Reply{}, err
	}
	if err := stream.Err(); err != nil {
		return Reply{}, openAIError(err)
	}
	return readChunks(stream, onText)
}

func (o *openAIAPI) params(r Request, d dialect) openai.ChatCompletionNewParams {
	params := openai.ChatCompletionNewParams{
		Model:         r.Model,
		Messages:      []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(r.System)},
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
	}
	switch {
	case o.maxTokens > 0 && o.official:
		params.MaxCompletionTokens = openai.Int(o.maxTokens)
	case o.maxTokens > 0:
		params.MaxTokens = openai.Int(o.maxTokens) // the older name, which the other servers know
	}
	if d.reasoningOff {
		params.ReasoningEffort = openai.ReasoningEffortNone
	}
	for _, t := range r.Tools {
		schema := openai.FunctionParameters{}
		for keyword, value := range t.acceptable() {
			schema[keyword] = value
		}
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
			Name: t.Name, Description: openai.String(t.Description), Parameters: schema,
		}))
	}
	params.Messages = append(params.Messages, openAIMessages(r.Messages, d)...)
	return params
}

type openAIMessage = openai.ChatCompletionMessageParamUnion

func openAIMessages(conversation []Message, d dialect) (messages []openAIMessage) {
	// A server that reasons in this field wants it in every reply, even one that the agent wrote.
	const reasoningField = "reasoning_content"
	reasons := slices.ContainsFunc(conversation, func(m Message) bool { return m.Extra.Get(reasoningField) != nil })
	addReply := func(m Message) {
		if reasons && m.Extra.Get(reasoningField) == nil {
			m.Extra.Set(reasoningField, wire.Quote(""))
		}
		messages = append(messages, openAIReply(m))
	}

	for _, m := range conversation {
		if m.FromModel {
			addReply(m)
			continue
		}
		for _, result := range m.Results {
			if result.IsError {
				result.Text = "Error: " + result.Text // this API has no flag for it
			}
			messages = append(messages, openai.ToolMessage(result.Text, result.ID))
		}
		if m.HasImages() {
			if d.replyAfterResults {
				addReply(Message{Text: "I will look at the images."})
			}
			messages = append(messages, openAIImages(m.Results))
		}
		if m.Text != "" {
			messages = append(messages, openai.UserMessage(m.Text))
		}
	}
	return messages
}

// openAIReply writes the JSON itself, as the SDK's types have no place for the extra fields.
func openAIReply(m Message) openAIMessage {
	type object = map[string]any
	withExtra := func(fields object, extra wire.Object) object {
		for _, field := range extra {
			fields[field.Key] = field.Value
		}
		return fields
	}
	reply := withExtra(object{"role": "assistant"}, m.Extra)
	reply["content"] = m.Text
	if parts := wire.ParseArray(m.Extra.Get("content")); parts != nil {
		if m.Text != "" {
			parts = append(parts, wire.Encode(object{"type": "text", "text": m.Text}))
		}
		reply["content"] = parts
	}
	var calls []object
	for _, call := range m.Calls {
		function := object{"name": call.Name, "arguments": string(call.echoed())}
		calls = append(calls, withExtra(object{"id": call.ID, "type": "function", "function": function}, call.Extra))
	}
	if calls != nil {
		reply["tool_calls"] = calls
	}
	return param.Override[openAIMessage](wire.Encode(reply))
}

// openAIImages returns the results' images as the user's message, since a tool's holds only text.
func openAIImages(results []Result) openAIMessage {
	var parts []openai.ChatCompletionContentPartUnionParam
	for _, result := range results {
		for _, image := range result.Images {
			address := "data:" + image.MediaType() + ";base64," + image.base64()
			parts = append(parts,
				openai.TextContentPart("An image from the result of "+result.ID+", not from the user:"),
				openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: address}))
		}
	}
	return openai.UserMessage(parts)
}

func openAIError(err error) error {
	refusal, ok := errors.AsType[*openai.Error](err)
	if !ok {
		return err
	}
	body, _ := io.ReadAll(refusal.Response.Body) // the SDK has it in memory
	return statusError{refusal.StatusCode, refusal.Message, string(body)}
}

// search uses the Responses API, as Chat Completions cannot search with an ordinary model.
func (o *openAIAPI) search(ctx context.Context, model, prompt string) (Reply, error) {
	service := responses.NewResponseService(o.options...)
	response, err := service.New(ctx, responses.ResponseNewParams{
		Model: model,
		Input: responses.ResponseNewParamsInputUnion{OfString: openai.String(prompt)},
		Tools: []responses.ToolUnionParam{responses.ToolParamOfWebSearch(responses.WebSearchToolTypeWebSearch)},
		Store: openai.Bool(false),
	})
	if err != nil {
		return Reply{}, openAIError(err)
	}
	u := response.Usage
	reply := Reply{Message: Message{Text: response.OutputText()}, Usage: Usage{u.InputTokens, u.InputTokensDetails.CachedTokens, u.OutputTokens}}
	err = errNoSearch
	for _, item := range response.Output {
		if item.Type == "web_search_call" {
			err = nil
		}
		for _, content := range item.Content {
			for _, source := range content.Annotations {
				reply.Text += fmt.Sprintf("\n- %s: %s", source.Title, source.URL)
			}
		}
	}
	return reply, err
}
