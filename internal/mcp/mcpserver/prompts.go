package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// promptArgument names the one argument of a prompt that stands for a skill.
const promptArgument = "arguments"

func (r *request) listPrompts(ctx context.Context) (json.RawMessage, error) {
	r.g.Snapshot(ctx, live.Settled)
	prompts := r.prompts(r.run())
	r.noteListed(promptList, digest(prompts))
	return listResult("prompts", prompts), nil
}

// prompts returns, as MCP lists them, the servers' prompts and a prompt for
// each skill that the user may invoke.
func (a *account) prompts(run *gateway.Run) []json.RawMessage {
	mayUse := serverTest(run)
	var prompts []json.RawMessage
	for e := range a.snapshot().All(route.Skill) {
		if e.Skill.UserInvocable && (e.Server == "" || mayUse(e.Server)) {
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
	description := e.Description
	if e.Server != "" {
		description += " (from the server " + e.Server + ")"
	}
	hint := cmp.Or(e.Skill.ArgumentHint, "What to apply the skill to")
	return fmt.Appendf(nil, `{"name":%s,"description":%s,"arguments":[{"name":%q,"description":%s,"required":false}]}`,
		wire.Quote(e.Name), wire.Quote(description), promptArgument, wire.Quote(hint))
}

// getPrompt answers prompts/get: a server's prompt as that server fills it in,
// or a rendered skill. Nothing is activated, since no end of the run may follow.
func (r *request) getPrompt(ctx context.Context) (json.RawMessage, error) {
	params := r.relayed()
	e, err := r.findPrompt(ctx, wire.Text(params.Get("name")))
	if err != nil {
		return nil, err
	}
	if e.Prompt != nil {
		params.Set("name", wire.ParseObject(e.Prompt).Get("name"))
		return r.run().Request(ctx, e.Server, r.method, params.JSON(), r.caller)
	}
	arguments := wire.Text(wire.ParseObject(params.Get("arguments")).Get(promptArgument))
	active, err := r.run().Render(ctx, e, arguments, r.caller)
	if err != nil {
		return nil, err
	}
	content := wire.TextContent(strings.TrimSpace(active.Text + "\n" + active.Notice()))
	return fmt.Appendf(nil, `{"description":%s,"messages":[{"role":"user","content":%s}]}`, wire.Quote(e.Description), content), nil
}

// locatePrompt returns the server of the prompt that ref names, and makes ref
// that server's own. A skill has no server to complete its argument.
func (r *request) locatePrompt(ctx context.Context, ref *wire.Object) (server string, err error) {
	e, err := r.findPrompt(ctx, wire.Text(ref.Get("name")))
	if err != nil || e.Prompt == nil {
		return "", err
	}
	ref.Set("name", wire.ParseObject(e.Prompt).Get("name"))
	return e.Server, nil
}

func (r *request) findPrompt(ctx context.Context, name string) (catalog.Entry, error) {
	e, err := r.g.FindSkill(ctx, name)
	if err == nil && !e.Skill.UserInvocable {
		err = wire.Errorf(wire.CodeInvalidParams, "%v", gateway.NotInvocable(e.Name))
	}
	return e, err
}
