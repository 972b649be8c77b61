package realhost

import "encoding/json"

// An API turns a move into the events that a model's provider would stream.
type API func(m Move, callID string) []any

func (m Move) json() string {
	text, _ := json.Marshal(m.Arguments)
	return string(text)
}

// Responses is OpenAI's Responses API.
func Responses(m Move, id string) []any {
	item := fields{"type": "message", "role": "assistant", "id": "m", "content": []any{fields{"type": "output_text", "text": "DONE"}}}
	if m.Tool != "" {
		item = fields{"type": "function_call", "call_id": id, "name": m.Tool, "arguments": m.json()}
	}
	if m.Tool == "exec" { // the script tool of Codex's own models
		item = fields{"type": "custom_tool_call", "call_id": id, "name": m.Tool, "input": m.Arguments["script"]}
	}
	if m.Gateway {
		item["namespace"] = "mcp__skillgate"
	}
	response := fields{"id": id}
	return []any{
		fields{"type": "response.created", "response": response},
		fields{"type": "response.output_item.done", "item": item},
		fields{"type": "response.completed", "response": response},
	}
}

// Chat is the Chat Completions API, for a host that puts prefix before the names of the gateway's tools.
func Chat(prefix string) API {
	return func(m Move, id string) []any {
		if m.Gateway {
			m.Tool = prefix + m.Tool
		}
		return chatEvents(m, id)
	}
}

func chatEvents(m Move, id string) []any {
	delta, reason := fields{"role": "assistant", "content": "DONE"}, "stop"
	if m.Tool != "" {
		call := fields{"index": 0, "id": id, "type": "function", "function": fields{"name": m.Tool, "arguments": m.json()}}
		delta, reason = fields{"role": "assistant", "tool_calls": []any{call}}, "tool_calls"
	}
	return []any{
		fields{"choices": []any{fields{"index": 0, "delta": delta}}},
		fields{"choices": []any{fields{"index": 0, "delta": fields{}, "finish_reason": reason}}},
		"[DONE]",
	}
}

// GenerateContent is Gemini's API.
func GenerateContent(m Move, _ string) []any {
	part := fields{"text": "DONE"}
	if m.Gateway {
		m.Tool = "mcp_skillgate_" + m.Tool
	}
	if m.Tool != "" {
		part = fields{"functionCall": fields{"name": m.Tool, "args": m.Arguments}}
	}
	return []any{fields{"candidates": []any{fields{"content": fields{"role": "model", "parts": []any{part}}, "finishReason": "STOP"}}}}
}
