// Package oauth signs the user in to remote MCP servers, and keeps them signed in.
//
// Only [Login] involves a browser. A [Transport] refreshes tokens quietly, and
// otherwise fails with [ErrLogin].
package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/skillgate/skillgate/internal/config"
)

// ErrLogin means that the user has to sign in.
var ErrLogin = errors.New("needs a login")

const (
	requestTimeout = 30 * time.Second
	// retryPause keeps a burst of calls from storming a failing authorisation server.
	retryPause = 2 * time.Second
)

// Transport adds the server's token to requests, unless its configured headers
// hold credentials of their own.
func Transport(name string, def config.Server, base http.RoundTripper) http.RoundTripper {
	if configuresAuthorization(def) {
		return base
	}
	return &transport{name: name, base: base, vault: vaultFor(def)}
}

func configuresAuthorization(def config.Server) bool {
	for header := range def.Headers {
		if http.CanonicalHeaderKey(header) == "Authorization" {
			return true
		}
	}
	return false
}

type transport struct {
	name  string
	base  http.RoundTripper
	vault vault

	mu       sync.Mutex
	held     *credentials // nil until read from the vault
	failure  error        // of the last refresh
	failedAt time.Time
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	token, err := t.token(nil)
	if err != nil {
		return nil, err
	}
	response, err := t.send(request, token)
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		// Turned away, the request did not run, and can be sent once more.
		_ = response.Body.Close()
		if token, err = t.token(&token); err != nil {
			return nil, err
		}
		again := request.Clone(request.Context())
		if request.GetBody != nil {
			if again.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
		response, err = t.send(again, token)
	}
	if err != nil {
		return nil, err
	}
	if err := t.denial(response); err != nil {
		_ = response.Body.Close()
		return nil, err
	}
	return response, nil
}

func (t *transport) send(request *http.Request, token string) (*http.Response, error) {
	if token != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return t.base.RoundTrip(request)
}

// denial returns the remedy for a response that a new login would cure.
func (t *transport) denial(response *http.Response) error {
	switch response.StatusCode {
	case http.StatusUnauthorized:
		return t.loginNeeded("it refuses the token")
	case http.StatusForbidden:
		challenges, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("Www-Authenticate"))
		for _, challenge := range challenges {
			if challenge.Params["error"] == "insufficient_scope" {
				return t.wantScope(challenge.Params["scope"])
			}
		}
	}
	return nil
}

// wantScope notes a scope for the next login to ask for.
func (t *transport) wantScope(scope string) error {
	_, err := t.vault.update(context.Background(), func(c *credentials) error {
		c.Scopes = union(c.Scopes, strings.Fields(scope))
		return nil
	})
	t.mu.Lock()
	defer t.mu.Unlock()
	t.held = nil // the next request looks for that login's token
	return errors.Join(t.loginNeeded(fmt.Sprintf("for the scope %q", scope)), err)
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func (t *transport) loginNeeded(why string) error {
	return fmt.Errorf("%w (%s); run: skillgate login %s", ErrLogin, why, t.name)
}

// token returns the access token to use, which is "" before any login. Given
// one that the server refused, it returns another or fails.
func (t *transport) token(refused *string) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	usable := func(c *credentials) bool {
		return c != nil && !c.stale() && (refused == nil || *refused != c.AccessToken)
	}
	if usable(t.held) {
		return t.held.AccessToken, nil
	}
	if time.Since(t.failedAt) < retryPause {
		return "", t.failure
	}

	// No caller's context applies: giving up halfway could lose a refresh token
	// that works only once.
	ctx := context.Background()
	stored, err := t.vault.read()
	if err == nil && !usable(stored) && stored.RefreshToken != "" {
		stored, err = t.vault.update(ctx, func(c *credentials) error {
			if usable(c) || c.RefreshToken == "" {
				return nil // another process got there first
			}
			return c.refresh(ctx)
		})
	}
	switch {
	case err != nil:
		t.failure, t.failedAt = err, time.Now()
		return "", err
	case usable(stored):
		t.held = stored
		return stored.AccessToken, nil
	case stored.ClientID == "":
		return "", t.loginNeeded("HTTP 401")
	}
	return "", t.loginNeeded("the last one has expired")
}

// refresh renews the tokens. If that is refused, it drops them, so that no
// process tries again.
func (c *credentials) refresh(ctx context.Context) error {
	// This is the one flow of the library that can send "resource" with a refresh.
	flow := clientcredentials.Config{
		ClientID:     c.ClientID,
		ClientSecret: c.ClientSecret,
		TokenURL:     c.TokenURL,
		AuthStyle:    c.AuthStyle,
		EndpointParams: url.Values{
			"grant_type":    {"refresh_token"},
			"refresh_token": {c.RefreshToken},
			"resource":      {c.Resource},
		},
	}
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	token, err := flow.Token(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Timeout: requestTimeout, CheckRedirect: noRedirects}))
	answer, answered := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case err == nil:
		c.take(token)
		return nil
	case !answered:
		return fmt.Errorf("cannot refresh its token: %w", err)
	case answer.Response.StatusCode >= http.StatusInternalServerError, answer.Response.StatusCode == http.StatusTooManyRequests:
		return fmt.Errorf("cannot refresh its token: the authorisation server answers %s", answer.Response.Status)
	}
	c.AccessToken, c.RefreshToken, c.RenewAt = "", "", time.Unix(0, 0)
	return nil
}
