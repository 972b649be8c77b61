package upstream

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/servers/oauth"
)

const (
	sessionHeader = "Mcp-Session-Id"
	// lingerFor is how long a response may stay open after its reply. Reading it
	// to the end lets the connection be used again.
	lingerFor = time.Second
	// maxResumes bounds the attempts in a row that bring nothing new.
	maxResumes = 3
)

// A streamable is the link to a server on streamable HTTP.
type streamable struct {
	remote
	id atomic.Value // the session's, a string, if the server keeps sessions
}

func (s *session) connectHTTP(ctx context.Context) error {
	l := &streamable{remote: newRemote(s)}
	s.link = l
	if err := s.negotiate(ctx); err != nil || s.stateless() {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, optionalWait)
	defer cancel()
	// Without a session a server can ask us nothing, except in the stateless revision.
	if l.sessionID() == "" && s.discover(ctx) == nil {
		return nil
	}
	s.watchLists(l.standBy)
	return nil
}

func (l *streamable) sessionID() string {
	id, _ := l.id.Load().(string)
	return id
}

func (l *streamable) header(accept string) http.Header {
	header := http.Header{"Accept": {accept}}
	if revision := l.session.agreedRevision(); revision != "" {
		header.Set("Mcp-Protocol-Version", revision)
	}
	if id := l.sessionID(); id != "" {
		header.Set(sessionHeader, id)
	}
	return header
}

func (l *streamable) send(ctx context.Context, m wire.Message, c *call) error {
	header := l.header("application/json, " + eventStreamType)
	if l.session.stateless() {
		l.session.mirror(m, header)
	}
	if c == nil {
		response, err := l.do(ctx, http.MethodPost, l.session.server.def.URL, header, m.Append(nil))
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
	go func() {
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(c.ctx, func() {
			if l.session.replied(c) {
				sleep(ctx, lingerFor)
			}
			cancel()
		})()
		err := l.exchange(ctx, header, m, c)
		if c.ctx.Err() == nil {
			l.session.settle(c.id, nil, cmp.Or(err, errors.New("ended its response without a reply")))
		}
	}()
	return nil
}

// exchange posts a request and reads its response to the end.
func (l *streamable) exchange(ctx context.Context, header http.Header, m wire.Message, c *call) error {
	response, err := l.do(ctx, http.MethodPost, l.session.server.def.URL, header, m.Append(nil))
	status, refused := errors.AsType[*statusError](err)
	switch {
	case refused && l.lost(status), errors.Is(err, oauth.ErrLoginChanged):
		l.session.end(errSessionLost)
		return errSessionLost
	case refused:
		return status.refusal()
	case err != nil:
		return err
	}
	defer response.Body.Close()
	if id := response.Header.Get(sessionHeader); id != "" && m.Method == "initialize" {
		l.id.Store(id)
	}
	if isEventStream(response) {
		return l.follow(ctx, response.Body, c)
	}

	body, err := io.ReadAll(io.LimitReader(response.Body, wire.MaxMessage+1))
	switch {
	case err != nil:
		return err
	case len(body) > wire.MaxMessage:
		return fmt.Errorf("its %w", wire.ErrTooLarge)
	case response.StatusCode == http.StatusAccepted && l.sessionID() != "":
		<-ctx.Done() // the reply is to come on the standing stream
	case len(body) > 0:
		l.session.receive(body, c)
		return fmt.Errorf("answered with %s that is no reply; check its url", cmp.Or(response.Header.Get("Content-Type"), "a body"))
	}
	return nil
}

// lost reports whether the server has forgotten the session. The protocol says
// 404, but servers built from the TypeScript SDK's examples say 400.
func (l *streamable) lost(status *statusError) bool {
	body := strings.ToLower(string(status.body))
	mentioned := strings.Contains(body, "session id") || strings.Contains(body, "server not initialized")
	return l.sessionID() != "" && (status.code == http.StatusNotFound || status.code == http.StatusBadRequest && mentioned)
}

// follow reads a call's stream, and resumes it if it breaks before the reply.
func (l *streamable) follow(ctx context.Context, body io.Reader, c *call) error {
	events := eventStream{retry: firstBackoff}
	err := l.read(&events, body, c)
	for fruitless := 0; fruitless < maxResumes; fruitless++ {
		from := events.lastID
		if from == "" || l.session.stateless() || errors.Is(err, wire.ErrTooLarge) || !l.session.pending(c) || !sleep(ctx, events.retry) {
			break
		}
		err = l.get(ctx, &events, c, func() {})
		if err == nil || events.lastID != from {
			fruitless = -1
		}
	}
	if err != nil {
		return fmt.Errorf("its response broke off: %w", err)
	}
	return nil
}

// standBy holds the stream on which the server speaks outside any call.
func (l *streamable) standBy(opened func()) {
	var events eventStream
	retry := newReconnect()
	for {
		err := l.get(l.session.ctx, &events, nil, opened)
		status, refused := errors.AsType[*statusError](err)
		unavailable := errors.Is(err, errNoStream) || needsLogin(err) || refused && status.code < http.StatusInternalServerError
		if unavailable || !retry.wait(l.session.ctx) {
			return
		}
	}
}

var errNoStream = errors.New("did not answer with an event stream")

func (l *streamable) get(ctx context.Context, events *eventStream, c *call, opened func()) error {
	header := l.header(eventStreamType)
	if events.lastID != "" {
		header.Set("Last-Event-Id", events.lastID)
	}
	response, err := l.do(ctx, http.MethodGet, l.session.server.def.URL, header, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if !isEventStream(response) {
		return errNoStream
	}
	opened()
	return l.read(events, response.Body, c)
}

func (l *streamable) read(events *eventStream, body io.Reader, c *call) error {
	return events.read(body, func(name string, data []byte) {
		if isMessage(name) {
			l.session.receive(data, c)
		}
	})
}

func (l *streamable) close() {
	defer l.pool.CloseIdleConnections()
	if l.sessionID() == "" || errors.Is(context.Cause(l.session.ctx), errSessionLost) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	if response, err := l.do(ctx, http.MethodDelete, l.session.server.def.URL, l.header("*/*"), nil); err == nil {
		_ = response.Body.Close()
	}
}

// A paramHeader is an argument that a tool wants repeated as a header.
type paramHeader struct {
	name string
	path []string
}

func paramHeaders(schema json.RawMessage, path []string) []paramHeader {
	const keyword = "x-mcp-header"
	if !bytes.Contains(schema, []byte(keyword)) {
		return nil
	}
	var found []paramHeader
	fields := wire.ParseObject(schema)
	if name := wire.Text(fields.Get(keyword)); name != "" {
		found = append(found, paramHeader{"Mcp-Param-" + name, path})
	}
	for _, property := range wire.ParseObject(fields.Get("properties")) {
		found = append(found, paramHeaders(property.Value, append(slices.Clip(path), property.Key))...)
	}
	return found
}

// mirror repeats parts of a request as headers, as the stateless revision requires.
func (s *session) mirror(m wire.Message, header http.Header) {
	header.Set("Mcp-Method", m.Method)
	params := wire.ParseObject(m.Params)
	switch m.Method {
	case "resources/read":
		header.Set("Mcp-Name", wire.EncodeHeader(wire.Text(params.Get("uri"))))
	case "prompts/get", "tools/call":
		header.Set("Mcp-Name", wire.EncodeHeader(wire.Text(params.Get("name"))))
	}
	if m.Method != "tools/call" {
		return
	}
	s.mu.Lock()
	wanted := s.headers[wire.Text(params.Get("name"))]
	s.mu.Unlock()
	for _, param := range wanted {
		value := params.Get("arguments")
		for _, key := range param.path {
			value = wire.ParseObject(value).Get(key)
		}
		if !wire.IsNull(value) {
			header.Set(param.name, wire.EncodeHeader(wire.View(value).String()))
		}
	}
}
