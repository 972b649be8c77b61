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

// Messages is Anthropic's API.
func Messages(m Move, id string) []any {
	block := fields{"type": "text", "text": ""}
	delta := fields{"type": "text_delta", "text": "DONE"}
	reason := "end_turn"
	if m.Gateway {
		m.Tool = "mcp__skillgate__" + m.Tool
	}
	if m.Tool != "" {
		block = fields{"type": "tool_use", "id": id, "name": m.Tool, "input": fields{}}
		delta = fields{"type": "input_json_delta", "partial_json": m.json()}
		reason = "tool_use"
	}
	usage := fields{"input_tokens": 1, "output_tokens": 1}
	return []any{
		fields{"type": "message_start", "message": fields{"id": "m_" + id, "type": "message", "role": "assistant", "model": "m", "content": []any{}, "usage": usage}},
		fields{"type": "content_block_start", "index": 0, "content_block": block},
		fields{"type": "content_block_delta", "index": 0, "delta": delta},
		fields{"type": "content_block_stop", "index": 0},
		fields{"type": "message_delta", "delta": fields{"stop_reason": reason}, "usage": usage},
		fields{"type": "message_stop"},
	}
}
