package mcpserver

import (
	"context"
	"encoding/json"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/servers/pool"
)

func (r *request) listTools(ctx context.Context) (json.RawMessage, error) {
	need := live.Need{Edits: live.Lately, List: r.g.Native, Patience: pool.Brief}
	if r.showsApps {
		need.List = mayHaveApps
	}
	r.g.Snapshot(ctx, need)
	tools := r.tools()
	r.noteListed(toolList, digest(tools))
	return listResult("tools", tools), nil
}

// tools returns the definitions that the sender sees. Under the stateless
// revision no request may change them, so there activations do not show.
func (r *request) tools() []json.RawMessage {
	var tools []gateway.Tool
	if r.stateless {
		tools = r.g.NewRun().Tools()
	} else {
		tools = r.runs.Tools()
	}
	for i, tool := range tools {
		tools[i].Definition = r.host.AsListed(tool)
	}
	if r.showsApps {
		tools = r.currentApps().addTo(tools, r.g.NewRun())
	}
	definitions := make([]json.RawMessage, len(tools))
	for i, tool := range tools {
		definitions[i] = tool.Definition
	}
	return definitions
}

func (r *request) callTool(ctx context.Context) (json.RawMessage, error) {
	call := gateway.Call{
		Name: wire.Text(r.params.Get("name")), Arguments: r.params.Get("arguments"),
		Meta: r.params.Get("_meta"), Task: r.params.Get("task"),
	}
	// Under --host on stdio the runs take it out themselves, once they have matched the call to its hook.
	if r.host.AddedArgument != "" && (r.id != "" || r.g.Config().Host == "") {
		call.Arguments = r.host.OwnArguments(call.Arguments)
	}
	if name := r.appTool(call.Name); name != "" {
		call.Name = name
		call.ForApp = true
	}

	result, err := r.runs.Call(ctx, call, r.caller)
	switch {
	case err != nil:
	case call.Name == gateway.Discover && !r.stateless:
		// The news goes out before the result, after which the model speaks again.
		relisted := r.announceList(ctx, toolList, r.digestOf(toolList))
		if relisted != nil && r.host.Relists {
			awaitRelisting(ctx, relisted)
		}
	case call.Task != nil:
		r.noteTask(wire.View(result).Get("task.taskId").Str)
	}
	return result, err
}
