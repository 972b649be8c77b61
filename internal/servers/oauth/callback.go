package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/skillgate/skillgate/internal/config"
)

// loginTimeout is how long the user has to sign in.
const loginTimeout = 10 * time.Minute

// A callback is the address to which the browser returns.
type callback struct {
	address string
	browser Browser
	server  http.Server
	state   atomic.Value // the string that the awaited answer repeats
	answers chan url.Values
}

func listen(o config.OAuth, browser Browser) (*callback, error) {
	host := "127.0.0.1"
	port := strconv.Itoa(o.CallbackPort)
	// From a redirect to another machine, the answer comes by a tunnel to the port or is pasted.
	if redirect := parse(o.RedirectURI); isLoopback(redirect) {
		port = cmp.Or(redirect.Port(), "80")
		if net.ParseIP(redirect.Hostname()) != nil {
			host = redirect.Hostname()
		}
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("cannot wait for the browser: %w", err)
	}
	c := &callback{address: o.RedirectURI, browser: browser, answers: make(chan url.Values, 1)}
	switch {
	case c.address != "":
	case o.CallbackPort != 0:
		c.address = "http://localhost:" + port + "/callback" // the form that providers have people register
	default:
		c.address = "http://" + listener.Addr().String() + "/callback"
	}
	c.server.Handler = c
	c.server.ReadHeaderTimeout = requestTimeout
	go c.server.Serve(listener) //nolint:errcheck // it ends by being closed
	return c, nil
}

func (c *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm() // what is unreadable has no state
	if c.state.Load() != r.Form.Get("state") {
		http.Error(w, "This is not the login that Skillgate is waiting for.", http.StatusBadRequest)
		return
	}
	fmt.Fprintln(w, "You can close this page and return to the terminal.")
	select {
	case c.answers <- r.Form:
	default:
	}
}

// await sends the user to page, and returns the answer that repeats its state.
func (c *callback) await(ctx context.Context, page, state string) (url.Values, error) {
	c.state.Store(state)
	c.browser.Open(page)
	timeout := time.After(loginTimeout)
	for {
		select {
		case answer := <-c.answers:
			if answer.Get("state") == state { // or else an earlier page was loaded twice
				return answer, nil
			}
		case pasted := <-c.browser.Pasted:
			answer := parse(strings.TrimSpace(pasted)).Query()
			if answer.Get("state") != state || !answer.Has("code") && !answer.Has("error") {
				return nil, errors.New("that is not the address at which this login ended")
			}
			return answer, nil
		case <-timeout:
			return nil, fmt.Errorf("nobody signed in within %v", loginTimeout)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *callback) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.server.Shutdown(ctx) // lets the browser get its page
}
