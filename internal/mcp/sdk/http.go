package sdk

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// SessionHeader carries the id of a session.
const SessionHeader = "Mcp-Session-Id"

// HTTP is the streamable HTTP transport. One of the SDK's handlers cannot both
// keep sessions and speak the stateless revision, so it has two.
type HTTP struct{ stateful, stateless http.Handler }

// connKey holds, in a request's context, the connection that the request begins.
type connKey struct{}

// NewHTTP returns a transport whose sessions end when idle for so long. With
// checkHost, a server on loopback refuses a Host that is not a loopback name.
func NewHTTP(idle time.Duration, checkHost bool) *HTTP {
	serverOf := func(r *http.Request) *mcp.Server { return r.Context().Value(connKey{}).(*Conn).server }
	handler := func(stateless bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(serverOf, &mcp.StreamableHTTPOptions{
			Stateless:                    stateless,
			SessionTimeout:               idle,
			MaxRequestBodyBytes:          -1, // the body is in memory by now
			PropagateRequestCancellation: true,
			DisableLocalhostProtection:   !checkHost,
		})
	}
	return &HTTP{stateful: handler(false), stateless: handler(true)}
}

// Accept makes a POST, whose body has been read, ready to be served. It returns
// the method and params if the message is a request, and false if it has refused it.
func Accept(out http.ResponseWriter, r *http.Request, body []byte) (method string, params json.RawMessage, ok bool) {
	message, err := jsonrpc.DecodeMessage(body)
	switch message := message.(type) {
	case *jsonrpc.Request:
		method = message.Method
		params = message.Params
		keepParams(r.Header, message)
	case *jsonrpc.Response:
		keepResult(message)
	default:
		Refuse(out, http.StatusBadRequest, codeOfUnreadable(body), fmt.Errorf("the body must be one JSON-RPC message: %w", err))
		return "", nil, false
	}
	setBody(r, message)
	return method, params, true
}

// Refuse answers with a JSON-RPC error that belongs to no request.
func Refuse(out http.ResponseWriter, status int, code int64, reason error) {
	out.Header().Set("Content-Type", "application/json")
	out.WriteHeader(status)
	_, _ = out.Write(refusal(nil, code, reason))
}

// ServeOne serves a request that has no session.
func (h *HTTP) ServeOne(out http.ResponseWriter, r *http.Request, c *Conn) {
	h.stateless.ServeHTTP(out, withConn(r, c))
}

// Open begins a session with the initialize request that r carries.
func (h *HTTP) Open(out http.ResponseWriter, r *http.Request, c *Conn) {
	r.Header.Del(SessionHeader)
	h.stateful.ServeHTTP(out, withConn(r, c))
}

// Resume serves a request within a session. It answers 404 if that has ended.
func (h *HTTP) Resume(out http.ResponseWriter, r *http.Request) { h.stateful.ServeHTTP(out, r) }

// Adopt begins the session that r names, by replaying its handshake. The SDK
// knows no other way to come by a session.
func (h *HTTP) Adopt(r *http.Request, c *Conn, initialize json.RawMessage) {
	id, _ := jsonrpc.MakeID("initialize") // a string is always an id
	h.Open(discard{}, replay(r, &jsonrpc.Request{ID: id, Method: "initialize", Params: initialize}), c)
	h.Resume(discard{}, replay(r, &jsonrpc.Request{Method: "notifications/initialized"}))
}

func withConn(r *http.Request, c *Conn) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), connKey{}, c))
}

// replay returns a request like r that carries another message.
func replay(r *http.Request, message *jsonrpc.Request) *http.Request {
	r = r.Clone(context.WithoutCancel(r.Context()))
	r.Method = http.MethodPost
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	r.Header.Del("Last-Event-Id")
	keepParams(r.Header, message)
	setBody(r, message)
	return r
}

func setBody(r *http.Request, message jsonrpc.Message) {
	body, _ := jsonrpc.EncodeMessage(message) // it was decoded, or is our own
	r.Body = io.NopCloser(bytes.NewReader(body))
}

// discard is a response that nobody reads.
type discard struct{}

func (discard) Header() http.Header         { return http.Header{} }
func (discard) Write(p []byte) (int, error) { return len(p), nil }
func (discard) WriteHeader(int)             {}
