package oauth

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/testenv"
)

// wantsParam has the provider refuse a page on which a parameter has another value.
func (s *site) wantsParam(name, value string) {
	s.vetPage = func(page url.Values) object {
		return refuseIf(page.Get(name) != value, "invalid_request", name+" is "+page.Get(name))
	}
}

func (s *site) registersByHand() {
	delete(s.metadata, "registration_endpoint")
	s.def.OAuth.ClientID, s.def.OAuth.ClientSecret = "mine", "its-secret"
}

// Each case is a way of the provider named, as its documents and its users describe it.
func TestLoginsAsProvidersReallyAre(t *testing.T) {
	for name, arrange := range map[string]func(s *site){
		"the specification": func(s *site) { s.wantsParam("resource", s.def.URL) },
		"GitHub: an issuer with a path, a slash after the url, tokens as a form": func(s *site) {
			s.registersByHand()
			s.def.URL += "/"
			s.resource["authorization_servers"] = []string{s.provider + "/login/oauth"}
			s.metadata["issuer"] = s.provider + "/login/oauth"
			s.publish(s.server+resourcePath+"/mcp/", s.provider+providerPath+"/login/oauth")
			s.wantsParam("resource", s.server+"/mcp")
			s.grant = func(w http.ResponseWriter, token object) {
				w.Header().Set("Content-Type", "application/x-www-form-urlencoded")
				fmt.Fprintf(w, "access_token=%s&refresh_token=%s&expires_in=28800", token["access_token"], token["refresh_token"])
			}
		},
		"Atlassian: a tenant's path, and the origin as the issuer": func(s *site) {
			s.resource["authorization_servers"] = []string{s.provider + "/tenant"}
			s.publish(s.server+resourcePath+"/mcp", s.provider+"/tenant"+providerPath)
			s.answer.Set("iss", s.provider)
		},
		"Atlassian and Linear: no resource metadata": func(s *site) {
			s.metadata["issuer"] = s.server
			s.publish("", s.server+providerPath)
		},
		"Notion: metadata of the other transport's path": func(s *site) {
			s.resource["resource"] = s.server + "/sse"
			s.metadata["issuer"] = s.server
			s.publish(s.server+resourcePath, s.server+providerPath)
			s.wantsParam("resource", s.def.URL)
		},
		"Sentry and Slack: a resource above the url": func(s *site) {
			s.def.URL += "/team/project"
			s.resource["resource"] = s.server + "/"
			s.publish(s.server+resourcePath, s.provider+providerPath)
			s.wantsParam("resource", s.server+"/")
		},
		"Supabase: a query in the resource, and a secret that was not asked for": func(s *site) {
			s.def.URL += "?project_ref=abc"
			s.resource["resource"] = s.def.URL
			s.wantsParam("resource", s.def.URL)
			s.client = object{"client_id": "dynamic", "client_secret": "given", "client_secret_expires_at": "never"}
			s.vetGrant = func(r *http.Request) object {
				return refuseIf(r.FormValue("client_secret") != "given", "", "Required parameter: client_secret")
			}
		},
		"Figma: no client without a secret": func(s *site) {
			s.metadata["token_endpoint_auth_methods_supported"] = []string{secretInHeader}
			s.client = object{"client_id": "dynamic", "client_secret": "given"}
			s.vetClient = func(r object) object {
				return refuseIf(r["token_endpoint_auth_method"] == noSecret, "invalid_client_metadata", "")
			}
			s.vetGrant = func(r *http.Request) object {
				_, secret, _ := r.BasicAuth()
				return refuseIf(secret != "given", "invalid_request", "")
			}
		},
		"Google: a challenge only at a call, and a slash after the issuer": func(s *site) {
			s.registersByHand()
			s.open = []string{"initialize", "notifications/initialized", "tools/list"}
			s.resource["authorization_servers"] = []string{s.provider + "/"}
			s.def.OAuth.Params = map[string]string{"access_type": "offline"}
			s.wantsParam("access_type", "offline")
		},
		"Entra: all tenants, no PKCE announced, no resource, scopes at a refresh": func(s *site) {
			s.registersByHand()
			s.resource["authorization_servers"] = []string{s.provider + "/common/v2.0"}
			s.metadata["issuer"] = s.provider + "/{tenantid}/v2.0"
			s.metadata["scopes_supported"] = []string{"openid", offlineAccess}
			delete(s.metadata, "code_challenge_methods_supported")
			s.publish(s.server+resourcePath+"/mcp", s.provider+"/common/v2.0"+openIDPath)
			s.def.OAuth.AssumePKCE = true
			s.def.OAuth.Params = map[string]string{"resource": ""}
			s.answer.Set("iss", s.provider+"/1234/v2.0")
			s.vetPage = func(page url.Values) object { return refuseIf(page.Has("resource"), "invalid_target", "") }
			s.vetGrant = func(r *http.Request) object {
				return refuseIf(r.Form.Has("refresh_token") && r.FormValue("scope") != "notes offline_access", "invalid_request", "AADSTS90009")
			}
		},
		"Cognito behind API Gateway: a renamed challenge, and scopes that the client may not have": func(s *site) {
			s.registersByHand()
			s.publish(s.server+"/stage/metadata", s.provider+openIDPath)
			s.challenge = challengeWith(http.StatusUnauthorized, "x-amzn-Remapped-WWW-Authenticate", `Bearer resource_metadata="`+s.server+`/stage/metadata"`)
			s.metadata["scopes_supported"] = []string{"openid", "phone"}
			s.wantsParam("scope", "notes")
		},
		"Keycloak: a realm that refuses scopes at registration, and offline tokens": func(s *site) {
			s.resource["authorization_servers"] = []string{s.provider + "/realms/team"}
			s.metadata["issuer"] = s.provider + "/realms/team"
			s.metadata["scopes_supported"] = []string{offlineAccess}
			s.publish(s.server+resourcePath+"/mcp", s.provider+"/realms/team"+openIDPath)
			s.vetClient = func(r object) object {
				return refuseIf(r["scope"] != nil, "insufficient_scope", "Policy 'Allowed Client Scopes'")
			}
			s.vetGrant = func(*http.Request) object {
				return refuseIf(strings.Contains(s.pages[len(s.pages)-1].Get("scope"), offlineAccess), "not_allowed", "Offline tokens not allowed")
			}
		},
		"only registered scopes are granted": func(s *site) {
			s.metadata["scopes_supported"] = []string{offlineAccess}
			s.vetPage = func(page url.Values) object {
				return refuseIf(s.registered["scope"] != "notes offline_access" || page.Get("scope") != s.registered["scope"], "access_denied", "")
			}
		},
		"the provider's default scopes": func(s *site) {
			delete(s.resource, "scopes_supported")
			s.metadata["scopes_supported"] = []string{offlineAccess}
			s.wantsParam("scope", "")
		},
		"a challenge at the list, with metadata and a scope of its own": func(s *site) {
			s.open = []string{"initialize", "notifications/initialized"}
			s.publish(s.server+"/metadata", s.provider+providerPath)
			s.challenge = challengeWith(http.StatusUnauthorized, "WWW-Authenticate", `Basic realm="x", Bearer scope="files", resource_metadata="/metadata"`)
			s.wantsParam("scope", "files")
		},
		"403 in place of 401": func(s *site) {
			s.challenge = challengeWith(http.StatusForbidden, "WWW-Authenticate", `Bearer error="invalid_token"`)
		},
		"a challenge that cannot be read": func(s *site) {
			s.challenge = challengeWith(http.StatusUnauthorized, "WWW-Authenticate", `"Bearer realm=`)
		},
		"several resources, and a first provider that is gone": func(s *site) {
			s.resource["resource"] = []string{s.server + "/other", s.def.URL}
			s.resource["authorization_servers"] = []string{s.server + "/gone", s.provider}
		},
		"only localhost as a redirect": func(s *site) {
			s.vetClient = func(r object) object {
				return refuseIf(!strings.Contains(fmt.Sprint(r["redirect_uris"]), "localhost"), "invalid_redirect_uri", "")
			}
		},
		"a secret in the header, although both ways are listed": func(s *site) {
			s.registersByHand()
			s.metadata["token_endpoint_auth_methods_supported"] = []string{secretInBody, secretInHeader}
			s.vetGrant = func(r *http.Request) object { return refuseIf(r.Form.Has("client_secret"), "invalid_client", "") }
		},
		"no metadata at all, as in 2025-03-26": func(s *site) { s.documents = nil },
		"endpoints given by the user": func(s *site) {
			s.registersByHand()
			s.documents = nil
			s.def.OAuth.AuthorizationURL, s.def.OAuth.TokenURL = s.provider+"/authorize?tenant=7", s.provider+"/token"
			s.wantsParam("tenant", "7")
		},
		"an issuer given by the user": func(s *site) {
			s.publish("", s.provider+providerPath)
			s.def.OAuth.Issuer = s.provider
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.with(func() { arrange(s) })
			wantError(t, s.call(), "run: skillgate login notes")
			must(t, "login", s.login(t))
			must(t, "call", s.call())
			for range 2 {
				s.expireAccess()
				must(t, "call after a refresh", s.call())
			}
		})
	}
}

func TestEachRefusalNamesASettingThatWorks(t *testing.T) {
	for setting, c := range map[string]struct{ spoil, mend func(s *site) }{
		"oauth.assumePKCE": {
			func(s *site) { s.metadata["code_challenge_methods_supported"] = []string{"plain"} },
			func(s *site) { s.def.OAuth.AssumePKCE = true },
		},
		"oauth.issuer": {
			func(s *site) { s.metadata["issuer"] = s.server },
			func(s *site) { s.def.OAuth.Issuer = s.server },
		},
		"oauth.params.resource to it": {
			func(s *site) { s.resource["resource"] = "api://notes" },
			func(s *site) { s.def.OAuth.Params = map[string]string{"resource": "api://notes"} },
		},
		"not of its url": {
			func(s *site) { s.resource["resource"] = s.server + "/mc" },
			func(s *site) { s.def.OAuth.Params = map[string]string{"resource": s.server + "/mc"} },
		},
		`or to "" to send none`: {
			func(s *site) {
				s.vetPage = func(page url.Values) object {
					return refuseIf(page.Has("resource"), "invalid_request", "AADSTS9010010")
				}
			},
			func(s *site) { s.def.OAuth.Params = map[string]string{"resource": ""} },
		},
		"oauth.scopes": {
			func(s *site) {
				s.vetPage = func(page url.Values) object { return refuseIf(page.Get("scope") != "read", "invalid_scope", "") }
			},
			func(s *site) { s.def.OAuth.Scopes = []string{"read"} },
		},
		"oauth.clientId": {
			func(s *site) { s.vetClient = func(object) object { return object{} } },
			func(s *site) { s.def.OAuth.ClientID = "mine" },
		},
		"oauth.authorizationUrl and oauth.tokenUrl": {
			func(s *site) { s.publish(s.server+resourcePath, "") },
			func(s *site) {
				s.def.OAuth = config.OAuth{ClientID: "mine", AuthorizationURL: s.provider + "/authorize", TokenURL: s.provider + "/token"}
			},
		},
	} {
		t.Run(setting, func(t *testing.T) {
			s := newSite(t)
			s.with(func() { c.spoil(s) })
			wantError(t, s.login(t), setting)
			s.with(func() {
				if len(s.grants) > 0 {
					t.Errorf("a token was asked for: %v", s.grants)
				}
				c.mend(s)
			})
			must(t, "login", s.login(t))
			must(t, "call", s.call())
		})
	}
}

func TestAnAnswerMustComeFromTheIssuer(t *testing.T) {
	s := newSite(t)
	s.with(func() { s.metadata["authorization_response_iss_parameter_supported"] = true })
	wantError(t, s.login(t), "does not name its issuer")
	s.with(func() { s.answer.Set("iss", s.provider+"/other") })
	wantError(t, s.login(t), "comes from the issuer")
}

func TestParamsCannotUndoTheLogin(t *testing.T) {
	s := newSite(t)
	s.def.OAuth.Params = map[string]string{"state": "fixed"}
	wantError(t, s.login(t), `cannot set "state"`)
}

func TestARegisteredRedirectIsKeptAsItIs(t *testing.T) {
	s := newSite(t)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, "listen", err)
	_ = free.Close()
	s.with(func() {
		s.def.OAuth = config.OAuth{ClientID: "mine", RedirectURI: "http://" + free.Addr().String() + "/oauth/done"}
		s.wantsParam("redirect_uri", s.def.OAuth.RedirectURI)
	})
	must(t, "login", s.login(t))
}

func TestGoogleIsAskedForARefreshToken(t *testing.T) {
	flow := codeFlow{target: target{provider: provider{authorizationURL: "https://accounts.google.com/o/oauth2/v2/auth"}}}
	flow.def.OAuth.Params = map[string]string{"prompt": "select_account"}
	testenv.Contains(t, flow.page(client{}, "state", "verifier"), "access_type=offline", "prompt=select_account")
}

func TestWhichIssuersMetadataMaySpeakFor(t *testing.T) {
	for issuer, want := range map[string]bool{
		"https://MCP.example.com:443/tenant": true,
		"https://example.com":                true,
		"https://edge.mcp.example.com":       true,
		"https://other.example.com":          false,
		"https://ample.com":                  false,
		"https://mcp.example.com.test":       false,
		"https://mcp.example.com:8443":       false,
		"http://example.com":                 false,
	} {
		if got := sameOperator(parse("https://mcp.example.com/"), parse(issuer)); got != want {
			t.Errorf("%s: got %v", issuer, got)
		}
	}
}

// The check makes no request.
func TestWhereALoginMayLead(t *testing.T) {
	for _, c := range []struct{ server, issuer, address, want string }{
		{"https://mcp.example.com", "", "https://login.example.org/token", ""},
		{"https://mcp.example.com", "", "http://login.example.org/token", "not HTTPS"},
		{"https://mcp.example.com", "", "http://localhost:8080/token", "not HTTPS"},
		{"https://mcp.example.com", "", "https://10.0.0.7/token", "not public"},
		{"https://mcp.example.com", "", "file:///etc/hosts", "not HTTPS"},
		{"https://mcp.example.com", "http://localhost:8080/realms/a", "http://localhost:8080/token", ""},
		{"https://10.0.0.6", "", "https://10.0.0.7/token", ""},
		{"http://localhost:3000", "", "http://127.0.0.1:8080/token", ""},
	} {
		err := newWeb(config.Server{URL: c.server, OAuth: config.OAuth{Issuer: c.issuer}}).check(parse(c.address))
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestConfiguredHeadersStayWithTheServer(t *testing.T) {
	s := newSite(t)
	s.with(func() {
		s.def.Headers = map[string]string{"X-Tenant": "seven"}
		s.vetGrant = func(r *http.Request) object {
			return refuseIf(r.Header.Get("X-Tenant") != "", "invalid_request", "a foreign header")
		}
	})
	must(t, "login at another origin", s.login(t))
	s.with(func() { s.metadata["token_endpoint"] = s.server + "/token" })
	wantError(t, s.login(t), "a foreign header")
}
