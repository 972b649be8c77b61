package mcpserver

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/servers/pool"
)

// maxTasks bounds the tasks that one client can follow up.
const maxTasks = 4096

func (r *request) listTools(ctx context.Context) (json.RawMessage, error) {
	r.g.Snapshot(ctx, live.Need{Edits: live.Lately, List: r.g.Native, Patience: pool.Brief})
	tools := r.tools()
	r.noteListed(toolList, digest(tools))
	if !r.g.Off() && r.host().defersTools {
		tools = alwaysLoaded(tools)
	}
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
	definitions := make([]json.RawMessage, len(tools))
	for i, tool := range tools {
		definitions[i] = tool.Definition
	}
	return definitions
}

func (r *request) callTool(ctx context.Context) (json.RawMessage, error) {
	call := gateway.Call{Name: wire.Text(r.params.Get("name")), Meta: r.params.Get("_meta"), Task: r.params.Get("task")}
	var run *gateway.Run
	run, call.Arguments = r.runs.Resolve(call.Meta, r.host().ownArguments(r.params.Get("arguments")))
	result, err := run.Call(ctx, call, r.caller)
	switch {
	case err != nil:
	case call.Name == gateway.Discover && !r.stateless:
		// The news goes out before the result, after which the model speaks again.
		if relisted := r.announceList(ctx, toolList, digest(r.tools())); relisted != nil && r.host().relists {
			awaitRelisting(ctx, relisted)
		}
	case call.Task != nil:
		r.noteTask(wire.View(result).Get("task.taskId").Str)
	}
	return result, err
}

// withTasks declares tasks, for which the SDK has no field, in the revision that has them.
func withTasks(result *mcp.InitializeResult) mcp.Result {
	if result.ProtocolVersion != wire.Handshake {
		return result
	}
	fields := wire.ParseObject(wire.Encode(result))
	declared := wire.ParseObject(fields.Get("capabilities"))
	declared.Set("tasks", json.RawMessage(`{"cancel":{},"requests":{"tools":{"call":{}}}}`))
	fields.Set("capabilities", declared.JSON())
	return &rawResult{RawMessage: fields.JSON()}
}

// noteTask remembers which server runs the task that the call has begun.
func (r *request) noteTask(id string) {
	tool, ok := known(r.g).Find(route.Tool, r.subject())
	if !ok || id == "" {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.tasks) == maxTasks {
		r.tasks = r.tasks[1:]
	}
	r.tasks = append(r.tasks, task{strings.Clone(id), tool.Server})
}

// A task is a tool call that its server carries on with after answering.
type task struct{ id, server string }

// relayTask passes on a request about one of the client's own tasks.
func (r *request) relayTask(ctx context.Context) (json.RawMessage, error) {
	id, server := wire.Text(r.params.Get("taskId")), ""
	r.mu.Lock()
	for _, t := range r.tasks {
		if t.id == id {
			server = t.server
		}
	}
	r.mu.Unlock()
	if server == "" {
		return nil, wire.Errorf(wire.CodeInvalidParams, "no task has the id %.100q", id)
	}
	return r.g.NewRun().Request(ctx, server, r.method, r.params.JSON(), r.caller)
}
