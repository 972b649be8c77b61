package mcpserver

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// stopTime is how long calls under way may still take when the server is told to stop.
const stopTime = 25 * time.Second

// HTTPOptions say who may use a server over HTTP.
type HTTPOptions struct {
	Tokens  []Token
	NoAuth  bool     // ask for no token
	Origins []string // allowed besides the server's own on loopback
	// SingleUser says that every client is the user's own. Servers then get
	// their roots, and what a server says outside a call reaches them.
	SingleUser bool
}

// A web is a server on HTTP.
type web struct {
	*server
	stopping  context.Context
	stateful  http.Handler
	stateless http.Handler
	sessions  sessions
}

// clientKey holds, in a request's context, the client to give the SDK.
type clientKey struct{}

// ServeHTTP serves many clients until ctx ends, then lets their calls finish.
func ServeHTTP(ctx context.Context, g *gateway.Gateway, listener net.Listener, o HTTPOptions, log *slog.Logger) error {
	w := &web{
		server: newServer(g, log), stopping: ctx,
		stateful: o.sdkHandler(false), stateless: o.sdkHandler(true),
		sessions: sessions{live: map[string]*client{}},
	}
	w.shared = !o.SingleUser
	w.watch(ctx, o.capabilities())

	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", health)
	mux.HandleFunc("GET /health", health)
	mux.Handle("/mcp", o.guard(w, log))
	mux.Handle("/{$}", o.guard(w, log))
	front := &http.Server{
		Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- front.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	log.Info("stopping")
	deadline, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTime)
	defer cancel()
	if front.Shutdown(deadline) != nil {
		log.Warn("calls were cut off", "after", stopTime.String())
		return front.Close()
	}
	return nil
}

// capabilities returns what upstream servers are told that their client can do.
// Roots hold for a whole server, so one person's must not become everybody's.
func (o HTTPOptions) capabilities() json.RawMessage {
	declared := object{"elicitation": object{"form": object{}, "url": object{}}, "sampling": object{}}
	if o.SingleUser {
		declared["roots"] = object{"listChanged": true}
	}
	return wire.Encode(declared)
}

func (o HTTPOptions) sdkHandler(stateless bool) http.Handler {
	clientOf := func(r *http.Request) *mcp.Server { return r.Context().Value(clientKey{}).(*client).sdk }
	return mcp.NewStreamableHTTPHandler(clientOf, &mcp.StreamableHTTPOptions{
		Stateless:                    stateless,
		SessionTimeout:               sessionIdleTime,
		MaxRequestBodyBytes:          -1, // readMessage has checked
		PropagateRequestCancellation: true,
		// A token already defeats DNS rebinding, and a proxy sends any Host.
		DisableLocalhostProtection: !o.NoAuth,
	})
}

func health(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"status":"ok"}`+"\n")
}

func (w *web) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	var request jsonrpc.Request
	if r.Method == http.MethodPost {
		var ok bool
		if request, ok = readMessage(out, r); !ok {
			return
		}
	}
	if r.Method == http.MethodGet || request.Method == "subscriptions/listen" {
		// These streams never end by themselves, and would hold up a stop.
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(w.stopping, cancel)()
		r = r.WithContext(ctx)
		out.Header().Set("X-Accel-Buffering", "no")
	}

	switch id := r.Header.Get(sessionHeader); {
	case r.Header.Get(revisionHeader) >= wire.Stateless, id == "" && request.Method != "initialize":
		c := w.newClient(rand.Text(), oneRun{w.g.NewRun()})
		defer c.runs.Close()
		w.stateless.ServeHTTP(out, forClient(r, c))
	case request.Method == "initialize":
		w.open(out, r, newSessionID(request.Params, tokenOf(r)))
	default:
		w.resume(out, r, id)
	}
}

func forClient(r *http.Request, c *client) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), clientKey{}, c))
}

// readMessage keeps the bytes of the message in the body, and leaves a body for
// the SDK to read. It returns the message if that is a request, and false if it
// has refused it.
func readMessage(out http.ResponseWriter, r *http.Request) (request jsonrpc.Request, ok bool) {
	body, err := io.ReadAll(http.MaxBytesReader(out, r.Body, wire.MaxMessage))
	if errors.As(err, new(*http.MaxBytesError)) {
		refuse(out, http.StatusRequestEntityTooLarge, wire.CodeInvalidRequest, wire.ErrTooLarge)
		return request, false
	}
	message, err := jsonrpc.DecodeMessage(body)
	switch message := message.(type) {
	case *jsonrpc.Request:
		request = *message
		keepParams(r.Header, message)
	case *jsonrpc.Response:
		keepResult(message)
	default:
		refuse(out, http.StatusBadRequest, codeOfUnreadable(body), fmt.Errorf("the body must be one JSON-RPC message: %w", err))
		return request, false
	}
	setBody(r, message)
	return request, true
}

func setBody(r *http.Request, message jsonrpc.Message) {
	body, _ := jsonrpc.EncodeMessage(message) // it was decoded, or is our own
	r.Body = io.NopCloser(bytes.NewReader(body))
}

func refuse(out http.ResponseWriter, status int, code int64, reason error) {
	out.Header().Set("Content-Type", "application/json")
	out.WriteHeader(status)
	_, _ = out.Write(refusal(nil, code, reason))
}
