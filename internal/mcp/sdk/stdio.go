package sdk

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// maxDepth is the deepest nesting that the SDK takes.
const maxDepth = 1000

// drainTime is how long requests may still take once the input has ended.
const drainTime = 2 * time.Second

// A pipe is the stdio transport. It stands in for the SDK's, which cannot keep
// a message's bytes, ends the session at the first bad line, and loses the
// answers that are still to come when the input ends.
type pipe struct {
	handler Handler
	in      *wire.Reader
	worker  chan func() // to a goroutine whose stack has already grown to what a call needs

	writing sync.Mutex
	out     io.Writer

	mu       sync.Mutex
	pending  map[string]pendingRequest // by id
	finished chan struct{}             // signalled when pending shrinks
}

// A pendingRequest is neither answered nor cancelled yet.
type pendingRequest struct {
	endless bool
	cancel  context.CancelFunc // nil where the SDK runs the request
}

// ServeStdio serves the client at the other end of two streams, until its input or ctx ends.
func (c *Conn) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	p := &pipe{
		handler: c.handler, in: wire.NewReader(in), out: out, worker: make(chan func()),
		pending: map[string]pendingRequest{}, finished: make(chan struct{}, 1),
	}
	stopped := make(chan struct{})
	defer close(stopped)
	go p.work(stopped)

	session, err := c.server.Connect(ctx, p, nil)
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- session.Wait() }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}

func (p *pipe) Connect(context.Context) (mcp.Connection, error) { return p, nil }
func (p *pipe) SessionID() string                               { return "" }
func (p *pipe) Close() error                                    { return nil }

// Read returns the next message that is for the SDK.
func (p *pipe) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		line, err := p.in.Line()
		if large, ok := errors.AsType[*wire.TooLargeError](err); ok {
			p.writeLine(refusal(large.ID, wire.CodeInvalidRequest, err))
			continue
		}
		if err != nil {
			p.drain()
			return nil, err
		}
		if message := p.accept(ctx, line); message != nil {
			return message, nil
		}
	}
}

// accept returns the message on a line, or nil if it has dealt with the line itself.
func (p *pipe) accept(ctx context.Context, line []byte) jsonrpc.Message {
	if len(bytes.TrimSpace(line)) == 0 || p.takeShortcut(ctx, line) {
		return nil
	}
	message, err := jsonrpc.DecodeMessage(line)
	switch message := message.(type) {
	case *jsonrpc.Response:
		keepResult(message)
	case *jsonrpc.Request:
		if message.Method == "notifications/cancelled" {
			p.finish(string(wire.ParseObject(message.Params).Get("requestId")))
		}
		if message.IsCall() && !p.begin(encodeID(message.ID), pendingRequest{endless: message.Method == "subscriptions/listen"}) {
			return nil
		}
		header := http.Header{}
		keepParams(header, message)
		message.Extra = &mcp.RequestExtra{Header: header}
	default:
		p.writeLine(refusal(wire.ParseObject(line).Get("id"), codeOfUnreadable(line), err))
	}
	return message
}

// takeShortcut runs a tool call on an established connection, and reports
// whether the line was one. That is the path that users feel, and through the
// SDK it costs two more goroutines and five more passes over the JSON.
func (p *pipe) takeShortcut(ctx context.Context, line []byte) bool {
	const method = "tools/call"
	if !bytes.Contains(line, []byte(method)) {
		return false
	}
	m, err := wire.Parse(line)
	if err != nil || m.Method != method || !isPlainID(m.ID) || wire.View(line).Get("jsonrpc").Str != "2.0" || wire.NestsDeeper(line, maxDepth) {
		return false
	}
	answer := p.handler.Shortcut(m.Params)
	if answer == nil {
		return false
	}
	ctx, cancel := context.WithCancel(ctx)
	if !p.begin(m.ID, pendingRequest{cancel: cancel}) {
		cancel()
		return true
	}
	run := func() {
		result, err := answer(ctx)
		p.reply(m.ID, result, err)
	}
	select {
	case p.worker <- run:
	default:
		go run()
	}
	return true
}

// isPlainID reports whether an id is a string or an integer.
func isPlainID(id json.RawMessage) bool {
	return len(id) > 0 && (id[0] == '"' || len(bytes.Trim(id, "0123456789")) == 0)
}

func (p *pipe) work(stopped <-chan struct{}) {
	for {
		select {
		case run := <-p.worker:
			run()
		case <-stopped:
			return
		}
	}
}

// begin notes a request as pending, or refuses it if its id is in use.
func (p *pipe) begin(id json.RawMessage, request pendingRequest) bool {
	p.mu.Lock()
	_, repeated := p.pending[string(id)]
	if !repeated {
		p.pending[string(id)] = request
	}
	p.mu.Unlock()
	if repeated {
		p.writeLine(refusal(nil, wire.CodeInvalidRequest, errors.New("a request with this id is still under way")))
	}
	return !repeated
}

func (p *pipe) Write(_ context.Context, message jsonrpc.Message) error {
	switch m := message.(type) {
	case *jsonrpc.Request:
		p.writeLine(wire.Message{ID: encodeID(m.ID), Method: m.Method, Params: m.Params}.Append(nil))
	case *jsonrpc.Response:
		p.reply(encodeID(m.ID), m.Result, m.Error)
	}
	return nil
}

func (p *pipe) reply(id, result json.RawMessage, err error) {
	reply := wire.Message{ID: id, Result: result}
	if err != nil {
		reply.Error = wire.AsError(err)
	}
	line := reply.Append(nil)
	// Once the reply is out the client may use its id again, and the input may end.
	p.writing.Lock()
	defer p.writing.Unlock()
	if p.finish(string(reply.ID)) {
		_, _ = p.out.Write(line)
	}
}

func encodeID(id jsonrpc.ID) json.RawMessage {
	switch id := id.Raw().(type) {
	case int64:
		return strconv.AppendInt(nil, id, 10)
	case string:
		return wire.Quote(id)
	}
	return nil
}

// writeLine ignores failure: a client that has gone also ends the input.
func (p *pipe) writeLine(line []byte) {
	p.writing.Lock()
	defer p.writing.Unlock()
	_, _ = p.out.Write(line)
}

// finish ends a request, and reports whether it was pending.
func (p *pipe) finish(id string) bool {
	p.mu.Lock()
	request, ok := p.pending[id]
	delete(p.pending, id)
	p.mu.Unlock()
	if request.cancel != nil {
		request.cancel()
	}
	select {
	case p.finished <- struct{}{}:
	default:
	}
	return ok
}

// drain waits for the pending answers, so that requests can be piped in.
func (p *pipe) drain() {
	for deadline := time.After(drainTime); p.busy(); {
		select {
		case <-p.finished:
		case <-deadline:
			return
		}
	}
	p.writeLine(nil) // waits for the last answer to be written
}

func (p *pipe) busy() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, request := range p.pending {
		if !request.endless {
			return true
		}
	}
	return false
}
