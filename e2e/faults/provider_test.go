package faults_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"

	"github.com/skillgate/skillgate/internal/testenv"
)

// A provider is a strict authorisation server, and the gate before a fake MCP
// server. Its codes and refresh tokens work once.
type provider struct {
	URL      string
	resource string

	mu sync.Mutex
	providerState
}

type providerState struct {
	lifetime  int    // of access tokens, in seconds
	issuer    string // as told to the browser
	declines  bool   // the user does
	down      bool   // the token endpoint is
	clients   map[string]client
	codes     map[string]url.Values // the request that each was given for
	access    map[string]bool
	refresh   map[string]bool
	scope     string // of the last login, sorted
	latest    string // access token
	needs     string // a scope that calls need
	refreshes int    // attempts
	refusals  int    // of expired access tokens
	// gate takes the place of the usual one, and reports whether a request goes on to the server.
	gate func(http.ResponseWriter, *http.Request) bool
}

type client struct{ redirect, secret string }

func newProvider(t *testing.T, path string) *provider {
	base, _ := testenv.FakeURL(t)
	backend, _ := url.Parse(base)
	proxy := httputil.NewSingleHostReverseProxy(backend)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }

	mux := http.NewServeMux()
	site := httptest.NewServer(mux)
	t.Cleanup(func() {
		site.CloseClientConnections()
		site.Close()
	})
	p := &provider{URL: site.URL, resource: site.URL + path, providerState: providerState{
		lifetime: 3600, issuer: site.URL,
		clients: map[string]client{}, codes: map[string]url.Values{}, access: map[string]bool{}, refresh: map[string]bool{},
	}}
	for pattern, answer := range map[string]func(http.ResponseWriter, *http.Request) any{
		"GET /resource-metadata":                      p.resourceMetadata,
		"GET /.well-known/oauth-authorization-server": p.metadata,
		"POST /register":                              p.register,
		"GET /authorize":                              p.authorize,
		"POST /token":                                 p.token,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			p.with(func() { _ = json.NewEncoder(w).Encode(answer(w, r)) })
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		switch state := p.state(); {
		case state.gate != nil:
			if state.gate(w, r) {
				proxy.ServeHTTP(w, r)
			}
		case !p.admits(r):
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata="%s/resource-metadata", scope="read"`, p.URL))
			w.WriteHeader(http.StatusUnauthorized)
		case !strings.Contains(state.scope, state.needs):
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q`, state.needs))
			w.WriteHeader(http.StatusForbidden)
		default:
			// Otherwise a quick reply closes the request's body while the proxy is still sending it.
			_ = http.NewResponseController(w).EnableFullDuplex()
			proxy.ServeHTTP(w, r)
		}
	})
	return p
}

// with runs f while no request is being answered.
func (p *provider) with(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
}

func (p *provider) state() (s providerState) {
	p.with(func() { s = p.providerState })
	return s
}

func (p *provider) admits(r *http.Request) (ok bool) {
	token, sent := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	p.with(func() {
		if ok = p.access[token]; sent && !ok {
			p.refusals++
		}
	})
	return ok
}

func (p *provider) resourceMetadata(http.ResponseWriter, *http.Request) any {
	return object{"resource": p.resource, "authorization_servers": []string{p.URL}}
}

func (p *provider) metadata(http.ResponseWriter, *http.Request) any {
	return object{
		"issuer": p.URL, "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token", "registration_endpoint": p.URL + "/register",
		"response_types_supported": []string{"code"}, "code_challenge_methods_supported": []string{"S256"},
		"token_endpoint_auth_methods_supported": []string{"none", "client_secret_post"}, "authorization_response_iss_parameter_supported": true,
	}
}

func refuse(w http.ResponseWriter, code string) any {
	w.WriteHeader(http.StatusBadRequest)
	return object{"error": code}
}

func (p *provider) register(w http.ResponseWriter, r *http.Request) any {
	var registration object
	if json.NewDecoder(r.Body).Decode(&registration) != nil || registration["application_type"] != "native" {
		return refuse(w, "invalid_client_metadata")
	}
	id := rand.Text()
	p.clients[id] = client{redirect: registration["redirect_uris"].([]any)[0].(string)}
	w.WriteHeader(http.StatusCreated)
	return with(registration, "client_id", id)
}

func (p *provider) authorize(w http.ResponseWriter, r *http.Request) any {
	query := r.URL.Query()
	redirect := p.clients[query.Get("client_id")].redirect
	if redirect != query.Get("redirect_uri") || query.Get("code_challenge_method") != "S256" || query.Get("resource") != p.resource {
		return refuse(w, "invalid_request")
	}
	answer := url.Values{"state": query["state"], "iss": {p.issuer}, "code": {rand.Text()}}
	p.codes[answer.Get("code")], p.scope = query, strings.Join(slices.Sorted(strings.FieldsSeq(query.Get("scope"))), " ")
	if p.declines {
		answer = url.Values{"state": query["state"], "error": {"access_denied"}}
	}
	http.Redirect(w, r, redirect+"?"+answer.Encode(), http.StatusFound)
	return nil
}

func (p *provider) token(w http.ResponseWriter, r *http.Request) any {
	asked := p.codes[r.FormValue("code")]
	granted := asked.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier"))
	if r.FormValue("grant_type") == "refresh_token" {
		p.refreshes++
		granted = p.refresh[r.FormValue("refresh_token")]
	}
	switch c, known := p.clients[r.FormValue("client_id")]; {
	case p.down:
		w.WriteHeader(http.StatusServiceUnavailable)
		return nil
	case !known || c.secret != r.FormValue("client_secret"):
		return refuse(w, "invalid_client")
	case r.FormValue("resource") != p.resource:
		return refuse(w, "invalid_target")
	case !granted:
		return refuse(w, "invalid_grant")
	}
	delete(p.codes, r.FormValue("code"))
	delete(p.refresh, r.FormValue("refresh_token"))
	access, refresh := "access-"+rand.Text(), "refresh-"+rand.Text()
	p.access[access], p.refresh[refresh], p.latest = true, true, access
	return object{"access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": p.lifetime}
}
