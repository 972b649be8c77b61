package host

import (
	"encoding/json"
	"slices"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// DefaultContextLimit stands in where a host sets no limit: a longer skill is
// better loaded as a tool's result.
const DefaultContextLimit = 32_000

// Hooks says which events a host reports, and how it reads the answers.
type Hooks struct {
	// The names of its events. A host may have none.
	PromptEvent string
	ToolEvent   string
	EndEvents   []string

	// ContextLimit is how many bytes the prompt hook may add to the model's context.
	ContextLimit int
	// EscapesContext is set if the host turns < and > in that text into entities.
	EscapesContext bool
	// ReadsThroughShell is set if it has no tools that read files, and uses its shell for that.
	ReadsThroughShell bool
	// AddsArguments is set if the answer to its tool event can add arguments to the call.
	AddsArguments bool

	// LendsHooks is set if other hosts run the hooks in this one's settings too.
	LendsHooks bool
	// Sent reports whether an event that came to a lent hook is from this host.
	Sent func(fields wire.Object) bool
	// ReadEvent completes an event with what only this host sends. The fields
	// that hosts have in common are read already.
	ReadEvent func(fields wire.Object, e *Event)
	// WriteReply returns a reply as the host reads it. If it is nil, [CommonReply] does.
	WriteReply func(Event, Reply) Object
}

// Events returns the events that Skillgate hooks.
func (h Hooks) Events() []string {
	var events []string
	for _, event := range append([]string{h.PromptEvent, h.ToolEvent}, h.EndEvents...) {
		if event != "" {
			events = append(events, event)
		}
	}
	return events
}

// A Moment is the point in a run at which a host calls the hook.
type Moment int

// The moments. At any other, the hook has nothing to do.
const (
	BeforePrompt Moment = iota + 1
	BeforeTool
	AfterRun
)

// An Event is a hook's input, whichever host sent it.
type Event struct {
	Name string // the host's own name for it
	When Moment
	Dir  string // the working folder
	// Project is the folder in which the host was started, if that may differ from Dir.
	Project string
	Mode    string // the permission mode, in the host's own word

	Session string
	Agent   string // set inside a subagent
	Turn    string

	Prompt  string
	Command string // the slash command that the host has turned into Prompt
	Files   []string

	Call Call
}

// A Reply is what a hook has to say. The zero reply changes nothing.
type Reply struct {
	Context string // for the model, with the prompt

	Verdict policy.Verdict // on a call
	Reason  string         // why it may not run, or the question for the user
	// Added are arguments to add to the call.
	Added json.RawMessage
}

// An Object is a JSON object that is being written.
type Object = map[string]any

// CommonReply writes a reply in the shape that most hosts share.
func CommonReply(e Event, r Reply) Object {
	output := Object{}
	if r.Context != "" {
		output["additionalContext"] = r.Context
	}
	if r.Verdict != "" {
		output["permissionDecision"] = r.Verdict
		output["permissionDecisionReason"] = r.Reason
	}
	if len(output) == 0 {
		return Object{}
	}
	output["hookEventName"] = e.Name
	return Object{"hookSpecificOutput": output}
}

// Text returns the text of the first of the keys that has any.
func Text(fields wire.Object, keys ...string) string {
	for _, key := range keys {
		if text := wire.Text(fields.Get(key)); text != "" {
			return text
		}
	}
	return ""
}

// Has reports whether one of the keys is there.
func Has(fields wire.Object, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return fields.Get(key) != nil })
}
