package oauth

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
)

// loginTimeout is how long the user has to sign in.
const loginTimeout = 10 * time.Minute

// A callback is the loopback address to which the browser returns.
type callback struct {
	address  string
	listener net.Listener
	server   http.Server
}

func listen(port int) (*callback, error) {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return nil, fmt.Errorf("cannot wait for the browser: %w", err)
	}
	host := listener.Addr().String()
	if port != 0 {
		host = fmt.Sprintf("localhost:%d", port) // the form that providers have people register
	}
	return &callback{address: "http://" + host + "/callback", listener: listener}, nil
}

// await sends the user to page, and returns the answer that belongs to it.
func (c *callback) await(ctx context.Context, page *url.URL, browser Browser) (*auth.AuthorizationResult, error) {
	state := page.Query().Get("state")
	answers := make(chan url.Values, 1)
	c.server.ReadHeaderTimeout = requestTimeout
	c.server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != state {
			http.Error(w, "This is not the login that Skillgate is waiting for.", http.StatusBadRequest)
			return
		}
		fmt.Fprintln(w, "You can close this page and return to the terminal.")
		select {
		case answers <- r.URL.Query():
		default:
		}
	})
	go c.server.Serve(c.listener) //nolint:errcheck // it ends by being closed
	browser.Open(page.String())

	select {
	case answer := <-answers:
		return outcome(answer)
	case pasted := <-browser.Pasted:
		address, err := url.Parse(strings.TrimSpace(pasted))
		if err != nil || address.Query().Get("state") != state {
			return nil, errors.New("that is not the address at which this login ended")
		}
		return outcome(address.Query())
	case <-time.After(loginTimeout):
		return nil, fmt.Errorf("nobody signed in within %v", loginTimeout)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func outcome(answer url.Values) (*auth.AuthorizationResult, error) {
	if answer.Has("error") {
		return nil, fmt.Errorf("the provider refused: %q", strings.TrimSpace(answer.Get("error")+" "+answer.Get("error_description")))
	}
	return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
}

func (c *callback) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.server.Shutdown(ctx) // lets the browser get its page
	_ = c.listener.Close()
}
