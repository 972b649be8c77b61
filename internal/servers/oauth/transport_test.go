package oauth

import (
	"errors"
	"net/http"
	"os"
	"testing"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestOnlyTheProvidersOwnRefusalEndsALogin(t *testing.T) {
	for _, c := range []struct {
		status int
		code   string
		ends   bool
	}{
		{http.StatusBadRequest, "invalid_grant", true},
		{http.StatusOK, "bad_refresh_token", true},
		{http.StatusUnauthorized, "", true},
		{http.StatusBadRequest, "temporarily_unavailable", false},
		{http.StatusOK, "ratelimited", false},
		{http.StatusForbidden, "", false},
		{http.StatusNotFound, "", false},
		{http.StatusTooManyRequests, "too_many", false},
		{http.StatusBadGateway, "", false},
	} {
		s := newSite(t)
		must(t, "login", s.login(t))
		s.expireAccess()
		s.with(func() {
			s.grant = func(w http.ResponseWriter, _ object) { reply(w, c.status, object{"error": c.code}) }
		})
		err := s.call()
		stored, _ := ownVault(s.def).read()
		if errors.Is(err, ErrLogin) != c.ends || (stored.RefreshToken == "") != c.ends {
			t.Errorf("%+v: got %v, and the refresh token %q", c, err, stored.RefreshToken)
		}
	}
}

func TestATokenNearItsEndServesWhileTheProviderIsDown(t *testing.T) {
	s := newSite(t)
	must(t, "login", s.login(t))
	_, err := ownVault(s.def).update(t.Context(), func(c *credentials) error {
		c.RenewAt = c.SignedIn
		return nil
	})
	must(t, "update", err)
	s.with(func() { s.vetGrant = func(*http.Request) object { return object{"error": "server_error"} } })
	must(t, "call", s.call())
}

func TestAnEchoedTokenIsNotShown(t *testing.T) {
	s := newSite(t)
	must(t, "login", s.login(t))
	s.expireAccess()
	s.with(func() {
		s.vetGrant = func(r *http.Request) object {
			return refuseIf(true, "server_error", "cannot store "+r.FormValue("refresh_token"))
		}
	})
	wantError(t, s.call(), "cannot store [redacted]")
}

func TestAScopeThatACallWantedIsAskedForAtTheFirstLogin(t *testing.T) {
	s := newSite(t)
	usual := s.challenge
	s.with(func() {
		s.challenge = challengeWith(http.StatusUnauthorized, "WWW-Authenticate", `Bearer scope="export"`)
	})
	wantError(t, s.call(), "needs a login")
	s.with(func() {
		s.challenge = usual
		s.wantsParam("scope", "notes export")
	})
	must(t, "login", s.login(t))
}

func TestAWrongKeyIsNoReasonToLogIn(t *testing.T) {
	s := newSite(t)
	s.def.Headers = map[string]string{"X-API-Key": "wrong"}
	s.with(func() { s.challenge = challengeWith(http.StatusUnauthorized, "X-Reason", "key") })
	if err := s.call(); err == nil || errors.Is(err, ErrLogin) {
		t.Errorf("got %v", err)
	}
}

func TestASessionNeverChangesItsAccount(t *testing.T) {
	s := newSite(t)
	must(t, "login", s.login(t))
	session := Transport(s.def, http.DefaultTransport)
	must(t, "call", s.callThrough(session))
	s.expireAccess()
	must(t, "a refresh elsewhere", s.call())
	must(t, "call", s.callThrough(session))
	must(t, "login", s.login(t))
	if err := s.callThrough(session); !errors.Is(err, ErrLoginChanged) {
		t.Errorf("got %v", err)
	}
}

func TestClientCredentialsNeedNoLogin(t *testing.T) {
	s := newSite(t)
	s.def.OAuth = config.OAuth{GrantType: config.ClientCredentials, ClientID: "robot", ClientSecret: "its-secret", Params: map[string]string{"audience": "notes"}}
	s.with(func() {
		delete(s.metadata, "code_challenge_methods_supported")
		delete(s.metadata, "authorization_endpoint")
		s.vetGrant = func(r *http.Request) object {
			return refuseIf(r.FormValue("client_secret") != "its-secret", "invalid_client", "")
		}
	})
	must(t, "call", s.call())
	must(t, "call", s.call())
	s.expireAccess()
	must(t, "call", s.call())
	s.with(func() {
		if len(s.grants) != 2 {
			t.Fatalf("asked for %v", s.grants)
		}
		testenv.Contains(t, s.grants[1].Encode(), "grant_type=client_credentials", "audience=notes", "scope=notes", "resource=")
	})
	stored, _ := os.ReadFile(ownVault(s.def).file.Path)
	testenv.Lacks(t, string(stored), "its-secret")

	s.def.OAuth.ClientSecret = "mistyped"
	wantError(t, s.call(), "client credentials", "invalid_client")
}

func TestEachEntryHasItsOwnLogin(t *testing.T) {
	s := newSite(t)
	must(t, "login", s.login(t))
	for _, other := range []config.Entry{{Name: "other"}, {Name: "notes", User: "ana"}, {Name: "notes", Host: "some"}, {Name: "notes", Project: "/work"}} {
		s.def.Entry = other
		wantError(t, s.call(), "needs a login")
	}
	s.def.Entry, s.def.File = config.Entry{Name: "notes", Host: "some", User: "ana", Project: "/my files/team.json"}, "/my files/team.json"
	wantError(t, s.call(), `run: skillgate login notes --host some --user ana --config "/my files/team.json"`)
}

// A stored login is found by this name.
func TestTheNameOfAVaultIsFixed(t *testing.T) {
	def := config.Server{URL: "https://example.com/mcp?a&b", Entry: config.Entry{Name: "notes", User: "ana"}}
	if got, want := entryID(def), digest([]byte(`["notes","ana","","","https://example.com/mcp?a&b",""]`)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
