package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/internal/format/wire"
)

const sessionHeader = "Mcp-Session-Id"

type site struct {
	server    *server
	sessions  sync.Map // id to *connection
	resumable sync.Map // event id to the *request whose stream broke there
}

func serveHTTP(s *server) {
	site := &site{server: s}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /mcp", site.post)
	mux.HandleFunc("GET /mcp", site.get)
	mux.HandleFunc("DELETE /mcp", func(_ http.ResponseWriter, r *http.Request) {
		record([]byte("deleted"))
		site.sessions.Delete(r.Header.Get(sessionHeader))
	})
	mux.HandleFunc("GET /sse", site.openSSE)
	mux.HandleFunc("POST /messages/{session}", site.postSSE)

	listener := must(net.Listen("tcp", *address))
	fmt.Printf("http://%s\n", listener.Addr())
	log.Fatal(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if name, value, _ := strings.Cut(*header, ": "); r.Header.Get(name) != value {
			http.Error(w, "wrong key "+r.Header.Get(name), http.StatusUnauthorized)
			return
		}
		if _, err := r.Cookie("node"); err != nil && faulty("sticky") {
			http.SetCookie(w, &http.Cookie{Name: "node", Value: rand.Text(), Path: "/"})
		}
		mux.ServeHTTP(w, r)
	})))
}

// stream turns a response into events, until the handler calls end.
func stream(w http.ResponseWriter, opening string) (send func([]byte), end func()) {
	var mu sync.Mutex
	write := func(parts ...[]byte) {
		mu.Lock()
		defer mu.Unlock()
		if w != nil {
			for _, part := range parts {
				_, _ = w.Write(part)
			}
			_ = http.NewResponseController(w).Flush()
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	write([]byte(opening))
	send = func(line []byte) { write([]byte("event: message\r\ndata: "), line, []byte("\n")) }
	return send, func() {
		mu.Lock()
		defer mu.Unlock()
		w = nil
	}
}

// connection finds the request's session, or opens one, or refuses the request.
func (s *site) connection(w http.ResponseWriter, r *http.Request, opens bool) (c *connection, lasting bool) {
	switch found, known := s.sessions.Load(r.Header.Get(sessionHeader)); {
	case known:
		return found.(*connection), true
	case faulty("no-sessions") || *revision == wire.Stateless || r.Header.Get("Mcp-Method") != "":
		return s.server.connect(nil), false
	case opens:
		id, c := rand.Text(), s.server.connect(nil)
		s.sessions.Store(id, c)
		w.Header().Set(sessionHeader, id)
		return c, true
	case faulty("stale-400"):
		http.Error(w, "Bad Request: No valid session ID provided", http.StatusBadRequest)
	default:
		http.NotFound(w, r)
	}
	return nil, false
}

func (s *site) post(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	body = []byte(strings.TrimSpace(string(body)))
	c, lasting := s.connection(w, r, wire.View(body).Get("method").Str == "initialize")
	if c == nil {
		return
	}
	request := c.accept(body, func(line []byte) { _, _ = w.Write(line) })
	if !lasting {
		defer s.server.disconnect(c)
	}
	if request == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	if request.header = r.Header; !lasting {
		defer context.AfterFunc(r.Context(), request.cancel)()
	}
	switch {
	case request.stateless() && r.Header.Get("Mcp-Method") != request.Method:
		http.Error(w, "Mcp-Method differs from the body", http.StatusBadRequest)
	case *revision == wire.Stateless && !request.stateless():
		w.WriteHeader(http.StatusBadRequest)
		request.serve()
	case faulty("json-replies"):
		w.Header().Set("Content-Type", "application/json")
		request.serve()
	case faulty("broken-streams") && request.Method == "tools/call":
		id := rand.Text()
		s.resumable.Store(id, request)
		stream(w, "id: "+id+"\nretry: 10\ndata:\n\n")
	default:
		request.serveOn(w)
	}
}

func (r *request) serveOn(w http.ResponseWriter) {
	send, end := stream(w, ": open\n\n")
	defer end()
	r.mu.Lock()
	r.send = send
	r.mu.Unlock()
	r.serve()
}

func (s *site) get(w http.ResponseWriter, r *http.Request) {
	if broken, ok := s.resumable.LoadAndDelete(r.Header.Get("Last-Event-Id")); ok {
		broken.(*request).serveOn(w)
		return
	}
	found, known := s.sessions.Load(r.Header.Get(sessionHeader))
	if !known {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	c := found.(*connection)
	c.mu.Lock()
	send, end := stream(w, ": open\n\n")
	c.standing = send
	c.mu.Unlock()
	defer end()
	<-r.Context().Done()
}

func (s *site) openSSE(w http.ResponseWriter, r *http.Request) {
	id, c := rand.Text(), s.server.connect(nil)
	defer s.server.disconnect(c)
	s.sessions.Store(id, c)
	c.mu.Lock()
	send, end := stream(w, "event: endpoint\ndata: /messages/"+id+"\n\n")
	c.standing = send
	c.mu.Unlock()
	defer end()
	<-r.Context().Done()
}

func (s *site) postSSE(w http.ResponseWriter, r *http.Request) {
	found, known := s.sessions.Load(r.PathValue("session"))
	if !known {
		http.NotFound(w, r)
		return
	}
	c := found.(*connection)
	body, _ := io.ReadAll(r.Body)
	c.mu.Lock()
	send := c.standing
	c.mu.Unlock()
	if request := c.accept([]byte(strings.TrimSpace(string(body))), send); request != nil {
		request.header = r.Header
		go request.serve()
	}
	w.WriteHeader(http.StatusAccepted)
}
