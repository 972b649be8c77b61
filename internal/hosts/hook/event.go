package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/hosts/conversation"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// An event is a hook's input, and the host that sent it.
type event struct {
	host.Event
	host host.Host
}

// conversation returns the conversation that the event is in, or the subagent's part of it.
func (e event) conversation() conversation.ID {
	return conversation.Identify(e.host.Name, cmp.Or(e.Agent, e.Session))
}

// root returns the conversation in which the user talks.
func (e event) root() conversation.ID { return conversation.Identify(e.host.Name, e.Session) }

// isRelayed reports whether the prompt comes from a task or another agent.
func (e event) isRelayed() bool {
	if strings.HasPrefix(e.Prompt, "/") {
		return false // a command is the user's, whatever is pasted after it
	}
	return slices.ContainsFunc(e.host.RelayTags, func(tag string) bool {
		closing := "</" + strings.Trim(tag, "<> ") + ">"
		return strings.Contains(e.Prompt, tag) && strings.Contains(e.Prompt, closing)
	})
}

// rulesDir returns the folder whose rules hold for the event.
func (e event) rulesDir() string { return cmp.Or(e.RulesDir, e.Project, e.Dir) }

// open opens the gateway as the host's server has it, but so that it starts nothing.
func (e event) open(o gateway.Options) (*gateway.Gateway, error) {
	o.Config.Dir = cmp.Or(o.Config.Dir, e.Project, e.Dir)
	o.Config.Host = e.host.Name
	o.Offline = true
	o.Host = func(c *config.Config) gateway.Host { return hosts.ForCore(e.host, c) }
	return hosts.Open(o)
}

// encode returns a reply as the event's host reads it.
func (e event) encode(r host.Reply) json.RawMessage {
	write := e.host.WriteReply
	if write == nil {
		write = host.CommonReply
	}
	encoded, _ := wire.Marshal(write(e.Event, r)) // it holds only text and parsed JSON
	return encoded
}

func readEvent(named host.Host, input io.Reader) (event, error) {
	var raw json.RawMessage
	text := plain.NewReader(io.LimitReader(input, wire.MaxMessage)) // PowerShell pipes add a mark
	if err := json.NewDecoder(text).Decode(&raw); err != nil {
		return event{}, fmt.Errorf("read the event: %w", err)
	}
	fields := wire.ParseObject(raw)
	if fields == nil {
		return event{}, errors.New("the event is not a JSON object with fields")
	}

	e := event{host: sender(named, fields)}
	e.Event = host.Event{
		Name:    host.Text(fields, "hook_event_name", "hookEventName"),
		Dir:     host.Text(fields, "cwd"),
		Mode:    host.Text(fields, "permission_mode"),
		Session: host.Text(fields, "session_id", "sessionId", "sessionID"),
		Agent:   host.Text(fields, "agent_id"),
		Turn:    host.Text(fields, "turn_id"),
		Prompt:  host.Text(fields, "prompt"),
		Command: host.Text(fields, "command"),
		CallID:  host.Text(fields, "tool_use_id"),
		Fields:  fields,
		Call:    host.Call{Tool: host.Text(fields, "tool_name"), Input: fields.Get("tool_input")},
	}
	if e.Name == "" {
		e.Name = guessName(e.host, fields)
	}
	e.When = momentOf(e.host, e.Name)
	if e.host.ReadEvent != nil {
		e.host.ReadEvent(fields, &e.Event)
	}
	e.Call.Dir = e.Dir
	// Some hosts send the arguments as JSON in a string.
	if text := wire.Text(e.Call.Input); json.Valid([]byte(text)) {
		e.Call.Input = json.RawMessage(text)
	}
	return e, nil
}

// guessName tells an event by its fields, since not every host sends a name.
func guessName(h host.Host, fields wire.Object) string {
	switch {
	// This comes first, as an end may repeat the prompt.
	case host.Has(fields, "stop_hook_active", "stop_reason", "status"):
		return "SessionEnd"
	case host.Has(fields, "tool_name"):
		return h.ToolEvent
	case host.Has(fields, "prompt"):
		return h.PromptEvent
	}
	return ""
}

func momentOf(h host.Host, name string) host.Moment {
	switch {
	case name == "":
		return 0
	case name == h.PromptEvent:
		return host.BeforePrompt
	case name == h.ToolEvent:
		return host.BeforeTool
	case slices.Contains(h.EndEvents, name), strings.EqualFold(name, "SessionEnd"), name == "Interrupt":
		return host.AfterRun
	}
	return 0
}

// sender returns the host that an event is from, which may be one that runs the named host's hooks.
func sender(named host.Host, fields wire.Object) host.Host {
	if !named.LendsHooks {
		return named
	}
	for _, h := range hosts.All() {
		if h.Sent != nil && h.Sent(fields) {
			return h
		}
	}
	return named
}
