package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/servers/oauth"
)

const eventStreamType = "text/event-stream"

// A remote makes the HTTP requests of both HTTP transports.
type remote struct {
	session *session
	pool    *http.Transport
	client  *http.Client
}

func newRemote(s *session) remote {
	const maxIdle, maxRedirects = 64, 10
	pool := http.DefaultTransport.(*http.Transport).Clone()
	pool.MaxIdleConnsPerHost = maxIdle
	return remote{s, pool, &http.Client{
		Transport: oauth.Transport(s.server.def, pool),
		Jar:       s.server.cookies.Load(),
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if !trusted(via[0].URL, next.URL) {
				return fmt.Errorf("redirects to %s, which is not given its credentials; change its url if that is right", oauth.Origin(next.URL))
			}
			if len(via) >= maxRedirects {
				return errors.New("redirects in a loop")
			}
			return nil
		},
	}}
}

// forgetCookies gives later sessions an empty jar. Balancers use cookies to keep
// a client on one node.
func (s *Server) forgetCookies() {
	jar, _ := cookiejar.New(nil) // it cannot fail
	s.cookies.Store(jar)
}

// trusted reports whether what is meant for from may be sent to to.
func trusted(from, to *url.URL) bool {
	return oauth.Origin(from) == oauth.Origin(to) || to.Scheme == "https" && strings.EqualFold(from.Host, to.Host)
}

// do makes a request with the configured headers. Any status but success is a
// [*statusError].
func (r remote) do(ctx context.Context, method, address string, header http.Header, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "skillgate/"+r.session.server.options.Version)
	for name, value := range r.session.server.def.Headers {
		request.Header.Set(name, value)
	}
	request.Host = request.Header.Get("Host")
	maps.Copy(request.Header, header)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := r.client.Do(request)
	if errors.Is(err, oauth.ErrLoginChanged) {
		r.session.server.forgetCookies() // they may stand for the other account
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err // without the URL, whose path may be a secret
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		const maxErrorBody = 64 << 10
		text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody))
		text = withoutCredentials(text, response.Request)
		return nil, &statusError{response.StatusCode, bytes.TrimSpace(text), r.session.server.redact}
	}
	return response, nil
}

// withoutCredentials hides what a request was given at run time, since an error
// page may repeat the request's headers.
func withoutCredentials(text []byte, request *http.Request) []byte {
	const minLength = 8
	_, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if token != "" {
		text = bytes.ReplaceAll(text, []byte(token), []byte(redacted))
	}
	for _, cookie := range request.Cookies() {
		if len(cookie.Value) >= minLength {
			text = bytes.ReplaceAll(text, []byte(cookie.Value), []byte(redacted))
		}
	}
	return text
}

func (remote) explain(err error) error { return err }

type statusError struct {
	code   int
	body   []byte
	redact func(string) string
}

func (e *statusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("HTTP %d %s: %.300s", e.code, http.StatusText(e.code), e.redact(string(e.body))), ": ")
}

// refusal returns the JSON-RPC error in the response, or else e.
func (e *statusError) refusal() error {
	if m, err := wire.Parse(e.body); err == nil && m.Error != nil && !wire.IsNull(m.ID) {
		return m.Error
	}
	return e
}

// mayBeSSE reports whether err is how a server of another transport or
// revision turns away an opening request.
func mayBeSSE(err error) bool {
	status, ok := errors.AsType[*statusError](err)
	return ok && (status.code == http.StatusBadRequest || status.code == http.StatusNotFound || status.code == http.StatusMethodNotAllowed)
}

func needsLogin(err error) bool { return errors.Is(err, oauth.ErrLogin) }

func isEventStream(response *http.Response) bool {
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return kind == eventStreamType
}
