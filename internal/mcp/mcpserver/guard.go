package mcpserver

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/mcp/tokens"
	"github.com/skillgate/skillgate/internal/platform/loopback"
)

// A visitor is the sender of an HTTP request that was let in.
type visitor struct {
	*tokens.Grant
	secret string // the token itself, which seals their sessions
}

// guard passes on only the requests that come from a permitted origin and carry a token.
func (s *httpServer) guard(next func(http.ResponseWriter, *http.Request, visitor)) http.HandlerFunc {
	anybody := visitor{Grant: &tokens.Grant{Valid: context.Background()}}
	return func(out http.ResponseWriter, r *http.Request) {
		if !s.options.allowsOrigin(r) {
			s.turnAway(out, r, http.StatusForbidden, "this Origin is not allowed; the server's --allow-origin admits it")
			return
		}
		if s.options.Tokens == nil {
			next(out, r, anybody)
			return
		}
		scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		secret = strings.TrimSpace(secret)
		grant := s.options.Tokens.Admit(secret)
		if grant == nil || !strings.EqualFold(scheme, "Bearer") {
			out.Header().Set("WWW-Authenticate", `Bearer realm="skillgate"`)
			s.turnAway(out, r, http.StatusUnauthorized, "missing or wrong token; send the header Authorization: Bearer TOKEN")
			return
		}
		next(out, r, visitor{grant, secret})
	}
}

func (s *httpServer) turnAway(out http.ResponseWriter, r *http.Request, status int, reason string) {
	s.log.Warn("refused", "status", status, "remote", r.RemoteAddr)
	s.metrics.CountRefusal(status)
	http.Error(out, reason, status)
}

// allowsOrigin is stricter than [http.CrossOriginProtection], which trusts any
// Origin that equals the Host: under DNS rebinding a page controls both.
func (o HTTPOptions) allowsOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if origin == "" {
		return true
	}
	listed := slices.ContainsFunc(o.Origins, func(allowed string) bool {
		return strings.EqualFold(strings.TrimSuffix(allowed, "/"), origin)
	})
	u, err := url.Parse(origin)
	own := url.URL{Host: r.Host}
	return listed || err == nil && loopback.Is(u.Hostname()) && loopback.Is(own.Hostname()) && u.Port() == own.Port()
}
