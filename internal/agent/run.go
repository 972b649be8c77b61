package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/skillgate/skillgate"
	"github.com/skillgate/skillgate/internal/agent/llm"
	"github.com/skillgate/skillgate/internal/agent/tools"
)

// ErrInterrupted ends a run whose context ended.
var ErrInterrupted = errors.New("interrupted")

// maxInput is the most bytes of piped input, or of a catalog tool's result, that the model gets.
const maxInput = 200_000

// maxParallel bounds the calls that run at once.
const maxParallel = 8

// A run is the work on one prompt. All that a skill changes ends with it.
type run struct {
	*Agent
	gate    *skillgate.Run
	steps   int
	answer  string
	model   string
	skills  int             // how many active skills were announced
	lacking map[string]bool // models that a skill asked for in vain
}

func (r *run) work(ctx context.Context, prompt, input string) (err error) {
	options := skillgate.RunOptions{Confirm: r.confirm, Unattended: r.options.Unattended, After: r.lastRun, Readable: []string{r.box.Saved}}
	if r.options.Elicit != nil {
		options.Elicit = r.elicit
	}
	r.gate, err = r.gateway.Begin(ctx, prompt, options)
	if err != nil {
		return err
	}
	defer r.gate.End()
	r.lastRun = r.gate
	if err := r.followSettings(); err != nil { // which Begin has just read
		return err
	}

	message := r.gate.Message()
	if input != "" {
		message += "\n\n<stdin>\n" + r.box.Fit(strings.TrimSuffix(input, "\n"), maxInput) + "\n</stdin>"
	}
	r.history.begin(r.provider.Redact(message))

	limit := cmp.Or(r.settings.MaxSteps, defaultMaxSteps)
	for r.steps < limit {
		reply, err := r.ask(ctx)
		r.answer = reply.Text
		if err == nil && reply.Cut {
			err = errors.New("the reply ran out of tokens: raise agent.maxTokens or the server's context size, or ask for less at once")
		}
		if err != nil {
			r.history.add(llm.Message{FromModel: true, Text: reply.Text}) // its calls may be half written
			return err
		}
		r.steps++
		r.history.add(reply.Message)
		if len(reply.Calls) == 0 {
			return nil
		}
		r.history.add(llm.Message{Results: r.callAll(ctx, reply.Calls)})
	}
	return fmt.Errorf("stopped at the cap of %d steps; agent.maxSteps sets it", limit)
}

// ask gets the model's next reply, and gets past the refusals that can be overcome.
func (r *run) ask(ctx context.Context) (llm.Reply, error) {
	for _, name := range r.gate.Skills()[r.skills:] {
		r.skills++
		r.emit(Event{Type: Skill, Name: name})
	}
	for {
		model := r.chooseModel()
		if r.textOnly[model] {
			r.history.dropImages(llm.ErrNoVision.Error())
		}
		request := r.history.complete(llm.Request{
			Model: model, Tools: r.offer(),
			System: r.provider.Redact(r.system + "\n\n" + r.gate.SystemPrompt()),
		})
		reply, err := r.provider.Stream(ctx, request, func(text string) { r.emit(Event{Type: Text, Text: text}) })
		r.count(reply.Usage)
		switch {
		case errors.Is(err, llm.ErrTooLong):
			lost := r.history.shorten()
			if lost == "" {
				return reply, fmt.Errorf("the prompt alone, with the tools and active skills, is too long for %s: "+
					"shorten it, name files instead of pasting them, or use a model or server with a larger context", request.Model)
			}
			r.noticef("the conversation is too long for %s; going on without %s", request.Model, lost)
		case errors.Is(err, llm.ErrNoVision):
			r.textOnly[model] = true
			r.noticef("%v; going on without images", err)
		case errors.Is(err, llm.ErrImageRefused):
			r.history.dropImages(err.Error())
			r.noticef("%v; going on without the images so far", err)
		case errors.Is(err, llm.ErrUnknownModel) && request.Model != r.provider.Model:
			r.model = r.provider.Model
			r.lack(r.gate.Model())
			r.emit(Event{Type: Model, Name: r.model})
		default:
			return reply, err
		}
	}
}

// chooseModel switches to the model that the active skills ask for, if there is one.
func (r *run) chooseModel() string {
	previous := r.model
	wanted := r.gate.Model()
	r.model = cmp.Or(r.model, r.provider.Model)
	switch id, known := r.provider.Resolve(wanted); {
	case r.lacking[wanted], strings.EqualFold(wanted, "inherit"), wanted == "":
	case known:
		r.model = id
	default:
		r.lack(wanted)
	}
	if r.model != previous {
		r.emit(Event{Type: Model, Name: r.model})
	}
	return r.model
}

func (r *run) lack(model string) {
	r.lacking[model] = true
	r.noticef("the skill asks for the model %s, which this provider lacks; keeping %s (agent.models can map it)", model, r.model)
}

// offer lists the built-in tools first, since they change least.
func (r *run) offer() (offered []llm.Tool) {
	for _, t := range tools.All() {
		if r.gate.Offers(t.Name) {
			offered = append(offered, llm.Tool{Name: t.Name, Description: t.Description, Schema: t.Schema()})
		}
	}
	for _, t := range r.gate.Tools() {
		offered = append(offered, llm.Tool{Name: t.Name, Description: t.Description, Schema: t.InputSchema})
	}
	return offered
}

// callAll answers every call. Neighbours that only read run together; any other
// call runs alone and in its turn, as it may change a file or activate a skill.
func (r *run) callAll(ctx context.Context, calls []llm.Call) []llm.Result {
	results := make([]llm.Result, len(calls))
	var readers errgroup.Group
	readers.SetLimit(maxParallel)
	for i, call := range calls {
		if t, _ := tools.Find(call.Name); t.ReadOnly {
			readers.Go(func() error {
				results[i] = r.call(ctx, call)
				return nil
			})
			continue
		}
		_ = readers.Wait() // they return no error
		results[i] = r.call(ctx, call)
	}
	_ = readers.Wait()
	return results
}

func (r *run) call(ctx context.Context, call llm.Call) llm.Result {
	if ctx.Err() != nil {
		return llm.Result{ID: call.ID, Text: "Not run: the user interrupted.", IsError: true}
	}
	event := Event{Type: ToolCall, ID: call.ID, Name: call.Name}
	if json.Valid(call.Arguments) {
		event.Arguments = call.Arguments
	}
	builtin, isBuiltin := tools.Find(call.Name)
	if isBuiltin {
		event.Text = builtin.Subject(call.Arguments)
	}
	r.emit(event)
	ctx = context.WithValue(ctx, callKey{}, event)

	var result llm.Result
	limit := maxInput // the gateway keeps a server's large result aside by itself
	if isBuiltin {
		limit = tools.MaxResult
		result = builtin.Run(ctx, &r.box, r.gate, call.Arguments)
	} else {
		result = r.callCatalog(ctx, call)
	}
	result.ID = call.ID
	result.Text = r.box.Fit(r.provider.Redact(cmp.Or(result.Text, "(no output)")), limit)
	r.emit(Event{Type: ToolResult, ID: call.ID, Name: call.Name, Text: result.Text, IsError: result.IsError})
	return result
}

func (r *run) callCatalog(ctx context.Context, call llm.Call) llm.Result {
	got := r.gate.Call(ctx, call.Name, call.Arguments)
	result := llm.Result{Text: got.Text, IsError: got.IsError}
	for _, image := range got.Images {
		// The text names the others. Anthropic takes only text in a failure.
		if picture := llm.Image(image.Data); picture.Sendable() && !got.IsError {
			result.Images = append(result.Images, picture)
		}
	}
	return result
}
