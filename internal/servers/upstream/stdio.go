package upstream

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/process"
)

// maxBacklog bounds the messages that wait for a server to read its input.
const maxBacklog = 4096

// stopGrace is how long a process gets for each step of stopping: after the end
// of its input, and after the request to terminate.
const stopGrace = time.Second

// A child is the link to a server on stdio.
type child struct {
	session *session
	tree    *process.Tree
	stdin   io.WriteCloser
	outputs []*os.File
	backlog chan *outgoing
	stderr  tail

	exit    string        // how it ended, once exited is closed
	exited  chan struct{} // the process itself is gone
	drained chan struct{} // all that held its stderr are gone
	read    chan struct{} // stdout has been read to its end
}

type outgoing struct {
	line []byte
	call *call
}

func startProcess(s *session) error {
	cmd, err := command(s.server.def)
	if err != nil {
		return err
	}
	p := &child{
		session: s,
		backlog: make(chan *outgoing, maxBacklog),
		exited:  make(chan struct{}),
		drained: make(chan struct{}),
		read:    make(chan struct{}),
	}
	// The pipes that exec offers would be closed at the exit, with the last reply unread.
	for _, stream := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		r, w, err := os.Pipe()
		if err != nil {
			p.closeOutputs()
			return err
		}
		defer w.Close()
		p.outputs = append(p.outputs, r)
		*stream = w
	}
	p.stdin, err = cmd.StdinPipe()
	if err == nil {
		p.tree, err = process.Start(cmd)
	}
	if err != nil {
		p.closeOutputs()
		return err
	}
	s.link = p
	go p.write()
	go p.readMessages(p.outputs[0])
	go p.readStderr(p.outputs[1])
	go p.watch(cmd)
	return nil
}

// command prepares a server's process, found by the PATH that it will run with.
func command(def config.Server) (*exec.Cmd, error) {
	if _, err := os.Stat(def.Dir); def.Dir != "" && err != nil {
		return nil, fmt.Errorf("its working folder: %w", err)
	}
	path, err := locate(def)
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("command %q not found; install it, or give its full path", def.Command)
	} else if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, def.Args...)
	cmd.Dir = def.Dir
	cmd.Env = def.Environ()
	return cmd, nil
}

func locate(def config.Server) (string, error) {
	if filepath.IsAbs(def.Command) {
		return exec.LookPath(def.Command)
	}
	if filepath.Base(def.Command) != def.Command {
		path, err := filepath.Abs(filepath.Join(def.Dir, def.Command))
		if err != nil {
			return "", err
		}
		return exec.LookPath(path)
	}
	for _, dir := range filepath.SplitList(ownPath(def)) {
		if path, err := exec.LookPath(filepath.Join(dir, def.Command)); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return exec.LookPath(def.Command)
}

// ownPath returns the PATH in a server's entry, which on Windows is usually spelt Path.
func ownPath(def config.Server) string {
	for name, value := range def.Env {
		if name == "PATH" || runtime.GOOS == "windows" && strings.EqualFold(name, "PATH") {
			return value
		}
	}
	return ""
}

func (p *child) send(_ context.Context, m wire.Message, c *call) error {
	select {
	case p.backlog <- &outgoing{m.Append(nil), c}:
		return nil
	default:
		return p.explain(fmt.Errorf("is not reading its input: the limit of %d waiting messages is reached", maxBacklog))
	}
}

// write feeds the server from one goroutine, so that a full pipe blocks no caller.
func (p *child) write() {
	for {
		select {
		case next := <-p.backlog:
			if next.call != nil && next.call.ctx.Err() != nil {
				continue // reported as failed, so it must not run
			}
			if _, err := p.stdin.Write(next.line); err != nil {
				p.broke(errors.New("closed its input"))
				return
			}
		case <-p.session.ctx.Done():
			return
		}
	}
}

func (p *child) readMessages(stdout io.Reader) {
	lines := wire.NewReader(stdout)
	for {
		line, err := lines.Line()
		if err == nil {
			p.session.receive(line, nil)
			continue
		}
		if skipped, ok := errors.AsType[*wire.TooLargeError](err); ok {
			p.session.server.log(slog.LevelWarn, "skipped output", []byte(err.Error()))
			p.session.settle(callID(skipped.ID), nil, fmt.Errorf("its %w", err))
			continue
		}
		close(p.read)
		if errors.Is(err, wire.ErrTooLarge) {
			p.session.end(fmt.Errorf("its %w", err))
		}
		p.broke(errors.New("closed its output"))
		return
	}
}

func (p *child) readStderr(stderr io.Reader) {
	defer close(p.drained)
	lines := bufio.NewReader(io.TeeReader(stderr, &p.stderr))
	for whole := true; ; {
		line, more, err := lines.ReadLine()
		if err != nil {
			return
		}
		// A piece of a line could hold a piece of a secret, which redaction would miss.
		if whole && !more {
			p.session.server.log(slog.LevelDebug, "stderr", line)
		}
		whole = !more
	}
}

// watch ends the session when the process exits, once its last words are in.
func (p *child) watch(cmd *exec.Cmd) {
	_ = cmd.Wait() // the state says more than the error
	p.exit = cmd.ProcessState.String()
	close(p.exited)
	p.tree.Terminate() // what it leaves behind may hold the pipes open
	within(stopGrace, p.read, p.drained)
	p.session.end(p.explain(fmt.Errorf("exited (%s)", p.exit)))
}

// broke ends the session over a closed pipe, unless that was the process exiting.
func (p *child) broke(err error) {
	if !within(stopGrace, p.exited) {
		p.session.end(p.explain(err))
	}
}

func (p *child) explain(err error) error {
	if text := p.stderr.text(p.session.server.redact); text != "" {
		return fmt.Errorf("%w; its stderr ends with:\n%s", err, text)
	}
	return err
}

func (p *child) close() {
	_ = p.stdin.Close()
	within(stopGrace, p.exited)
	p.tree.Terminate()
	within(stopGrace, p.exited, p.drained)
	p.tree.Kill()
	within(stopGrace, p.exited)
	p.closeOutputs()
}

func (p *child) closeOutputs() {
	for _, output := range p.outputs {
		_ = output.Close()
	}
}

// within reports whether all the channels are closed in this much time.
func within(d time.Duration, channels ...chan struct{}) bool {
	timeout := time.After(d)
	for _, c := range channels {
		select {
		case <-c:
		case <-timeout:
			return false
		}
	}
	return true
}
