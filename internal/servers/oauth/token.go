package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/skillgate/skillgate/internal/config"
)

// credentials are the outcome of a login: the tokens, and all that a refresh
// needs, so that it only ever goes to the issuer that granted them.
type credentials struct {
	ClientID     string           `json:"clientId"`
	ClientSecret string           `json:"clientSecret,omitempty"` // a configured one is not repeated here
	TokenURL     string           `json:"tokenUrl"`
	AuthStyle    oauth2.AuthStyle `json:"authStyle"`
	Resource     string           `json:"resource"`
	Scopes       []string         `json:"scopes,omitempty"`
	SignedIn     time.Time        `json:"signedIn,omitzero"` // tells one login from the next

	AccessToken  string    `json:"accessToken"`
	RefreshToken string    `json:"refreshToken,omitempty"`
	RenewAt      time.Time `json:"renewAt,omitzero"`
}

func (c *credentials) stale() bool { return !c.RenewAt.IsZero() && time.Now().After(c.RenewAt) }

// A refusal is a provider's answer of no.
type refusal struct {
	status            int // 0 if it came through the browser
	code, description string
}

func (r *refusal) Error() string {
	text := fmt.Sprintf("the provider answers HTTP %d", r.status)
	if reason := strings.TrimSpace(r.code + " " + r.description); reason != "" {
		text = fmt.Sprintf("the provider refused: %.300q", reason)
	}
	switch {
	case r.code == "invalid_target" || strings.Contains(r.description, "AADSTS9010010") || strings.Contains(r.description, "AADSTS901002"):
		return text + `; set oauth.params.resource to the name that it knows the server by, or to "" to send none`
	case r.code == "invalid_scope":
		return text + "; choose the scopes with oauth.scopes"
	}
	return text
}

// final reports whether asking again is of no use. The page of a proxy or a
// firewall is not the provider's word.
func (r *refusal) final() bool {
	passing := []string{"temporarily_unavailable", "server_error", "internal_error", "ratelimited", "slow_down"}
	if r.status >= http.StatusInternalServerError || r.status == http.StatusTooManyRequests || slices.Contains(passing, r.code) {
		return false
	}
	return r.code != "" || r.status == http.StatusBadRequest || r.status == http.StatusUnauthorized
}

// obtain asks the token endpoint for a grant, and takes the tokens.
func (c *credentials) obtain(ctx context.Context, w *web, def config.Server, grant url.Values) error {
	if c.Resource != "" {
		grant.Set("resource", c.Resource)
	}
	// This is the one flow of the library that can send "resource" with any grant.
	flow := clientcredentials.Config{
		ClientID:       c.ClientID,
		ClientSecret:   cmp.Or(def.OAuth.ClientSecret, c.ClientSecret),
		TokenURL:       c.TokenURL,
		AuthStyle:      c.AuthStyle,
		EndpointParams: grant,
	}
	token, err := requestToken(ctx, w, flow)
	// A provider lists the ways that it knows, not the one that it wants of this client.
	if refused, ok := errors.AsType[*refusal](err); ok && flow.ClientSecret != "" && (refused.code == "invalid_client" || refused.status == http.StatusUnauthorized) {
		flow.AuthStyle = oauth2.AuthStyleInHeader
		if c.AuthStyle == oauth2.AuthStyleInHeader {
			flow.AuthStyle = oauth2.AuthStyleInParams
		}
		token, err = requestToken(ctx, w, flow)
	}
	if err != nil {
		return err
	}

	const maxMargin = 30 * time.Second
	c.AuthStyle = flow.AuthStyle
	c.AccessToken = token.AccessToken
	c.RefreshToken = cmp.Or(token.RefreshToken, c.RefreshToken)
	c.RenewAt = time.Time{}
	if !token.Expiry.IsZero() {
		c.RenewAt = token.Expiry.Add(-min(maxMargin, time.Until(token.Expiry)/4))
	}
	return nil
}

func requestToken(ctx context.Context, w *web, flow clientcredentials.Config) (*oauth2.Token, error) {
	token, err := flow.Token(context.WithValue(ctx, oauth2.HTTPClient, w.Client))
	answer, answered := errors.AsType[*oauth2.RetrieveError](err)
	if !answered {
		return token, withoutAddress(err)
	}
	description := cmp.Or(answer.ErrorDescription, gjson.GetBytes(answer.Body, "message").Str)
	for _, sent := range []string{flow.ClientSecret, flow.EndpointParams.Get("refresh_token"), flow.EndpointParams.Get("code")} {
		if sent != "" {
			description = strings.ReplaceAll(description, sent, "[redacted]")
		}
	}
	return nil, &refusal{answer.Response.StatusCode, answer.ErrorCode, description}
}

// refresh renews the tokens. If that is refused for good, it drops them, so
// that no process tries again.
func (c *credentials) refresh(ctx context.Context, def config.Server) error {
	w := newWeb(def, c.TokenURL)
	grant := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {c.RefreshToken}}
	err := c.obtain(ctx, w, def, grant)
	refused, isRefusal := errors.AsType[*refusal](err)
	// Entra wants the scopes again, whereas others refuse any that the user left out.
	if isRefusal && refused.final() && refused.code != "invalid_grant" && len(c.Scopes) > 0 {
		grant.Set("scope", strings.Join(c.Scopes, " "))
		err = c.obtain(ctx, w, def, grant)
		refused, isRefusal = errors.AsType[*refusal](err)
	}
	if isRefusal && refused.final() {
		c.AccessToken, c.RefreshToken = "", ""
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot refresh its token: %w; if that lasts, run: %s", err, loginCommand(def))
	}
	return nil
}

// machineLogin gets a token with the client's own credentials.
func machineLogin(ctx context.Context, def config.Server) (*credentials, error) {
	w := newWeb(def)
	t, err := w.discover(ctx, def)
	if err != nil {
		return nil, err
	}
	grant := url.Values{}
	for name, value := range def.OAuth.Params {
		if value != "" {
			grant.Set(name, value)
		}
	}
	if len(t.scopes) > 0 {
		grant.Set("scope", strings.Join(t.scopes, " "))
	}
	c := t.credentials(client{id: def.OAuth.ClientID, secret: def.OAuth.ClientSecret}, def)
	return c, c.obtain(ctx, w, def, grant)
}

// credentials returns what a client needs to get tokens for the target.
func (t target) credentials(c client, def config.Server) *credentials {
	granted := &credentials{ClientID: c.id, TokenURL: t.provider.tokenURL, AuthStyle: c.authStyle(t.provider), Resource: t.resource, Scopes: t.scopes}
	if c.secret != def.OAuth.ClientSecret {
		granted.ClientSecret = c.secret
	}
	return granted
}
