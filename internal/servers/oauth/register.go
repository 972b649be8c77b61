package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// The ways in which a client proves itself at the token endpoint.
const (
	noSecret       = "none"
	secretInBody   = "client_secret_post"
	secretInHeader = "client_secret_basic"
)

const registerByHand = "register a client by hand, and set oauth.clientId, oauth.callbackPort and any oauth.clientSecret; or give a token in its Authorization header"

// A client is Skillgate as a provider knows it.
type client struct {
	id, secret string
	method     string // of proving itself, if that is settled
	redirect   string
}

// authStyle returns where the client's secret goes first.
func (c client) authStyle(p provider) oauth2.AuthStyle {
	onlyHeader := slices.Contains(p.authMethods, secretInHeader) && !slices.Contains(p.authMethods, secretInBody)
	if c.secret != "" && (c.method == secretInHeader || c.method == "" && onlyHeader) {
		return oauth2.AuthStyleInHeader
	}
	return oauth2.AuthStyleInParams
}

// register makes a new client for one login, so that none is ever out of date.
func (w *web) register(ctx context.Context, p provider, scopes []string, redirect string) (client, error) {
	if p.registrationURL == "" {
		return client{}, errors.New("its provider does not register clients; " + registerByHand)
	}
	request := &oauthex.ClientRegistrationMetadata{
		ClientName:              "Skillgate",
		ApplicationType:         "native",
		RedirectURIs:            []string{redirect},
		ResponseTypes:           []string{"code"},
		GrantTypes:              []string{"authorization_code"},
		TokenEndpointAuthMethod: noSecret,
		Scope:                   strings.Join(scopes, " "),
	}
	if p.grants == nil || slices.Contains(p.grants, "refresh_token") {
		request.GrantTypes = append(request.GrantTypes, "refresh_token")
	}
	for _, method := range []string{noSecret, secretInBody, secretInHeader} {
		if slices.Contains(p.authMethods, method) {
			request.TokenEndpointAuthMethod = method
			break
		}
	}
	for {
		status, answer, err := w.exchange(ctx, http.MethodPost, p.registrationURL, wire.Encode(request))
		if err != nil {
			return client{}, fmt.Errorf("cannot register with its provider: %w", err)
		}
		if id := answer.Get("client_id").String(); id != "" && status < http.StatusMultipleChoices {
			return client{id, answer.Get("client_secret").Str, answer.Get("token_endpoint_auth_method").Str, request.RedirectURIs[0]}, nil
		}
		refused := &refusal{status, answer.Get("error").Str, cmp.Or(answer.Get("error_description").Str, answer.Get("message").Str)}
		byName := strings.Replace(request.RedirectURIs[0], "//127.0.0.1:", "//localhost:", 1)
		switch {
		case status >= http.StatusInternalServerError:
			return client{}, fmt.Errorf("cannot register: %w", refused)
		case strings.Contains(strings.ToLower(refused.Error()), "redirect") && byName != request.RedirectURIs[0]:
			request.RedirectURIs = []string{byName}
		case request.Scope != "":
			// Some providers grant only the scopes registered. Others, such as Keycloak, refuse them here.
			request.Scope = ""
		default:
			return client{}, fmt.Errorf("cannot register: %w; %s", refused, registerByHand)
		}
	}
}
