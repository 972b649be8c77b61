// Package oauth signs in to remote MCP servers, and stays signed in. A login
// belongs to a server's entry in the configuration.
//
// Only [Login] involves a browser. A [Transport] renews tokens quietly, and
// otherwise fails with [ErrLogin].
package oauth

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/platform/secret"
	"github.com/skillgate/skillgate/internal/platform/stamp"
)

var (
	// ErrLogin means that the user has to sign in.
	ErrLogin = errors.New("needs a login")
	// ErrLoginChanged means that the user has signed in or out since the
	// transport's first request. This one did not run, and belongs in a new session.
	ErrLoginChanged = errors.New("its login has changed")
)

// retryPause keeps a burst of calls from storming a failing authorisation server.
const retryPause = 2 * time.Second

// Transport adds the server's token to the requests of one session, unless its
// configured headers hold credentials of their own.
func Transport(def config.Server, base http.RoundTripper) http.RoundTripper {
	if !def.MayLogIn() {
		return base
	}
	return &transport{def: def, base: base}
}

type transport struct {
	def  config.Server
	base http.RoundTripper

	mu       sync.Mutex
	held     *credentials  // nil until read from the vault
	stamps   []stamp.Stamp // of the vault, when it was read
	failure  error         // of the last renewal
	failedAt time.Time
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	token, err := t.token("")
	if err != nil {
		return nil, err
	}
	response, err := t.send(request, token)
	if err != nil {
		return nil, err
	}
	if token != "" && challengeOf(response).wantsToken() {
		// Turned away, the request did not run, and can be sent once more.
		_ = response.Body.Close()
		response, err = t.resend(request, token)
		if err != nil {
			return nil, err
		}
	}
	if err := t.denial(challengeOf(response), token != ""); err != nil {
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

func (t *transport) resend(request *http.Request, refused string) (*http.Response, error) {
	token, err := t.token(refused)
	if err != nil {
		return nil, err
	}
	again := request.Clone(request.Context())
	if request.GetBody != nil {
		again.Body, err = request.GetBody()
		if err != nil {
			return nil, err
		}
	}
	return t.send(again, token)
}

// denial returns the remedy for a challenge that a new login would cure.
func (t *transport) denial(c challenge, hadToken bool) error {
	switch {
	case c.wantsScope():
		return scopeNeeded(t.def, c)
	case hadToken && c.wantsToken():
		return loginNeeded(t.def, "it refuses the token")
	case hadToken || !c.asksForLogin():
		return nil
	case !c.bearer && c.Metadata == "" && slices.ContainsFunc(slices.Collect(maps.Keys(t.def.Headers)), secret.Named):
		return nil // it is about the key in that header
	}
	c.remember(t.def)
	return loginNeeded(t.def, fmt.Sprintf("HTTP %d", c.status))
}

func scopeNeeded(def config.Server, c challenge) error {
	why := fmt.Sprintf("for the scope %q", strings.Join(c.Scopes, " "))
	chosen := def.OAuth.Scopes
	if isMachine(def) || len(chosen) > 0 && len(union(chosen, c.Scopes)) > len(chosen) {
		return loginNeeded(def, why+", once that is in oauth.scopes")
	}
	c.remember(def)
	return loginNeeded(def, why)
}

func loginNeeded(def config.Server, why string) error {
	return fmt.Errorf("%w (%s); run: %s", ErrLogin, why, loginCommand(def))
}

// loginCommand returns the command that signs in to this very entry.
func loginCommand(def config.Server) string {
	words := []string{"skillgate", "login", def.Entry.Name}
	if def.Entry.Host != "" {
		words = append(words, "--host", def.Entry.Host)
	}
	if def.Entry.User != "" {
		words = append(words, "--user", def.Entry.User)
	}
	if def.Entry.Project != "" && def.Entry.Project == def.File {
		words = append(words, "--config", def.File)
	}
	for i, word := range words {
		if strings.Contains(word, " ") {
			words[i] = `"` + word + `"`
		}
	}
	return strings.Join(words, " ")
}

// token returns the access token to use, which is "" before any login. Given
// one that the server refused, it returns another or fails.
func (t *transport) token(refused string) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.load(); err != nil {
		return "", err
	}
	usable := func(c *credentials) bool { return c.AccessToken != "" && c.AccessToken != refused }
	var err error
	if (!usable(t.held) || t.held.stale()) && (t.held.RefreshToken != "" || isMachine(t.def)) {
		err = t.renew(func(c *credentials) bool { return !usable(c) || c.stale() })
	}
	switch {
	case usable(t.held):
		return t.held.AccessToken, nil // even if stale: the server is the judge
	case err != nil:
		return "", err
	case t.held.ClientID == "":
		return "", nil
	}
	return "", loginNeeded(t.def, "the last one has expired")
}

// load reads the vault, if it has changed.
func (t *transport) load() error {
	if t.held != nil && stamp.AllHold(t.stamps) {
		return nil
	}
	stamps := []stamp.Stamp{stamp.Exact(ownVault(t.def).file.Path), stamp.Exact(addressVault(t.def).file.Path)}
	stored, err := vaultInUse(t.def).read()
	if err != nil {
		return err
	}
	if err := t.hold(stored); err != nil {
		return err
	}
	t.stamps = stamps
	return nil
}

func (t *transport) hold(c *credentials) error {
	if t.held != nil && !t.held.SignedIn.Equal(c.SignedIn) {
		return ErrLoginChanged
	}
	t.held = c
	return nil
}

// renew gets new tokens, if they are still due once no other process is at it.
func (t *transport) renew(due func(*credentials) bool) error {
	if time.Since(t.failedAt) < retryPause {
		return t.failure
	}
	// No caller's context applies: giving up halfway could lose a refresh token
	// that works only once.
	ctx := context.Background()
	stored, err := vaultInUse(t.def).update(ctx, func(c *credentials) error {
		switch {
		case !due(c):
		case isMachine(t.def):
			granted, err := machineLogin(ctx, t.def)
			if err != nil {
				return fmt.Errorf("cannot get a token with its client credentials: %w", err)
			}
			*c = *granted
		case c.RefreshToken != "":
			return c.refresh(ctx, t.def)
		}
		return nil
	})
	if err != nil {
		t.failure = err
		t.failedAt = time.Now()
		return err
	}
	return t.hold(stored)
}
