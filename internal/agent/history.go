package agent

import (
	"reflect"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/agent/llm"
)

// A result is not shortened below minResult bytes, nor left out if that small.
const minResult = 500

// A history is a conversation, kept in a form that both APIs accept: the two
// sides take turns, and every call has its result.
type history struct {
	messages []llm.Message
	prompt   int         // where the current run's prompt is
	prefix   llm.Request // what came before the messages in the last request
}

func (h *history) begin(prompt string) {
	h.prompt = len(h.messages)
	h.add(llm.Message{Text: prompt})
}

func (h *history) add(m llm.Message) {
	if strings.TrimSpace(m.Text) != "" || len(m.Calls)+len(m.Results) > 0 {
		h.messages = append(h.messages, m)
	}
}

// settle leaves the model with the last word, however the run ended. A prompt
// that got no reply is dropped, since it may be what the provider refused.
func (h *history) settle(reason string) {
	switch last := len(h.messages) - 1; {
	case last < 0 || h.messages[last].FromModel:
	case last == h.prompt:
		h.messages = h.messages[:last]
	default:
		h.add(llm.Message{FromModel: true, Text: "[The run ended here: " + reason + "]"})
	}
}

// complete adds the messages to a request.
func (h *history) complete(r llm.Request) llm.Request {
	if !reflect.DeepEqual(r, h.prefix) {
		h.prefix = r
		h.markStale()
	}
	r.Messages = h.messages
	return r
}

func (h *history) markStale() {
	for i := range h.messages {
		h.messages[i].Stale = true
	}
}

// dropImages takes every image out, and tells the model why.
func (h *history) dropImages(why string) {
	if !slices.ContainsFunc(h.messages, llm.Message.HasImages) {
		return
	}
	h.markStale()
	for _, m := range h.messages {
		for i := range m.Results {
			if result := &m.Results[i]; len(result.Images) > 0 {
				result.Images = nil
				result.Text += "\n[The image is not shown: " + why + ".]"
			}
		}
	}
}

// shorten gives up what is least missed, and says what that was. It returns ""
// when only the prompt is left.
func (h *history) shorten() (lost string) {
	h.markStale()
	last := len(h.messages) - 1
	switch {
	case cutResults(h.messages[:last], leaveOut):
		return "older tool results"
	case h.prompt > 0:
		next := h.prompt/2 + 1
		next += slices.IndexFunc(h.messages[next:], isPrompt)
		h.messages = h.messages[next:]
		h.prompt -= next
		return "its oldest turns"
	case cutResults(h.messages[last:], keepStart):
		return "the end of the latest results"
	case last > 2:
		h.messages = slices.Delete(h.messages, 1, 1+last/4*2) // whole steps: a reply and its results
		return "the first steps of this run"
	}
	return ""
}

func isPrompt(m llm.Message) bool { return !m.FromModel && m.Results == nil }

func leaveOut(string) string { return "[Left out to save room.]" }

func keepStart(text string) string {
	return strings.ToValidUTF8(text[:len(text)/3], "") + "\n[Cut to save room. Ask for less at once.]"
}

// cutResults shortens the results that are long or have images, which it drops.
func cutResults(messages []llm.Message, cut func(string) string) (changed bool) {
	for _, m := range messages {
		for i := range m.Results {
			if result := &m.Results[i]; len(result.Text) > minResult || len(result.Images) > 0 {
				result.Text = cut(result.Text)
				result.Images = nil
				changed = true
			}
		}
	}
	return changed
}
