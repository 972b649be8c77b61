package mcpserver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/mcp/metrics"
	"github.com/skillgate/skillgate/internal/mcp/sdk"
	"github.com/skillgate/skillgate/internal/mcp/tokens"
)

const (
	// stopTime is how long calls under way may still take when the server is told to stop.
	stopTime = 25 * time.Second
	// stallTime is how long a whole request may take without a token, and with one each pause in its body.
	stallTime = 10 * time.Second
	// maxOpenRequests is for each token. It leaves every session its stream and a call.
	maxOpenRequests = 2 * maxSessions
)

// HTTPOptions say who may use a server over HTTP.
type HTTPOptions struct {
	Options
	Tokens     *tokens.Ring // nil asks for no token
	Origins    []string     // allowed besides the server's own on loopback
	SingleUser bool         // every client is the user's own
}

type httpServer struct {
	*server
	options   HTTPOptions
	stopping  context.Context
	transport *sdk.HTTP

	accountsMu sync.Mutex
	accounts   map[*tokens.Grant]*account
}

// ServeHTTP serves many clients until ctx ends, then lets their calls finish.
func ServeHTTP(ctx context.Context, g *gateway.Gateway, listener net.Listener, o HTTPOptions) error {
	s := &httpServer{
		server: newServer(ctx, g, o.Options), options: o, stopping: ctx,
		// A token already defeats DNS rebinding, and a proxy sends any Host.
		transport: sdk.NewHTTP(sessionIdleTime, o.Tokens == nil),
		accounts:  map[*tokens.Grant]*account{},
	}
	s.shared = !o.SingleUser
	s.metrics = metrics.New()
	s.watch(o.capabilities())

	front := &http.Server{
		Handler:     s.routes(),
		ReadTimeout: stallTime, WriteTimeout: stallTime, IdleTimeout: 5 * time.Minute,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- front.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	s.log.Info("stopping")
	deadline, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTime)
	defer cancel()
	if front.Shutdown(deadline) != nil {
		s.log.Warn("calls were cut off", "after", stopTime.String())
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

func (s *httpServer) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", health)
	mux.HandleFunc("GET /health", health)
	mux.Handle("GET /metrics", s.guard(s.serveMetrics))
	messages := s.guard(s.serveMCP)
	mux.Handle("/mcp", messages)
	mux.Handle("/{$}", messages)
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		out.Header().Set("Connection", "close") // only a token keeps a connection open
		mux.ServeHTTP(out, r)
	})
}

func health(out http.ResponseWriter, _ *http.Request) {
	out.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(out, `{"status":"ok"}`+"\n")
}

// serveMetrics shows a person only their own uses, since others' name what they may not see.
func (s *httpServer) serveMetrics(out http.ResponseWriter, _ *http.Request, v visitor) {
	view := metrics.View{Sees: func(user string) bool { return v.Monitor || user == v.User }}
	for _, a := range s.allAccounts() {
		view.Sessions += a.sessions.count()
		view.Waiting += a.waiting.count()
	}
	out.Header().Set("Content-Type", metrics.ContentType)
	_, _ = io.WriteString(out, s.metrics.Text(view))
}

func (s *httpServer) serveMCP(out http.ResponseWriter, r *http.Request, v visitor) {
	if v.Monitor {
		s.turnAway(out, r, http.StatusForbidden, "this token is for /metrics alone")
		return
	}
	a, err := s.accountOf(v.Grant)
	if err != nil {
		s.log.Error("a token's holder is turned away, as their configuration cannot be read", "user", v.User, "error", err)
		s.turnAway(out, r, http.StatusServiceUnavailable, "the gateway cannot read your configuration; its log says why")
		return
	}
	defer a.openRequests.Add(-1)
	if a.openRequests.Add(1) > maxOpenRequests {
		s.turnAway(out, r, http.StatusTooManyRequests, fmt.Sprintf("this token has its limit of %d open requests", maxOpenRequests))
		return
	}
	out.Header().Del("Connection")
	_ = http.NewResponseController(out).SetWriteDeadline(time.Time{}) // calls and streams take their time

	ctx, cancel := endingWith(r.Context(), v.Valid)
	defer cancel()
	s.serveMessage(out, r.WithContext(ctx), a, v.secret)
}

func (s *httpServer) serveMessage(out http.ResponseWriter, r *http.Request, a *account, secret string) {
	var method string
	var params json.RawMessage
	if r.Method == http.MethodPost {
		body, ok := readBody(out, r)
		if !ok {
			return
		}
		method, params, ok = sdk.Accept(out, r, body)
		if !ok {
			return
		}
	}
	if r.Method == http.MethodGet || method == "subscriptions/listen" {
		// These streams never end by themselves, and would hold up a stop.
		ctx, cancel := endingWith(r.Context(), s.stopping)
		defer cancel()
		r = r.WithContext(ctx)
		out.Header().Set("X-Accel-Buffering", "no")
	}

	switch id := r.Header.Get(sdk.SessionHeader); {
	case r.Header.Get("Mcp-Protocol-Version") >= wire.Stateless, id == "" && method != "initialize":
		run := a.searches.Sibling()
		defer run.End()
		c := a.newClient(rand.Text(), singleRun{run})
		defer c.leave()
		s.transport.ServeOne(out, r, c.conn)
	case method == "initialize":
		s.openSession(out, r, a, newSessionID(params, secret))
	default:
		s.resumeSession(out, r, a, secret)
	}
}

// readBody returns false if it has refused the request.
func readBody(out http.ResponseWriter, r *http.Request) (body []byte, ok bool) {
	limited := http.MaxBytesReader(out, r.Body, wire.MaxMessage)
	body, err := io.ReadAll(stallGuard{limited, http.NewResponseController(out)})
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		sdk.Refuse(out, http.StatusRequestEntityTooLarge, wire.CodeInvalidRequest, wire.ErrTooLarge)
		return nil, false
	}
	if err != nil {
		sdk.Refuse(out, http.StatusRequestTimeout, wire.CodeInvalidRequest, fmt.Errorf("the body broke off, or stalled for %v", stallTime))
		return nil, false
	}
	return body, true
}

// A stallGuard lets a large body take long, for as long as it keeps coming.
type stallGuard struct {
	body       io.Reader
	connection *http.ResponseController
}

func (g stallGuard) Read(p []byte) (int, error) {
	_ = g.connection.SetReadDeadline(time.Now().Add(stallTime)) // net/http lifts it at the body's end
	return g.body.Read(p)
}
