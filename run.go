package skillgate

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/servers/pool"
)

// RunOptions are the optional parts of a [Run].
type RunOptions struct {
	// Files came with the prompt, as the open files of an editor do.
	Files []string
	// Confirm asks the user whether a tool may run. If it is nil, whatever
	// needs approval is refused. It may be called concurrently if the run is.
	Confirm Confirm
	// Unattended says that Confirm answers for a user who is not there, so that no answer is remembered.
	Unattended bool
	// Elicit puts a server's question to the user. It takes the params of MCP's
	// elicitation/create, and returns its result. If it is nil, servers cannot ask.
	Elicit func(ctx context.Context, server string, params json.RawMessage) (json.RawMessage, error)
	// After is the run of the conversation's last prompt. A follow-up is read with
	// the earlier prompts, and can use the tools that that run called.
	After *Run
	// Readable names folders that may be read unasked, besides the project and
	// the skills' own.
	Readable []string
}

func (o RunOptions) caller() gateway.Caller {
	return gateway.Caller{Confirm: o.Confirm.forCore(), Unattended: o.Unattended, Elicit: o.Elicit}
}

// A Run is the work on one prompt. Tools and skills that are activated in it,
// and their restrictions, last until [Run.End] and touch no other run.
// It is safe for concurrent use.
type Run struct {
	gateway  *gateway.Gateway
	core     *gateway.Run
	caller   gateway.Caller
	readable []string
	guide    string
	message  string
}

// Begin routes a prompt. It activates the skills that the prompt invokes as
// /name or $name, and a tool that clearly matches. It fails if an invoked
// skill cannot be loaded or is not for users to invoke.
func (g *Gateway) Begin(ctx context.Context, prompt string, o RunOptions) (*Run, error) {
	g.core.Snapshot(ctx, live.Need{Edits: live.Now, Ranking: true, List: live.Unlisted, Patience: pool.Brief})
	g.core.Snapshot(ctx, live.Need{List: live.Due})
	r := &Run{gateway: g.core, core: g.core.NewOwnedRun(), caller: o.caller(), readable: o.Readable, guide: g.core.Guide()}
	if o.After != nil {
		r.core = o.After.core.Next()
	} else {
		g.core.NoteConversation()
	}

	decision, err := r.core.Prompt(ctx, prompt, o.Files)
	for _, refused := range decision.Refused {
		err = errors.Join(err, gateway.NotInvocable(refused.Name))
	}
	if err != nil {
		return nil, err
	}
	r.message = prompt
	if advice := r.core.Advice(decision.Matches); advice != "" {
		r.message += "\n\n<skillgate>\n" + advice + "\n</skillgate>"
	}
	return r, nil
}

// End puts tools, skills, restriction and model back to normal. It is safe to repeat.
func (r *Run) End() { r.core.End() }

// Message returns the user's turn: the prompt, and after it any skill or tool
// that the router suggests. Keeping that out of the system prompt lets
// providers cache the system prompt from one run to the next.
func (r *Run) Message() string { return r.message }

// SystemPrompt returns the text to put after the program's own system prompt:
// the guide to the catalog, and then each active skill.
func (r *Run) SystemPrompt() string {
	parts := []string{r.guide}
	for _, active := range r.core.Skills() {
		parts = append(parts, strings.TrimSpace(active.Text+"\n"+active.Notice()))
	}
	return strings.Join(parts, "\n\n")
}

// Skills returns the names of the active skills, in the order of their activation.
func (r *Run) Skills() []string {
	var names []string
	for _, active := range r.core.Skills() {
		names = append(names, active.Name)
	}
	return names
}

// Model returns the model that an active skill asks for: haiku, sonnet, opus
// or a model id. It is empty if none does.
func (r *Run) Model() string { return r.core.Model() }

// Tools returns the tools to offer the model beside the program's built-in
// ones: the four capability tools, and the catalog's tools that are active.
func (r *Run) Tools() []Tool {
	var tools []Tool
	for _, tool := range r.core.Tools() {
		fields := wire.ParseObject(tool.Definition)
		schema := append(json.RawMessage(nil), fields.Get("inputSchema")...) // the catalog's bytes are shared
		tools = append(tools, Tool{tool.Name, wire.Text(fields.Get("description")), schema})
	}
	return tools
}
