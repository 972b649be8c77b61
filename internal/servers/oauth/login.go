package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/skillgate/skillgate/internal/config"
)

// A Browser is the user's side of a login.
type Browser struct {
	// Open sends the user to the page where they sign in.
	Open func(address string)
	// Pasted brings the address at which the browser ended up, for when it runs
	// on another machine and cannot reach this one. It may be nil.
	Pasted <-chan string
}

// Login signs the user in to a server with the authorisation code flow, stores
// the tokens, and returns where it put them.
func Login(ctx context.Context, def config.Server, browser Browser) (place string, err error) {
	switch {
	case def.URL == "":
		return "", errors.New("it runs on this machine, and takes any credentials from its env")
	case configuresAuthorization(def):
		return "", errors.New("its Authorization header would be sent in place of the token; remove it first")
	}
	request, challenge, err := knock(ctx, def)
	if err != nil {
		return "", err
	}
	defer challenge.Body.Close()
	callback, err := listen(def.OAuth.CallbackPort)
	if err != nil {
		return "", err
	}
	defer callback.close()

	var granted credentials
	settings := clientSettings(def.OAuth, callback.address)
	settings.Client = &http.Client{Timeout: requestTimeout}
	settings.ScopeFilter = func(announced []string) []string { return scopes(def, announced) }
	settings.AuthorizationCodeFetcher = func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		page, err := url.Parse(args.URL)
		if err != nil {
			return nil, err
		}
		granted.Resource = page.Query().Get("resource")
		return callback.await(ctx, page, browser)
	}
	settings.NewTokenSource = func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		granted.ClientID, granted.ClientSecret, granted.Scopes = c.ClientID, c.ClientSecret, c.Scopes
		granted.TokenURL, granted.AuthStyle = c.Endpoint.TokenURL, c.Endpoint.AuthStyle
		if c.ClientSecret == "" {
			granted.AuthStyle = oauth2.AuthStyleInParams
		}
		granted.take(token)
		return oauth2.StaticTokenSource(token), nil
	}
	flow, err := auth.NewAuthorizationCodeHandler(settings)
	if err == nil {
		err = flow.Authorize(ctx, request, challenge)
	}
	reachedBrowser := granted.Resource != ""
	switch {
	case granted.AccessToken != "":
		return vaultFor(def).replace(ctx, &granted)
	case !reachedBrowser && challenge.StatusCode != http.StatusUnauthorized:
		return "", fmt.Errorf("it offers no login (it answers %s without one)", challenge.Status)
	case !reachedBrowser && def.OAuth.ClientID == "":
		return "", fmt.Errorf("%w; if its provider registers clients by hand, set oauth.clientId and oauth.callbackPort", err)
	}
	return "", err
}

// scopes returns what to ask for: the user's choice, or else what the server
// announces and whatever it has wanted before.
func scopes(def config.Server, announced []string) []string {
	if len(def.OAuth.Scopes) > 0 {
		return def.OAuth.Scopes
	}
	if earlier, err := vaultFor(def).read(); err == nil {
		return union(announced, earlier.Scopes)
	}
	return announced
}

// knock asks the server for something without a token, to get its challenge.
func knock(ctx context.Context, def config.Server) (*http.Request, *http.Response, error) {
	method, body := http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	if def.Type == config.SSE {
		method, body = http.MethodGet, ""
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, def.URL, strings.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	for name, value := range def.Headers {
		request.Header.Set(name, value)
	}
	request.Header.Set("Accept", "application/json, text/event-stream")
	request.Header.Set("Content-Type", "application/json")
	// Redirects are not followed, as they would carry the headers elsewhere.
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, nil, err
	}
	// The query may hold a key, and is no part of the resource's name.
	request = request.Clone(ctx)
	request.URL.RawQuery, request.URL.User = "", nil
	return request, response, nil
}

func clientSettings(o config.OAuth, redirect string) *auth.AuthorizationCodeHandlerConfig {
	settings := &auth.AuthorizationCodeHandlerConfig{RedirectURL: redirect, RequestRefreshToken: true, AcceptUnadvertisedIss: true}
	if o.ClientID == "" {
		settings.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName:              "Skillgate",
			RedirectURIs:            []string{redirect},
			GrantTypes:              []string{"authorization_code", "refresh_token"},
			ResponseTypes:           []string{"code"},
			TokenEndpointAuthMethod: "none",
		}}
		return settings
	}
	settings.PreregisteredClient = &oauthex.ClientCredentials{ClientID: o.ClientID}
	if o.ClientSecret != "" {
		settings.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: o.ClientSecret}
	}
	return settings
}
