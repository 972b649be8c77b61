package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"runtime"
	"strconv"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// drainTime is how long requests may still take once the input has ended.
const drainTime = 2 * time.Second

// A pipe is the stdio transport. It stands in for the SDK's, which cannot keep
// a message's bytes, ends the session at the first bad line, and loses the
// answers that are owed when the input ends.
type pipe struct {
	client *client
	in     *wire.Reader

	narrow sync.Once

	writing sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	owed    map[string]debt // by id, the requests not yet answered or cancelled
	settled chan struct{}   // signalled when owed shrinks
}

type debt struct {
	endless bool
	cancel  context.CancelFunc // nil where the SDK runs the request
}

func newPipe(c *client, in io.Reader, out io.Writer) *pipe {
	return &pipe{client: c, in: wire.NewReader(in), out: out, owed: map[string]debt{}, settled: make(chan struct{}, 1)}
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
		} else if err != nil {
			p.drain()
			return nil, err
		} else if message := p.accept(ctx, line); message != nil {
			return message, nil
		}
	}
}

// accept returns the message on a line, or nil if it has dealt with the line itself.
func (p *pipe) accept(ctx context.Context, line []byte) jsonrpc.Message {
	if len(bytes.TrimSpace(line)) == 0 {
		return nil
	}
	message, err := jsonrpc.DecodeMessage(line)
	switch message := message.(type) {
	case *jsonrpc.Response:
		keepResult(message)
	case *jsonrpc.Request:
		if p.intercept(ctx, message) {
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

// intercept keeps the books of a request, and runs it if it is a tool call on
// an established connection. That is the path that users feel, and through the
// SDK it costs two more goroutines and four more passes over the JSON.
func (p *pipe) intercept(ctx context.Context, m *jsonrpc.Request) (taken bool) {
	if m.Method == "notifications/cancelled" {
		p.settle(string(wire.ParseObject(m.Params).Get("requestId")))
	}
	if !m.IsCall() {
		return false
	}
	var r *request
	if m.Method == "tools/call" {
		r = p.client.routineRequest(m)
	}
	owed := debt{endless: m.Method == "subscriptions/listen"}
	if r != nil {
		ctx, owed.cancel = context.WithCancel(ctx)
	}
	id := string(encodeID(m.ID))
	p.mu.Lock()
	_, repeated := p.owed[id]
	if !repeated {
		p.owed[id] = owed
	}
	p.mu.Unlock()

	switch {
	case repeated:
		p.writeLine(refusal(nil, wire.CodeInvalidRequest, errors.New("a request with this id is still under way")))
	case r != nil:
		go func() {
			result, err := r.answer(ctx, (*request).callTool)
			_ = p.Write(ctx, &jsonrpc.Response{ID: m.ID, Result: result, Error: err})
			if !gateway.IsCapability(r.subject()) {
				p.narrow.Do(useOneThread)
			}
		}()
	}
	return repeated || r != nil
}

// useOneThread is for a gateway that has its catalog and now relays one
// client's calls. Go wakes an idle thread at each hand-off between goroutines,
// and that was a third of the cost of a call.
func useOneThread() { runtime.GOMAXPROCS(1) }

func (p *pipe) Write(_ context.Context, message jsonrpc.Message) error {
	response, ok := message.(*jsonrpc.Response)
	if !ok {
		request := message.(*jsonrpc.Request)
		p.writeLine(wire.Message{ID: encodeID(request.ID), Method: request.Method, Params: request.Params}.Append(nil))
		return nil
	}
	reply := wire.Message{ID: encodeID(response.ID), Result: response.Result}
	if response.Error != nil {
		reply.Error = wire.AsError(response.Error)
	}
	line := reply.Append(nil)
	// Once the reply is out the client may use its id again, and the input may end.
	p.writing.Lock()
	defer p.writing.Unlock()
	if p.settle(string(reply.ID)) {
		_, _ = p.out.Write(line)
	}
	return nil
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

// settle strikes a request off the books, and reports whether it was on them.
func (p *pipe) settle(id string) bool {
	p.mu.Lock()
	owed, ok := p.owed[id]
	delete(p.owed, id)
	p.mu.Unlock()
	if owed.cancel != nil {
		owed.cancel()
	}
	select {
	case p.settled <- struct{}{}:
	default:
	}
	return ok
}

// drain waits for the answers that are owed, so that requests can be piped in.
func (p *pipe) drain() {
	for deadline := time.After(drainTime); p.busy(); {
		select {
		case <-p.settled:
		case <-deadline:
			return
		}
	}
	p.writeLine(nil) // waits for the last answer to be written
}

func (p *pipe) busy() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, owed := range p.owed {
		if !owed.endless {
			return true
		}
	}
	return false
}
