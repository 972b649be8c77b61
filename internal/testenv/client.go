package testenv

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// A Client talks to a running "skillgate serve" as a host with a session does.
// It is safe for concurrent use.
type Client struct {
	Guide string // the server's instructions
	// Stop ends the gateway early. While it runs, it may write its servers' lists to the cache again.
	Stop func()

	t      testing.TB
	stdin  io.Writer
	answer Answerer

	mu        sync.Mutex
	lastID    int
	pending   map[string]chan wire.Message
	questions []string
}

// An Answerer gives the JSON of the user's reply to an elicitation's message.
type Answerer func(message string) string

// The replies to a question about a tool.
const (
	Accept  = `{"action":"accept","content":{}}`
	Always  = `{"action":"accept","content":{"always":true}}`
	Decline = `{"action":"decline"}`
)

// Answering returns an Answerer with one reply to everything.
func Answering(reply string) Answerer { return func(string) string { return reply } }

// Serve starts "skillgate serve" with more arguments, until the test ends. With
// a nil Answerer the client cannot be asked anything.
func (e *Env) Serve(answer Answerer, args ...string) *Client {
	e.t.Helper()
	cmd := e.Command(append([]string{"serve"}, args...)...)
	stdin, _ := cmd.StdinPipe() // neither fails before the start
	stdout, _ := cmd.StdoutPipe()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	cmd.Cancel = stdin.Close // so that it stops its servers
	if err := cmd.Start(); err != nil {
		e.t.Fatal(err)
	}
	stop := sync.OnceFunc(func() {
		_ = stdin.Close()
		_ = cmd.Wait()
	})
	e.t.Cleanup(func() {
		stop()
		if e.t.Failed() && stderr.Len() > 0 || bytes.Contains(stderr.Bytes(), []byte("DATA RACE")) {
			e.t.Errorf("the gateway's log:\n%s", &stderr)
		}
	})

	c := &Client{Stop: stop, t: e.t, stdin: stdin, answer: answer, pending: map[string]chan wire.Message{}}
	go c.receive(wire.NewReader(stdout))
	capabilities := `{}`
	if answer != nil {
		capabilities = `{"elicitation":{}}`
	}
	c.Guide = c.OK("initialize", fmt.Sprintf(`{"protocolVersion":%q,"capabilities":%s,"clientInfo":{"name":"test","version":"1"}}`,
		wire.Handshake, capabilities)).Get("instructions").Str
	c.send(wire.Message{Method: "notifications/initialized"})
	return c
}

func (c *Client) send(m wire.Message) {
	_, _ = c.stdin.Write(append(m.Append(nil), '\n')) // a gateway that has gone shows as no response
}

func (c *Client) receive(lines *wire.Reader) {
	for {
		line, err := lines.Line()
		if err != nil {
			return
		}
		m, _ := wire.Parse(bytes.Clone(line))
		c.mu.Lock()
		if m.Method == "elicitation/create" {
			message := wire.View(m.Params).Get("message").Str
			c.questions = append(c.questions, message)
			go func() { c.send(wire.Message{ID: m.ID, Result: []byte(c.answer(message))}) }()
		} else if reply := c.pending[string(m.ID)]; reply != nil && m.Method == "" {
			reply <- m
		}
		c.mu.Unlock()
	}
}

// Request makes a request and returns the response.
func (c *Client) Request(method, params string) wire.Message {
	c.t.Helper()
	reply := make(chan wire.Message, 1)
	c.mu.Lock()
	c.lastID++
	id := strconv.Itoa(c.lastID)
	c.pending[id] = reply
	c.mu.Unlock()

	c.send(wire.Message{ID: []byte(id), Method: method, Params: []byte(params)})
	select {
	case m := <-reply:
		return m
	case <-time.After(time.Minute):
		return wire.Message{Error: wire.Errorf(0, "no response to %s", method)}
	}
}

// OK makes a request that must succeed, and returns its result.
func (c *Client) OK(method, params string) gjson.Result {
	c.t.Helper()
	m := c.Request(method, params)
	if m.Error != nil {
		c.t.Errorf("%s %.200s: %s", method, params, m.Error.Message)
	}
	return wire.View(m.Result)
}

// Call calls a listed tool, and returns the text that a model would read. That
// of a failure begins with "ERROR".
func (c *Client) Call(tool, arguments string) string {
	c.t.Helper()
	m := c.Request("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
	if m.Error != nil {
		return "ERROR " + m.Error.Message
	}
	var text bytes.Buffer
	if wire.View(m.Result).Get("isError").Bool() {
		text.WriteString("ERROR ")
	}
	for _, block := range wire.View(m.Result).Get("content.#.text").Array() {
		text.WriteString(block.Str + "\n")
	}
	return string(bytes.TrimSuffix(text.Bytes(), []byte("\n")))
}

// Use is like Call, but goes through capability_call.
func (c *Client) Use(tool, arguments string) string {
	c.t.Helper()
	return c.Call("capability_call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
}

// Tools returns the names of the listed tools.
func (c *Client) Tools() []string {
	c.t.Helper()
	var names []string
	for _, name := range c.OK("tools/list", `{}`).Get("tools.#.name").Array() {
		names = append(names, name.Str)
	}
	return names
}

// Questions returns the messages that the user has been asked since it was last called.
func (c *Client) Questions() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	asked := c.questions
	c.questions = nil
	return asked
}

// Slow skips a test under -short.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow")
	}
}
