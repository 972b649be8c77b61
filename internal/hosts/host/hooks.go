package host

import (
	"encoding/json"
	"slices"

	"github.com/skillgate/skillgate/internal/core/gateway"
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
	// RelayTags open the elements that wrap what comes from a task or another agent, and not from the user.
	RelayTags []string

	// LendsHooks is set if other hosts run the hooks in this one's settings too.
	LendsHooks bool
	// Sent reports whether an event that came to a lent hook is from this host.
	Sent func(fields wire.Object) bool
	// ReadEvent completes an event with what only this host sends. The fields
	// that hosts have in common are read already.
	ReadEvent func(fields wire.Object, e *Event)
	// Settle has the host allow a call of one of the gateway's tools, or ask its
	// user about it. If it is nil, all is left to the gateway.
	Settle func(Pending) Reply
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
	// RulesDir is the folder whose rules hold, if that is another one again.
	RulesDir string
	Mode     string // the permission mode, in the host's own word

	Session string
	Agent   string // set inside a subagent
	Turn    string

	Prompt  string
	Command string // the slash command that the host has turned into Prompt
	Files   []string

	Call   Call
	CallID string
	// Background holds the ids of the tasks that go on after the run's end.
	Background []string

	Fields wire.Object // all that was sent
}

// A Pending is a call of one of the gateway's tools that the rules do not deny.
type Pending struct {
	Event
	Tool string // the gateway's name for it

	// Use is that of the real tool or skill, and Ruling is what all the rules say
	// of it. The verdict is empty if the name is not known yet.
	Use    policy.Use
	Ruling policy.Ruling
	// Question is what to show the user with an Ask.
	Question string

	// Outer returns what the host's files say of the call as the host sees it,
	// under the gateway's name and with these arguments.
	Outer func(arguments json.RawMessage) policy.Ruling
}

// NeedsOwnName tells the model to call the real tool under its own name.
func (p Pending) NeedsOwnName() string {
	return p.Use.Tool + " runs here only under its own name: activate it with " + gateway.Discover + ", then call it from your tool list."
}

// AllowOrAsk settles a call in a host whose hook can give either answer.
func AllowOrAsk(p Pending) Reply {
	if p.Ruling.Verdict == policy.Ask {
		return Reply{Verdict: policy.Ask, Reason: p.Question, Asks: true}
	}
	// The gateway itself asks about a tool that it has yet to list.
	return Reply{Verdict: policy.Allow}
}

// A Reply is what a hook has to say. The zero reply changes nothing.
type Reply struct {
	Context string // for the model, with the prompt

	Verdict policy.Verdict // on a call
	Reason  string         // why it may not run, or the question for the user
	// Arguments take the place of the call's.
	Arguments json.RawMessage
	// Asks is set if the host is sure to treat the call as one that needs
	// approval, so that the gateway need not ask again.
	Asks bool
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
	}
	if r.Reason != "" {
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
