package oauth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/skillgate/skillgate/internal/config"
)

// offlineAccess is the scope by which OpenID providers give a refresh token.
const offlineAccess = "offline_access"

// A Browser is the user's side of a login.
type Browser struct {
	// Open sends the user to the page where they sign in. It may be called twice.
	Open func(address string)
	// Pasted brings the address at which the browser ended up, for when it runs
	// on another machine and cannot reach this one. It may be nil.
	Pasted <-chan string
}

// A Receipt tells of a login that worked.
type Receipt struct {
	Place string    // where the tokens are
	Ends  time.Time // zero if the login can be renewed, or does not expire
}

// Login signs in to the server of an entry, and stores the tokens.
func Login(ctx context.Context, def config.Server, browser Browser) (receipt Receipt, err error) {
	var granted *credentials
	switch {
	case def.URL == "":
		err = errors.New("it runs on this machine, and takes any credentials from its env")
	case !def.MayLogIn():
		err = errors.New("its Authorization header would be sent in place of the token; remove it first")
	case isMachine(def):
		granted, err = machineLogin(ctx, def)
	default:
		granted, err = browserLogin(ctx, def, browser)
	}
	if err != nil {
		return receipt, err
	}
	if granted.RefreshToken == "" && !isMachine(def) {
		receipt.Ends = granted.RenewAt
	}
	receipt.Place, err = ownVault(def).replace(ctx, granted)
	return receipt, err
}

func isMachine(def config.Server) bool { return def.OAuth.GrantType == config.ClientCredentials }

// A codeFlow is a login with an authorisation code.
type codeFlow struct {
	target
	def      config.Server
	web      *web
	callback *callback
}

func browserLogin(ctx context.Context, def config.Server, browser Browser) (*credentials, error) {
	for _, name := range []string{"client_id", "code_challenge", "code_challenge_method", "redirect_uri", "response_type", "scope", "state"} {
		if _, given := def.OAuth.Params[name]; given {
			return nil, fmt.Errorf("oauth.params cannot set %q, which the login sets itself", name)
		}
	}
	w := newWeb(def)
	t, err := w.discover(ctx, def)
	if err != nil {
		return nil, err
	}
	if t.provider.authorizationURL == "" {
		return nil, fmt.Errorf("its provider has no page to sign in at; set oauth.authorizationUrl, or oauth.grantType to %q", config.ClientCredentials)
	}
	if err := w.check(parse(t.provider.authorizationURL)); err != nil {
		return nil, err
	}
	if !t.provider.hasPKCE && !def.OAuth.AssumePKCE {
		return nil, errors.New("its provider does not announce PKCE, which protects the login; if it has it all the same, as Entra and Cognito do, set oauth.assumePKCE to true")
	}
	callback, err := listen(def.OAuth, browser)
	if err != nil {
		return nil, err
	}
	defer callback.close()
	flow := codeFlow{t, def, w, callback}

	// Alone, that scope would take the place of the provider's default ones.
	if len(t.scopes) > 0 && slices.Contains(t.provider.scopes, offlineAccess) && !slices.Contains(t.scopes, offlineAccess) {
		offline := flow
		offline.scopes = union(t.scopes, []string{offlineAccess})
		granted, err := offline.run(ctx)
		// That the provider has the scope does not mean that this client or user may ask for it.
		refused, isRefusal := errors.AsType[*refusal](err)
		if !isRefusal || refused.code != "invalid_scope" && refused.code != "not_allowed" {
			return granted, err
		}
	}
	return flow.run(ctx)
}

func (f codeFlow) run(ctx context.Context) (granted *credentials, err error) {
	c := client{id: f.def.OAuth.ClientID, secret: f.def.OAuth.ClientSecret, redirect: f.callback.address}
	if c.id == "" {
		c, err = f.web.register(ctx, f.provider, f.scopes, f.callback.address)
		if err != nil {
			return nil, err
		}
	}
	state := rand.Text()
	verifier := oauth2.GenerateVerifier()
	answer, err := f.callback.await(ctx, f.page(c, state, verifier), state)
	if err != nil {
		return nil, err
	}
	if err := f.provider.checkAnswer(answer); err != nil {
		return nil, err
	}
	if answer.Has("error") {
		return nil, &refusal{code: answer.Get("error"), description: answer.Get("error_description")}
	}
	granted = f.credentials(c, f.def)
	granted.SignedIn = time.Now()
	return granted, granted.obtain(ctx, f.web, f.def, url.Values{
		"grant_type":    {"authorization_code"},
		"code":          {answer.Get("code")},
		"code_verifier": {verifier},
		"redirect_uri":  {c.redirect},
	})
}

// page returns the address at which the user signs in.
func (f codeFlow) page(c client, state, verifier string) string {
	params := map[string]string{"resource": f.resource}
	// Google has no offline_access, and gives a refresh token only at a consent.
	if strings.EqualFold(parse(f.provider.authorizationURL).Host, "accounts.google.com") {
		params["access_type"] = "offline"
		params["prompt"] = "consent"
	}
	maps.Copy(params, f.def.OAuth.Params)
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier)}
	for name, value := range params {
		if value != "" {
			options = append(options, oauth2.SetAuthURLParam(name, value))
		}
	}
	request := oauth2.Config{ClientID: c.id, RedirectURL: c.redirect, Scopes: f.scopes, Endpoint: oauth2.Endpoint{AuthURL: f.provider.authorizationURL}}
	return request.AuthCodeURL(state, options...)
}

// LacksLogin reports whether a server describes a provider to sign in with, and its
// entry has no login yet. Such a server may list its tools, and refuse to run them.
func LacksLogin(ctx context.Context, def config.Server) bool {
	if !def.MayLogIn() || isMachine(def) || vaultInUse(def).exists() {
		return false
	}
	resource, _ := newWeb(def).findResource(ctx, "", false) // another server's description says nothing of this one
	return len(resource.providers) > 0
}
