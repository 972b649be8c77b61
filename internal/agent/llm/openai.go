package llm

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/responses"
)

func openAIVendor() vendor {
	return vendor{
		name: "openai", url: "https://api.openai.com/v1",
		keyEnv: "OPENAI_API_KEY", urlEnv: "OPENAI_BASE_URL",
		// The models after this one call tools over Chat Completions only with reasoning off.
		model:   openai.ChatModelGPT5_5,
		connect: connectOpenAI,
	}
}

type openAIAPI struct {
	endpoint
	options    []option.RequestOption
	unreasoned map[string]bool // models that take tools only with reasoning off
}

func connectOpenAI(e endpoint) api {
	options := []option.RequestOption{option.WithBaseURL(e.url), option.WithHTTPClient(e.client), option.WithMaxRetries(retries)}
	if e.key != "" {
		options = append(options, option.WithAPIKey(e.key))
	}
	return &openAIAPI{e, options, map[string]bool{}}
}

func (o *openAIAPI) stream(ctx context.Context, r Request, onText func(string)) (Reply, error) {
	completions := openai.NewChatCompletionService(o.options...)
	var response *http.Response
	stream := completions.NewStreaming(ctx, o.params(r), option.WithResponseInto(&response))
	defer stream.Close()
	if err := notAStream(response); err != nil {
		return Reply{}, err
	}
	if err := stream.Err(); err != nil {
		if refusal, ok := errors.AsType[*openai.Error](err); ok && refusal.Param == "reasoning_effort" && !o.unreasoned[r.Model] {
			o.unreasoned[r.Model] = true
			return o.stream(ctx, r, onText)
		}
		return Reply{}, openAIError(err)
	}
	return readChunks(stream, onText)
}

func (o *openAIAPI) params(r Request) openai.ChatCompletionNewParams {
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
	if o.unreasoned[r.Model] {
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
	for _, m := range r.Messages {
		params.Messages = append(params.Messages, openAIMessages(m)...)
	}
	return params
}

func openAIMessages(m Message) (messages []openai.ChatCompletionMessageParamUnion) {
	for _, result := range m.Results {
		if result.IsError {
			result.Text = "Error: " + result.Text // this API has no flag for it
		}
		messages = append(messages, openai.ToolMessage(result.Text, result.ID))
	}
	if !m.FromModel {
		if m.Text != "" {
			messages = append(messages, openai.UserMessage(m.Text))
		}
		return messages
	}
	reply := openai.AssistantMessage(m.Text)
	for _, call := range m.Calls {
		reply.OfAssistant.ToolCalls = append(reply.OfAssistant.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{
			OfFunction: &openai.ChatCompletionMessageFunctionToolCallParam{
				ID:       call.ID,
				Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: string(call.echoed())},
			},
		})
	}
	return append(messages, reply)
}

// readChunks does the job of the SDK's accumulator, which drops the chunks of
// a server that gives each its own id, and joins calls that share an index.
func readChunks(stream *ssestream.Stream[openai.ChatCompletionChunk], onText func(string)) (Reply, error) {
	reply := Reply{Message: Message{FromModel: true}}
	var text strings.Builder
	finish := ""
	callAt := map[int64]int{}
	for stream.Next() {
		chunk := stream.Current()
		if u := chunk.Usage; u.PromptTokens > 0 {
			reply.Usage = Usage{u.PromptTokens, u.PromptTokensDetails.CachedTokens, u.CompletionTokens}
		}
		for _, choice := range chunk.Choices {
			finish = cmp.Or(choice.FinishReason, finish)
			piece := choice.Delta.Content + choice.Delta.Refusal
			text.WriteString(piece)
			onText(piece)
			for _, delta := range choice.Delta.ToolCalls {
				i, begun := callAt[delta.Index]
				if !begun || delta.Function.Name != "" && delta.ID != "" && delta.ID != reply.Calls[i].ID {
					i, callAt[delta.Index] = len(reply.Calls), len(reply.Calls)
					reply.Calls = append(reply.Calls, Call{ID: cmp.Or(delta.ID, "call_"+rand.Text())})
				}
				call := &reply.Calls[i]
				call.Name, call.Arguments = cmp.Or(call.Name, delta.Function.Name), append(call.Arguments, delta.Function.Arguments...)
			}
		}
	}
	reply.Text, reply.Cut = text.String(), finish == "length"
	switch err := stream.Err(); {
	case err != nil && errors.Is(statusError{message: err.Error()}, ErrTooLong):
		return reply, ErrTooLong
	case err != nil:
		return reply, fmt.Errorf("%w: %w", errBrokenStream, err)
	case finish == "":
		return reply, errBrokenStream
	case finish == "content_filter":
		return reply, errRefused
	}
	return reply, nil
}

func openAIError(err error) error {
	refusal, ok := errors.AsType[*openai.Error](err)
	if !ok {
		return err
	}
	body, _ := io.ReadAll(refusal.Response.Body) // the SDK has it in memory
	return statusError{refusal.StatusCode, cmp.Or(refusal.Message, string(body), http.StatusText(refusal.StatusCode))}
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
