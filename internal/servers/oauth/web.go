package oauth

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/platform/loopback"
	"github.com/skillgate/skillgate/internal/platform/version"
)

const (
	requestTimeout = 30 * time.Second
	maxDocument    = 1 << 20
	maxRedirects   = 10
)

// A web makes the requests of one login or renewal. The server and its provider
// say where they go, so each address is checked.
type web struct {
	*http.Client
	server  *url.URL
	headers map[string]string // the configured ones, for the server's origin alone
	vouched []string          // origins that the user named
}

func newWeb(def config.Server, vouched ...string) *web {
	w := &web{server: parse(def.URL), headers: def.Headers}
	for _, address := range append(vouched, def.OAuth.Issuer, def.OAuth.AuthorizationURL, def.OAuth.TokenURL) {
		if address != "" {
			w.vouched = append(w.vouched, Origin(parse(address)))
		}
	}
	jar, _ := cookiejar.New(nil) // it cannot fail
	w.Client = &http.Client{Transport: w, Jar: jar, Timeout: requestTimeout, CheckRedirect: checkRedirect}
	return w
}

// checkRedirect keeps what is posted, such as a code or a secret, within its origin.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) >= maxRedirects || via[0].Method == http.MethodPost && Origin(next.URL) != Origin(via[0].URL) {
		return http.ErrUseLastResponse
	}
	return nil
}

func (w *web) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	setDefault := func(name, value string) {
		if request.Header.Get(name) == "" {
			request.Header.Set(name, value)
		}
	}
	setDefault("Accept", "application/json") // or GitHub answers with a form
	if Origin(request.URL) == Origin(w.server) {
		for name, value := range w.headers {
			setDefault(name, value)
		}
		request.Host = request.Header.Get("Host")
	} else if err := w.check(request.URL); err != nil {
		return nil, err
	}
	setDefault("User-Agent", "skillgate/"+version.String())
	return http.DefaultTransport.RoundTrip(request)
}

// check refuses an address that would get a token in the clear, or by which a
// public server would reach into the user's own network.
func (w *web) check(u *url.URL) error {
	const remedy = "set oauth.issuer if that is your provider"
	switch {
	case slices.Contains(w.vouched, Origin(u)):
		return nil
	case u.Scheme != "https" && (u.Scheme != "http" || !isLoopback(u) || !isLoopback(w.server)):
		return fmt.Errorf("its login leads to %q, which is not HTTPS; %s", Origin(u), remedy)
	case isInternal(u) && !isInternal(w.server):
		return fmt.Errorf("its login leads to %q, which is not public; %s", Origin(u), remedy)
	}
	return nil
}

// exchange sends a request, with a JSON body if one is given, and reads the answer.
func (w *web) exchange(ctx context.Context, method, address string, body []byte) (status int, answer gjson.Result, err error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return 0, answer, withoutAddress(err)
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := w.Do(request)
	if err != nil {
		return 0, answer, withoutAddress(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxDocument))
	return response.StatusCode, gjson.ParseBytes(plain.Decode(text)), err
}

// withoutAddress takes the URL out of an error, since its path may be a secret.
func withoutAddress(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// parse returns an empty URL for what is none, which matches nothing and passes no check.
func parse(address string) *url.URL {
	if u, err := url.Parse(address); err == nil {
		return u
	}
	return &url.URL{}
}

// Origin returns an address's scheme, host and port in one spelling.
func Origin(u *url.URL) string {
	defaultPort := ":80"
	if u.Scheme == "https" {
		defaultPort = ":443"
	}
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}

func pathOf(u *url.URL) string { return strings.TrimRight(u.EscapedPath(), "/") }

func isLoopback(u *url.URL) bool {
	name := strings.ToLower(u.Hostname())
	return loopback.Is(name) || strings.HasSuffix(name, ".localhost")
}

func isInternal(u *url.URL) bool {
	ip, err := netip.ParseAddr(u.Hostname())
	return isLoopback(u) || err == nil && (ip.IsPrivate() || !ip.IsGlobalUnicast())
}

// texts returns a list of strings, which some documents give as one string.
func texts(value gjson.Result) []string {
	var all []string
	for _, item := range value.Array() {
		all = append(all, strings.Fields(item.Str)...)
	}
	return all
}

// union returns each item once, in the order given.
func union(lists ...[]string) []string {
	var all []string
	for _, item := range slices.Concat(lists...) {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}
