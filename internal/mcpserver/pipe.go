package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillgate/skillgate/internal/wire"
)

// drainTime is how long requests may still take once the input has ended.
const drainTime = 2 * time.Second

// A pipe is the stdio transport. It stands in for the SDK's, which cannot keep
// a message's bytes, ends the session at the first bad line, and loses the
// answers that are owed when the input ends.
type pipe struct {
	in *wire.Reader

	writing sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	owed    map[jsonrpc.ID]string // the method of each request not yet answered or cancelled
	settled chan struct{}         // signalled when owed shrinks
}

func newPipe(in io.Reader, out io.Writer) *pipe {
	return &pipe{
		in:      wire.NewReader(in),
		out:     out,
		owed:    map[jsonrpc.ID]string{},
		settled: make(chan struct{}, 1),
	}
}

func (p *pipe) Connect(context.Context) (mcp.Connection, error) { return p, nil }
func (p *pipe) SessionID() string                               { return "" }
func (p *pipe) Close() error                                    { return nil }

func (p *pipe) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, err := p.in.Line()
		if large, ok := errors.AsType[*wire.TooLargeError](err); ok {
			p.refuse(large.ID, wire.CodeInvalidRequest, err)
			continue
		}
		if err != nil {
			p.drain()
			return nil, err
		}
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		message, err := jsonrpc.DecodeMessage(line)
		if err == nil {
			p.accept(message)
			return message, nil
		}
		p.refuse(wire.ParseObject(line).Get("id"), codeOfUnreadable(line), err)
	}
}

func (p *pipe) accept(message jsonrpc.Message) {
	switch message := message.(type) {
	case *jsonrpc.Response:
		keepResult(message)
	case *jsonrpc.Request:
		header := http.Header{}
		keepParams(header, message.Params)
		message.Extra = &mcp.RequestExtra{Header: header}
		if message.IsCall() {
			p.mu.Lock()
			p.owed[message.ID] = message.Method
			p.mu.Unlock()
		}
	}
}

// refuse answers a line that cannot be used.
func (p *pipe) refuse(id json.RawMessage, code int64, reason error) {
	// A failed write shows again on the next one, which ends the session.
	_ = p.writeLine(refusal(id, code, reason))
}

func (p *pipe) Write(_ context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		if !p.owes(response.ID) {
			return nil
		}
		defer p.DropResponse(response.ID)
	}
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return p.writeLine(append(data, '\n'))
}

func (p *pipe) writeLine(line []byte) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	_, err := p.out.Write(line)
	return err
}

func (p *pipe) owes(id jsonrpc.ID) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, ok := p.owed[id]
	return ok
}

// DropResponse forgets a request. The SDK calls it when the client cancels one.
func (p *pipe) DropResponse(id jsonrpc.ID) {
	p.mu.Lock()
	delete(p.owed, id)
	p.mu.Unlock()
	select {
	case p.settled <- struct{}{}:
	default:
	}
}

// drain waits for the answers that are owed, so that requests can be piped in.
func (p *pipe) drain() {
	deadline := time.After(drainTime)
	for p.busy() {
		select {
		case <-p.settled:
		case <-deadline:
			return
		}
	}
}

func (p *pipe) busy() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, method := range p.owed {
		if method != "subscriptions/listen" { // which never ends by itself
			return true
		}
	}
	return false
}
