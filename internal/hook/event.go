package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skillgate/skillgate/internal/conversation"
	"github.com/skillgate/skillgate/internal/host"
	"github.com/skillgate/skillgate/internal/wire"
)

// An event is a hook's input, whichever host sent it.
type event struct {
	host host.Host
	name string
	dir  string

	session string
	agent   string // set inside a subagent
	turn    string

	prompt  string
	command string // the slash command that the host has turned into prompt
	files   []string
	// unattended is set if the host was told to ask about nothing.
	unattended bool
	call       host.Call
}

// conversation returns the conversation that the event is in, or the subagent's part of it.
func (e event) conversation() conversation.ID {
	return conversation.Identify(e.host.Name, cmp.Or(e.agent, e.session))
}

// root returns the conversation in which the user talks.
func (e event) root() conversation.ID { return conversation.Identify(e.host.Name, e.session) }

func readEvent(h host.Host, input io.Reader) (event, error) {
	var raw json.RawMessage
	text := transform.NewReader(io.LimitReader(input, wire.MaxMessage), unicode.BOMOverride(transform.Nop)) // PowerShell pipes add a mark
	if err := json.NewDecoder(text).Decode(&raw); err != nil {
		return event{}, fmt.Errorf("read the event: %w", err)
	}
	fields := wire.ParseObject(raw)
	get := func(keys ...string) (value string) {
		for _, key := range keys {
			value = cmp.Or(value, wire.Text(fields.Get(key)))
		}
		return value
	}

	e := event{
		host:    sender(h, fields),
		name:    get("hook_event_name", "hookEventName"),
		dir:     get("cwd"),
		session: get("conversation_id", "session_id", "sessionId"),
		agent:   get("agent_id"),
		turn:    get("turn_id"),
		prompt:  get("prompt"),
		command: get("command"),
	}
	// Codex says the same when it cannot ask, and then refuses.
	e.unattended = e.host.Name == host.Claude && get("permission_mode") == "bypassPermissions"
	if roots := wire.ParseArray(fields.Get("workspace_roots")); e.dir == "" && len(roots) > 0 {
		e.dir = wire.Text(roots[0])
	}
	for _, attachment := range wire.ParseArray(fields.Get("attachments")) {
		if a := wire.ParseObject(attachment); wire.Text(a.Get("type")) == "file" {
			e.files = append(e.files, cmp.Or(wire.Text(a.Get("file_path")), wire.Text(a.Get("filePath"))))
		}
	}
	e.call = host.Call{Tool: get("tool_name"), Input: fields.Get("tool_input"), Dir: e.dir}
	if e.name == "" {
		return e, errors.New("the event has no hook_event_name")
	}
	return e, nil
}

// sender returns the host that an event is from. Cursor and VS Code also run Claude Code's hooks.
func sender(named host.Host, fields wire.Object) host.Host {
	has := func(key string) bool { return fields.Get(key) != nil }
	switch {
	case named.Name != host.Claude:
	case has("cursor_version") || has("conversation_id"):
		named, _ = host.Named(host.Cursor)
	case has("timestamp") && !has("permission_mode"):
		named, _ = host.Named(host.VSCode)
	}
	return named
}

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

	case name == host.Cursor && e.name == e.host.PromptEvent:
		answer["continue"] = true
	case name == host.Cursor && r.deny != "":
		answer = object{"permission": "deny", "user_message": r.deny, "agent_message": r.deny}
	case name == host.Gemini && r.deny != "":
		answer = object{"decision": "deny", "reason": r.deny}

	case r.deny != "":
		denial := object{"hookEventName": e.name, "permissionDecision": "deny", "permissionDecisionReason": r.deny}
		if answer["hookSpecificOutput"] = denial; name == host.VSCode { // its Copilot runtime reads the top level
			answer["permissionDecision"], answer["permissionDecisionReason"] = "deny", r.deny
		}
	case r.context != "":
		answer["hookSpecificOutput"] = object{"hookEventName": e.name, "additionalContext": r.context}
	}
	encoded, _ := json.Marshal(answer) // it holds only text
	return encoded
}
