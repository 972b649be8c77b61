package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/conversation"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// A moment is the point in a run at which a host calls the hook.
type moment int

const (
	other moment = iota
	beforePrompt
	beforeTool
	afterRun
)

// An event is a hook's input, whichever host sent it.
type event struct {
	host host.Host
	when moment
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
	text := plain.NewReader(io.LimitReader(input, wire.MaxMessage)) // PowerShell pipes add a mark
	if err := json.NewDecoder(text).Decode(&raw); err != nil {
		return event{}, fmt.Errorf("read the event: %w", err)
	}
	fields := wire.ParseObject(raw)
	if fields == nil {
		return event{}, errors.New("the event is not a JSON object with fields")
	}
	get := func(keys ...string) (value string) {
		for _, key := range keys {
			value = cmp.Or(value, wire.Text(fields.Get(key)))
		}
		return value
	}

	e := event{
		host:    sender(h, fields),
		dir:     get("cwd"),
		session: get("conversation_id", "session_id", "sessionId", "sessionID"),
		agent:   get("agent_id"),
		turn:    get("turn_id"),
		prompt:  get("prompt"),
		command: get("command"),
	}
	e.when = momentOf(e.host, get("hook_event_name", "hookEventName"), fields)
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
	return e, nil
}

// momentOf goes by an event's name or, since not every host sends one, by its fields.
func momentOf(h host.Host, name string, fields wire.Object) moment {
	switch {
	case h.PromptEvent == "":
		return other
	case name == h.PromptEvent:
		return beforePrompt
	case name == h.ToolEvent:
		return beforeTool
	case slices.Contains(h.EndEvents, name), slices.Contains([]string{"SessionEnd", "sessionEnd", "Interrupt"}, name):
		return afterRun
	case name != "":
		return other
	case hasAny(fields, "stop_hook_active", "stop_reason", "status"): // first, as Gemini CLI repeats the prompt here
		return afterRun
	case hasAny(fields, "tool_name"):
		return beforeTool
	case hasAny(fields, "prompt"):
		return beforePrompt
	}
	return other
}

func hasAny(fields wire.Object, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return fields.Get(key) != nil })
}

// sender returns the host that an event is from. Cursor and VS Code also run Claude Code's hooks.
func sender(named host.Host, fields wire.Object) host.Host {
	switch {
	case named.Name != host.Claude:
	case hasAny(fields, "cursor_version", "conversation_id"):
		named, _ = host.Named(host.Cursor)
	case hasAny(fields, "timestamp") && !hasAny(fields, "permission_mode"):
		named, _ = host.Named(host.VSCode)
	}
	return named
}
