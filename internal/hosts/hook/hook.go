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
	"time"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/policy"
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
	h, known := hosts.Named(hostName)
	if !known {
		return event{}.encode(host.Reply{}), fmt.Errorf("unknown host %q", hostName)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	type outcome struct {
		answer json.RawMessage
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		e, r, err := event{host: h}, host.Reply{}, error(nil)
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("internal error: %v", cause)
			}
			done <- outcome{e.encode(r), err}
		}()
		if e, err = readEvent(h, input); err == nil {
			r, err = handle(ctx, e, o)
		}
	}()
	select {
	case out := <-done:
		return out.answer, out.err
	case <-ctx.Done():
		return event{}.encode(host.Reply{}), fmt.Errorf("gave up after %v", patience)
	}
}

func handle(ctx context.Context, e event, o gateway.Options) (host.Reply, error) {
	switch e.When {
	case host.BeforePrompt:
		return beginRun(ctx, e, o)
	case host.BeforeTool:
		return checkTool(e), nil
	case host.AfterRun:
		last := e.conversation().Load()
		return host.Reply{}, save(e, conversation.Record{Said: last.Said, Run: last.Run.Ended()})
	}
	return host.Reply{}, nil
}

func beginRun(ctx context.Context, e event, o gateway.Options) (r host.Reply, err error) {
	last := e.conversation().Load()
	record := conversation.Record{Running: true, Turn: e.Turn}
	if e.Session != "" { // without an id, nothing shows that the last prompt was in this conversation
		record.Said = last.Said
		record.Run = last.Run.Ended()
	}
	if last.Running && !last.Run.Limits().Empty() {
		_ = save(e, record) // so that a restriction is lifted even if routing stalls; the next save reports a failure
	}
	// The last run ends here, even if this prompt cannot be routed.
	defer func() { err = errors.Join(err, save(e, record)) }()

	if e.Agent != "" {
		// The model wrote this prompt, so it invokes nothing. The user's restriction still holds.
		record.Run.Skills = e.root().Load().Run.Skills
		return host.Reply{}, nil
	}
	o.Config.Dir, o.Config.Host, o.Offline = cmp.Or(o.Config.Dir, e.Project, e.Dir), e.host.Name, true
	g, err := hosts.Open(o)
	if err != nil {
		return host.Reply{}, err
	}
	defer g.Close()
	return host.Reply{Context: route(ctx, g, e, &record)}, nil
}

func save(e event, record conversation.Record) error {
	if err := e.conversation().Save(record); err != nil || e.Agent != "" {
		return err
	}
	return e.conversation().Announce()
}

func checkTool(e event) host.Reply {
	if e.host.AddsArguments && e.host.IsGatewayTool(e.Call.Tool) {
		// Its subagents share one server, and its calls carry no id.
		return host.Reply{Added: e.conversation().Stamp()}
	}
	if err := e.host.Check(e.Call, e.root().Load().Run.Limits()); err != nil {
		return host.Reply{Verdict: policy.Deny, Reason: err.Error()}
	}
	return host.Reply{}
}
