package setup

import (
	"encoding/json"
	"strings"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// OAuth holds what a server's login cannot discover.
type OAuth struct {
	ClientID         string            `json:"clientId,omitempty"`
	ClientSecret     string            `json:"clientSecret,omitempty"`
	Scopes           []string          `json:"scopes,omitempty"`
	Issuer           string            `json:"issuer,omitempty"`
	AuthorizationURL string            `json:"authorizationUrl,omitempty"`
	TokenURL         string            `json:"tokenUrl,omitempty"`
	RedirectURI      string            `json:"redirectUri,omitempty"`
	CallbackPort     int               `json:"callbackPort,omitempty"`
	Params           map[string]string `json:"params,omitempty"`
}

// TakeOAuth reads the settings for signing in, which hosts spell alike but for letter case and underscores.
func (s *Server) TakeOAuth(key string) {
	var value json.RawMessage
	s.Take(key, &value)

	o := &s.Entry.OAuth
	targets := map[string]any{
		"clientid": &o.ClientID, "clientsecret": &o.ClientSecret, "issuer": &o.Issuer, "authorizationurl": &o.AuthorizationURL,
		"tokenurl": &o.TokenURL, "redirecturi": &o.RedirectURI, "callbackport": &o.CallbackPort,
		"scopes": &o.Scopes, "scope": &o.Scopes, "enabled": new(bool),
	}
	for _, member := range wire.ParseObject(value) {
		target := targets[strings.ToLower(strings.ReplaceAll(member.Key, "_", ""))]
		if words := wire.Text(member.Value); target == any(&o.Scopes) && words != "" {
			o.Scopes = strings.Fields(words)
		} else if target == nil || json.Unmarshal(member.Value, target) != nil {
			s.Stay("the gateway has nothing like its sign-in setting %q", member.Key)
		}
	}
}
