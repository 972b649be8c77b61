// Package hook answers a host's hooks: it routes each prompt, holds the host's
// own tools to a skill's restriction, and tells the running gateway when a run ends.
//
// It runs as a new process for every event, and the host waits for it. So it
// starts nothing, and whatever goes wrong it gives an answer that lets the host go on.
package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/hosts/conversation"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// patience is how long the user may be kept waiting, by a stalled disk or by a
// host that leaves the input open.
const patience = 5 * time.Second

// Answer reads one event of the named host and returns the JSON to print. The
// answer is valid even with an error, which says why it adds nothing.
func Answer(ctx context.Context, hostName string, input io.Reader, o gateway.Options) (json.RawMessage, error) {
	h, known := host.Named(hostName)
	if !known {
		return reply{}.encode(event{}), fmt.Errorf("unknown host %q", hostName)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	type outcome struct {
		answer json.RawMessage
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		e, r, err := event{host: h}, reply{}, error(nil)
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("internal error: %v", cause)
			}
			done <- outcome{r.encode(e), err}
		}()
		if e, err = readEvent(h, input); err == nil {
			r, err = handle(ctx, e, o)
		}
	}()
	select {
	case out := <-done:
		return out.answer, out.err
	case <-ctx.Done():
		return reply{}.encode(event{}), fmt.Errorf("gave up after %v", patience)
	}
}

func handle(ctx context.Context, e event, o gateway.Options) (reply, error) {
	switch e.when {
	case beforePrompt:
		return beginRun(ctx, e, o)
	case beforeTool:
		return checkTool(e), nil
	case afterRun:
		return reply{}, save(e, conversation.Record{Said: e.conversation().Load().Said})
	}
	return reply{}, nil
}

func beginRun(ctx context.Context, e event, o gateway.Options) (r reply, err error) {
	last := e.conversation().Load()
	record := conversation.Record{Running: true, Turn: e.turn}
	if e.session != "" { // without an id, nothing shows that the last prompt was in this conversation
		record.Said = last.Said
	}
	if last.Running && !last.Run.Limits().Empty() {
		_ = save(e, record) // so that a restriction is lifted even if routing stalls; the next save reports a failure
	}
	// The last run ends here, even if this prompt cannot be routed.
	defer func() { err = errors.Join(err, save(e, record)) }()

	if e.agent != "" {
		// The model wrote this prompt, so it invokes nothing. The user's restriction still holds.
		record.Run.Skills = e.root().Load().Run.Skills
		return reply{}, nil
	}
	// Claude Code's working folder follows its shell, while the gateway stays where it was started.
	if e.host.Name == host.Claude {
		o.Config.Dir = cmp.Or(o.Config.Dir, os.Getenv("CLAUDE_PROJECT_DIR"))
	}
	o.Config.Dir, o.Config.Host, o.Offline = cmp.Or(o.Config.Dir, e.dir), e.host.Name, true
	g, err := hosts.Open(o)
	if err != nil {
		return reply{}, err
	}
	defer g.Close()
	return reply{context: route(ctx, g, e, &record)}, nil
}

func save(e event, record conversation.Record) error {
	if err := e.conversation().Save(record); err != nil || e.agent != "" {
		return err
	}
	return e.conversation().Announce()
}

func checkTool(e event) reply {
	if e.host.Name == host.OpenCode && e.host.IsGatewayTool(e.call.Tool) {
		// Its subagents share one server, and its calls carry no id.
		return reply{arguments: e.conversation().Stamp()}
	}
	if err := e.host.Check(e.call, e.root().Load().Run.Limits()); err != nil {
		return reply{deny: err.Error()}
	}
	return reply{}
}
