package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// promptArgument names the one argument of a prompt that stands for a skill.
const promptArgument = "arguments"

// prompts returns, as MCP lists them, the servers' prompts and a prompt for
// each skill that the user may invoke.
func prompts(g *gateway.Gateway) []json.RawMessage {
	var prompts []json.RawMessage
	for e := range known(g).All(route.Skill) {
		if e.Skill.UserInvocable {
			prompts = append(prompts, promptOf(e))
		}
	}
	return prompts
}

func promptOf(e catalog.Entry) json.RawMessage {
	if e.Prompt != nil {
		fields := wire.ParseObject(e.Prompt)
		fields.Set("name", wire.Quote(e.Name))
		return fields.JSON()
	}
	description, hint := e.Description, e.Skill.ArgumentHint
	if e.Server != "" {
		description += " (from the server " + e.Server + ")"
	}
	if hint == "" {
		hint = "What to apply the skill to"
	}
	return fmt.Appendf(nil, `{"name":%s,"description":%s,"arguments":[{"name":%q,"description":%s,"required":false}]}`,
		wire.Quote(e.Name), wire.Quote(description), promptArgument, wire.Quote(hint))
}

// getPrompt answers prompts/get: a server's prompt as that server fills it in,
// or a rendered skill. Nothing is activated, since no end of the run may follow.
func getPrompt(ctx context.Context, g *gateway.Gateway, r *gateway.Run, params wire.Object, caller gateway.Caller) (json.RawMessage, error) {
	e, err := findPrompt(ctx, g, wire.Text(params.Get("name")))
	if err != nil {
		return nil, err
	}
	if e.Prompt != nil {
		params.Set("name", wire.ParseObject(e.Prompt).Get("name"))
		return r.Request(ctx, e.Server, "prompts/get", params.JSON(), caller)
	}
	active, err := r.Render(ctx, e, wire.Text(wire.ParseObject(params.Get("arguments")).Get(promptArgument)), caller)
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, `{"description":%s,"messages":[{"role":"user","content":%s}]}`,
		wire.Quote(e.Description), gateway.TextContent(strings.TrimSpace(active.Text+"\n"+active.Notice()))), nil
}

// completePrompt answers completion/complete for an argument of a prompt.
func completePrompt(ctx context.Context, g *gateway.Gateway, params wire.Object, caller gateway.Caller) (json.RawMessage, error) {
	ref := wire.ParseObject(params.Get("ref"))
	e, err := findPrompt(ctx, g, wire.Text(ref.Get("name")))
	if err != nil {
		return nil, err
	}
	if e.Prompt == nil {
		return json.RawMessage(noCompletions), nil
	}
	ref.Set("name", wire.ParseObject(e.Prompt).Get("name"))
	params.Set("ref", ref.JSON())
	return relayCompletion(ctx, g, e.Server, params, caller)
}

func findPrompt(ctx context.Context, g *gateway.Gateway, name string) (catalog.Entry, error) {
	e, err := g.FindSkill(ctx, name)
	if err == nil && !e.Skill.UserInvocable {
		err = wire.Errorf(wire.CodeInvalidParams, "%v", gateway.NotInvocable(e.Name))
	}
	return e, err
}

const noCompletions = `{"completion":{"values":[]}}`

// relayCompletion answers for a server that has no completions, since the
// gateway has told the client that it has.
func relayCompletion(ctx context.Context, g *gateway.Gateway, server string, params wire.Object, caller gateway.Caller) (json.RawMessage, error) {
	result, err := g.NewRun().Request(ctx, server, "completion/complete", params.JSON(), caller)
	if lacksMethod(err) {
		return json.RawMessage(noCompletions), nil
	}
	return result, err
}

func lacksMethod(err error) bool {
	return err != nil && wire.AsError(err).Code == wire.CodeMethodNotFound
}
