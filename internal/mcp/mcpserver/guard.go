package mcpserver

import (
	"cmp"
	"context"
	"crypto/subtle"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// userKey is the header in which the guard passes on whose token a request carried.
const userKey = "Skillgate-User"

// tokenKey holds the token itself in the request's context.
type tokenKey struct{}

// tokenOf returns the token that a request was admitted with, if one was needed.
func tokenOf(r *http.Request) Token {
	token, _ := r.Context().Value(tokenKey{}).(Token)
	return token
}

// guard passes on only the requests that come from a permitted origin and carry a token.
func (o HTTPOptions) guard(next http.Handler, log *slog.Logger) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		refuse := func(status int, reason string) {
			log.Warn("refused", "status", status, "remote", r.RemoteAddr)
			http.Error(w, reason, status)
		}
		switch token, known := o.presented(r); {
		case !o.allowsOrigin(r):
			refuse(http.StatusForbidden, "this Origin is not allowed; the server's --allow-origin admits it")
		case !known && !o.NoAuth:
			w.Header().Set("WWW-Authenticate", `Bearer realm="skillgate"`)
			refuse(http.StatusUnauthorized, "missing or wrong token; send the header Authorization: Bearer TOKEN")
		default:
			r.Header.Set(userKey, token.User)
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), tokenKey{}, token)))
		}
	})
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
	return listed || err == nil && isLoopback(u.Hostname()) && isLoopback(own.Hostname()) && u.Port() == own.Port()
}

// presented returns the token that the request carries.
func (o HTTPOptions) presented(r *http.Request) (token Token, known bool) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	for _, token := range o.Tokens {
		if subtle.ConstantTimeCompare([]byte(strings.TrimSpace(secret)), []byte(token.Secret)) == 1 {
			return token, strings.EqualFold(scheme, "Bearer")
		}
	}
	return Token{}, false
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// Listen opens an address. Without a host, as in "8080" or ":8080", it is on loopback.
func Listen(address string) (net.Listener, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	return net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
}
