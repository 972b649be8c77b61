package mcpserver

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/format/wire"
)

func (r *request) listPrompts(ctx context.Context) (json.RawMessage, error) {
	r.g.Snapshot(ctx, live.Settled)
	listed := prompts(r.g)
	r.noteListed(promptList, digest(listed))
	return listResult("prompts", listed), nil
}

func (r *request) getPrompt(ctx context.Context) (json.RawMessage, error) {
	run, _ := r.runs.Resolve(r.params.Get("_meta"), nil)
	return getPrompt(ctx, r.g, run, r.relayed(), r.caller)
}

func (r *request) listResources(ctx context.Context) (json.RawMessage, error) {
	r.g.Snapshot(ctx, live.Settled)
	resources, templates := r.resources.List()
	r.noteListed(resourceList, digest(resources, templates))
	return listResult("resources", resources), nil
}

func (r *request) listTemplates(ctx context.Context) (json.RawMessage, error) {
	r.g.Snapshot(ctx, live.Settled)
	_, templates := r.resources.List()
	r.presumeListed(resourceList)
	return listResult("resourceTemplates", templates), nil
}

func (r *request) readResource(ctx context.Context) (json.RawMessage, error) {
	run, _ := r.runs.Resolve(r.params.Get("_meta"), nil)
	return r.resources.Read(ctx, run, r.relayed(), r.caller)
}

func (r *request) complete(ctx context.Context) (json.RawMessage, error) {
	if wire.View(r.params.Get("ref")).Get("type").Str == "ref/prompt" {
		return completePrompt(ctx, r.g, r.relayed(), r.caller)
	}
	return r.resources.Complete(ctx, r.relayed(), r.caller)
}

func (r *request) listSkills(ctx context.Context) (json.RawMessage, error) {
	r.g.Snapshot(ctx, live.Settled)
	records, next := skillRecords(r.g, r.log, wire.Text(r.params.Get("cursor")))
	result := wire.ParseObject(listResult("skills", records))
	if next != "" {
		result.Set("nextCursor", wire.Quote(next))
	}
	return result.JSON(), nil
}

func (r *request) getSkill(ctx context.Context) (json.RawMessage, error) {
	return r.resources.GetSkill(ctx, r.relayed(), r.caller)
}

// relayed returns the params to pass on, without those of the client's own rounds.
func (r *request) relayed() wire.Object {
	params := slices.Clone(r.params)
	params.Delete("requestState", "inputResponses")
	return params
}
