package mcpserver

import (
	"context"
	"io"
	"os"
	"runtime"
	"sync"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/hosts/conversation"
)

// ServeStdio serves one client, until its input or ctx ends.
func ServeStdio(ctx context.Context, g *gateway.Gateway, in io.Reader, out io.Writer, o Options) error {
	return newServer(ctx, g, o).serveOne(ctx, in, out)
}

// ServeProcess is [ServeStdio] for a process that does nothing else. It takes
// the process's own streams, and tunes them and the runtime for relaying calls.
func ServeProcess(ctx context.Context, g *gateway.Gateway, o Options) error {
	in, out, restore := ownStreams()
	defer restore()
	s := newServer(ctx, g, o)
	s.afterRelay = sync.OnceFunc(useOneThread)
	return s.serveOne(ctx, in, out)
}

// useOneThread is for a gateway that has its catalog and now relays one
// client's calls. Go wakes an idle thread at each hand-off between goroutines,
// and that is a third of the cost of a call.
func useOneThread() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
}

func (s *server) serveOne(ctx context.Context, in io.Reader, out io.Writer) error {
	tracker := conversation.Follow(ctx, s.root, func() { s.announce(toolList) })
	defer tracker.Close()
	user := &account{server: s, g: s.root, valid: ctx}
	return user.newClient("", tracker).conn.ServeStdio(ctx, in, out)
}
