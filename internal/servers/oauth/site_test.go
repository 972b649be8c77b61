package oauth

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/testenv"
)

type object = map[string]any

const (
	resourcePath = "/.well-known/oauth-protected-resource"
	providerPath = "/.well-known/oauth-authorization-server"
	openIDPath   = "/.well-known/openid-configuration"
)

// A site is a protected server and its provider, at two origins. It follows the
// specification until a test gives it a real provider's ways.
type site struct {
	server, provider string
	def              config.Server

	mu        sync.Mutex
	resource  object            // the server's metadata
	metadata  object            // the provider's
	documents map[string]object // by address

	open      []string // methods that need no token
	challenge func(http.ResponseWriter)
	// Each of these returns the error with which to refuse, or nil.
	vetClient func(registration object) object
	vetPage   func(url.Values) object
	vetGrant  func(*http.Request) object
	client    object                                    // what a registration is answered with
	answer    url.Values                                // what the browser brings besides the code
	grant     func(w http.ResponseWriter, token object) // writes the token endpoint's answer

	registered object
	pages      []url.Values
	grants     []url.Values
	valid      map[string]bool // tokens and refresh tokens
}

func newSite(t *testing.T) *site {
	testenv.Isolate(t)
	t.Setenv(keyringSwitch, "0")
	s := &site{valid: map[string]bool{}, client: object{"client_id": "dynamic"}, answer: url.Values{}}
	for _, origin := range []*string{&s.server, &s.provider} {
		listener := httptest.NewServer(s)
		t.Cleanup(listener.Close)
		*origin = listener.URL
	}
	s.def = config.Server{Type: config.HTTP, URL: s.server + "/mcp", Entry: config.Entry{Name: "notes"}}
	s.resource = object{"resource": s.def.URL, "authorization_servers": []string{s.provider}, "scopes_supported": []string{"notes"}}
	s.metadata = object{
		"issuer": s.provider, "code_challenge_methods_supported": []string{"S256"},
		"authorization_endpoint": s.provider + "/authorize", "token_endpoint": s.provider + "/token", "registration_endpoint": s.provider + "/register",
	}
	s.publish(s.server+resourcePath+"/mcp", s.provider+providerPath)
	s.challenge = challengeWith(http.StatusUnauthorized, "WWW-Authenticate", "Bearer")
	s.vetClient = func(object) object { return nil }
	s.vetPage = func(url.Values) object { return nil }
	s.vetGrant = func(*http.Request) object { return nil }
	s.grant = func(w http.ResponseWriter, token object) { reply(w, http.StatusOK, token) }
	return s
}

// publish puts the two documents at these addresses, and nowhere else.
func (s *site) publish(resource, metadata string) {
	s.documents = map[string]object{resource: s.resource, metadata: s.metadata}
}

func challengeWith(status int, header, value string) func(http.ResponseWriter) {
	return func(w http.ResponseWriter) {
		w.Header().Set(header, value)
		w.WriteHeader(status)
	}
}

func refuseIf(condition bool, code, description string) object {
	if !condition {
		return nil
	}
	return object{"error": code, "error_description": description}
}

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch document := s.documents["http://"+r.Host+r.URL.Path]; {
	case document != nil:
		reply(w, http.StatusOK, document)
	case r.URL.Path == "/register":
		s.register(w, r)
	case r.URL.Path == "/authorize":
		s.authorize(w, r)
	case r.URL.Path == "/token":
		s.token(w, r)
	case strings.HasPrefix(r.URL.Path, "/mcp") && r.Method == http.MethodPost:
		body, _ := io.ReadAll(r.Body)
		method := gjson.GetBytes(body, "method").Str
		isOpen := method != "" && strings.Contains(strings.Join(s.open, " "), method)
		if !isOpen && !s.valid[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")] {
			s.challenge(w)
		}
	default:
		fmt.Fprint(w, "<html>Many sites answer any address with a page.</html>")
	}
}

func (s *site) register(w http.ResponseWriter, r *http.Request) {
	s.registered = nil
	_ = json.NewDecoder(r.Body).Decode(&s.registered)
	if refused := s.vetClient(s.registered); refused != nil {
		reply(w, http.StatusForbidden, refused)
		return
	}
	reply(w, http.StatusCreated, s.client)
}

func (s *site) authorize(w http.ResponseWriter, r *http.Request) {
	page := r.URL.Query()
	s.pages = append(s.pages, page)
	answer := url.Values{"state": page["state"], "code": {"code-" + rand.Text()}}
	for name, value := range s.vetPage(page) {
		answer.Del("code")
		answer.Set(name, value.(string))
	}
	http.Redirect(w, r, page.Get("redirect_uri")+"?"+answer.Encode()+"&"+s.answer.Encode(), http.StatusFound)
}

func (s *site) token(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm()
	s.grants = append(s.grants, r.Form)
	granted := true
	switch r.FormValue("grant_type") {
	case "authorization_code":
		page := s.pages[len(s.pages)-1]
		granted = page.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) &&
			page.Get("redirect_uri") == r.FormValue("redirect_uri") && page.Get("resource") == r.FormValue("resource")
	case "refresh_token":
		granted = s.valid[r.FormValue("refresh_token")]
	}
	refused := s.vetGrant(r)
	if refused == nil {
		refused = refuseIf(!granted, "invalid_grant", "")
	}
	if refused != nil {
		reply(w, http.StatusBadRequest, refused)
		return
	}
	access, refresh := "access-"+rand.Text(), "refresh-"+rand.Text()
	s.valid = map[string]bool{access: true, refresh: true}
	s.grant(w, object{"access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": 3600})
}

// with runs f while no request is being answered.
func (s *site) with(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *site) expireAccess() {
	s.with(func() {
		for token := range s.valid {
			s.valid[token] = strings.HasPrefix(token, "refresh-")
		}
	})
}

func (s *site) login(t *testing.T) error {
	_, err := Login(t.Context(), s.def, Browser{Open: func(page string) {
		response, err := http.Get(page)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
	}})
	return err
}

// call makes a call in a new session.
func (s *site) call() error { return s.callThrough(Transport(s.def, http.DefaultTransport)) }

func (s *site) callThrough(transport http.RoundTripper) error {
	response, err := (&http.Client{Transport: transport}).Post(s.def.URL, "application/json", strings.NewReader(`{"method":"tools/call"}`))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("HTTP %d", response.StatusCode)
	}
	return nil
}

func must(t *testing.T, what string, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", what, err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	testenv.Contains(t, err.Error(), parts...)
}
