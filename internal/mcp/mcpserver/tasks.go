package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// maxTasks bounds the tasks that one client can follow up.
const maxTasks = 4096

// A task is a tool call that its server carries on with after answering.
type task struct{ id, server string }

// noteTask remembers which server runs the task that the call has begun.
func (r *request) noteTask(id string) {
	tool, ok := r.snapshot().Find(route.Tool, cmp.Or(r.appTool(r.subject()), r.subject()))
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

// relayTask passes on a request about one of the client's own tasks.
func (r *request) relayTask(ctx context.Context) (json.RawMessage, error) {
	id := wire.Text(r.params.Get("taskId"))
	t, begun := r.findTask(id)
	if !begun {
		return nil, wire.Errorf(wire.CodeInvalidParams, "no task has the id %.100q", id)
	}
	return r.run().Request(ctx, t.server, r.method, r.params.JSON(), r.caller)
}

func (c *client) findTask(id string) (task, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range slices.Backward(c.tasks) {
		if t.id == id {
			return t, true
		}
	}
	return task{}, false
}
