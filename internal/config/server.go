package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/secret"
)

// The transports of a [Server].
const (
	Stdio = "stdio"
	HTTP  = "http"
	SSE   = "sse"
)

// A Server defines one upstream MCP server. A zero duration means the default.
type Server struct {
	Type string // Stdio, HTTP or SSE

	Command  string
	Args     []string
	Env      map[string]string // on top of the gateway's own
	Withhold []string          // variables that it does not inherit
	Dir      string

	URL     string
	Headers map[string]string
	OAuth   OAuth

	Timeout      time.Duration
	StartTimeout time.Duration
	IdleTimeout  time.Duration

	Description  string   // what the server is for, in the user's words
	IncludeTools []string // if not nil, the only tools taken, by the server's own names
	ExcludeTools []string

	File  string // where it is defined
	Line  int
	Entry Entry

	variables []string // the values that ${VAR} brought in
}

// An Entry tells one member of "mcpServers" from every other. A login belongs to one.
type Entry struct {
	Name string
	User string // whose own server it is; "" is everybody's
	Host string // the host's scope that it stands in, if any
	// Project is the folder of the project that it is for or, outside one, a
	// configuration file other than the user's.
	Project string
}

// ClientCredentials is the grant by which a machine signs in without a browser.
const ClientCredentials = "client_credentials"

// OAuth holds what a server's login cannot discover.
type OAuth struct {
	ClientID     string
	ClientSecret string
	Scopes       []string
	CallbackPort int

	GrantType        string            // ClientCredentials, or "" for a login in the browser
	AssumePKCE       bool              // although the provider does not announce it
	Params           map[string]string // more parameters; an empty value leaves one out
	Issuer           string
	AuthorizationURL string
	TokenURL         string
	RedirectURI      string
}

// Key identifies all that can change what the server offers. It is a digest,
// so it gives no secret away.
func (s Server) Key() string {
	parts := []any{s.Type, s.Command, s.Args, s.Env, s.Dir, s.URL, s.Headers, s.OAuth}
	if s.MayLogIn() || s.Entry.User != "" {
		parts = append(parts, s.Entry) // an account or a person shares with no other
	}
	sum := sha256.Sum256(wire.Encode(parts))
	return hex.EncodeToString(sum[:16])
}

// MayLogIn reports whether the server is remote, and has no credentials of its own in its headers.
func (s Server) MayLogIn() bool {
	for name := range s.Headers {
		if strings.EqualFold(name, "Authorization") {
			return false
		}
	}
	return s.URL != ""
}

// Takes reports whether the server's tool of this name joins the catalog.
func (s Server) Takes(tool string) bool {
	return (s.IncludeTools == nil || slices.Contains(s.IncludeTools, tool)) && !slices.Contains(s.ExcludeTools, tool)
}

// minSecretLength keeps values such as "1" and "true" readable in messages.
const minSecretLength = 6

// Secrets returns the values to keep out of logs and errors, longest first.
func (s Server) Secrets() []string {
	values := slices.Concat(s.variables, slices.Collect(maps.Values(s.Env)), []string{s.OAuth.ClientSecret})
	for _, header := range s.Headers {
		_, credentials, _ := strings.Cut(header, " ")
		values = append(values, header, credentials)
	}
	for name, value := range s.OAuth.Params {
		if secret.Named(name) {
			values = append(values, value)
		}
	}
	values = slices.Concat(values, secret.InArgs(s.Args), secret.InURL(s.URL))
	values = slices.DeleteFunc(values, func(v string) bool { return len(v) < minSecretLength || filepath.IsAbs(v) })
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(values)
}
