// Package hook answers a host's hooks. It routes each prompt, has the host ask
// about the real tool behind a call, holds the host's own tools to a skill's
// restriction, and tells the running gateway when a run ends.
//
// It runs as a new process for every event, and the host waits for it. So it
// starts no server, and whatever goes wrong it gives an answer that lets the
// host go on: the gateway checks every call again.
package hook

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// patience is how long the user may be kept waiting, by a stalled disk or by a
// host that leaves the input open.
const patience = 5 * time.Second

// Options say whose hook this is.
type Options struct {
	Host    string
	Gateway gateway.Options
	// StandBy is set if another hook takes the same event, so that this one is to change nothing.
	StandBy bool
}

// Answer reads one event and returns the JSON to print. The answer is valid
// even with an error, which says what it lacks.
func Answer(ctx context.Context, input io.Reader, o Options) (json.RawMessage, error) {
	h, known := hosts.Named(o.Host)
	if !known {
		return event{}.encode(host.Reply{}), fmt.Errorf("unknown host %q", o.Host)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	var read atomic.Pointer[event] // even an empty reply depends on it
	read.Store(&event{})
	type outcome struct {
		reply host.Reply
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- outcome{err: fmt.Errorf("internal error: %v", cause)}
			}
		}()
		e, err := readEvent(h, input)
		read.Store(&e)
		if err != nil || o.StandBy {
			done <- outcome{err: err}
			return
		}
		reply, err := handle(ctx, e, o.Gateway)
		done <- outcome{reply, err}
	}()

	select {
	case out := <-done:
		return read.Load().encode(out.reply), out.err
	case <-ctx.Done():
		return read.Load().encode(host.Reply{}), fmt.Errorf("gave up after %v", patience)
	}
}

func handle(ctx context.Context, e event, o gateway.Options) (host.Reply, error) {
	switch e.When {
	case host.BeforePrompt:
		return beginRun(ctx, e, o)
	case host.BeforeTool:
		return checkTool(ctx, e, o)
	case host.AfterRun:
		return host.Reply{}, endRun(e)
	}
	return host.Reply{}, nil
}
