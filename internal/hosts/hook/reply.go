package hook

import (
	"encoding/json"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// A reply is what a hook has to say. The zero reply changes nothing.
type reply struct {
	context   string          // for the model, with the prompt
	deny      string          // why a tool may not run
	arguments json.RawMessage // to add to a call
}

// encode returns the reply as the event's host reads it.
func (r reply) encode(e event) json.RawMessage {
	type object = map[string]any
	answer := object{}
	switch name := e.host.Name; {
	case name == host.OpenCode && r.arguments != nil:
		answer["arguments"] = r.arguments
	case name == host.OpenCode && r.deny != "":
		answer["deny"] = r.deny
	case name == host.OpenCode && r.context != "":
		answer["context"] = r.context

	case name == host.Cursor && e.when == beforePrompt:
		answer["continue"] = true
	case name == host.Cursor && r.deny != "":
		answer = object{"permission": "deny", "user_message": r.deny, "agent_message": r.deny}
	case name == host.Gemini && r.deny != "":
		answer = object{"decision": "deny", "reason": r.deny}

	case r.deny != "":
		denial := object{"hookEventName": e.host.ToolEvent, "permissionDecision": "deny", "permissionDecisionReason": r.deny}
		if answer["hookSpecificOutput"] = denial; name == host.VSCode { // its Copilot runtime reads the top level
			answer["permissionDecision"], answer["permissionDecisionReason"] = "deny", r.deny
		}
	case r.context != "":
		answer["hookSpecificOutput"] = object{"hookEventName": e.host.PromptEvent, "additionalContext": r.context}
	}
	encoded, _ := wire.Marshal(answer) // it holds only text
	return encoded
}
