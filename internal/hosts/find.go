package hosts

import (
	"strings"

	"github.com/skillgate/skillgate/internal/hosts/host"
)

// Names returns the name of every host.
func Names() []string {
	var names []string
	for _, h := range All() {
		names = append(names, h.Name)
	}
	return names
}

// Named returns the host of this name.
func Named(name string) (host.Host, bool) {
	for _, h := range All() {
		if h.Name == name {
			return h, true
		}
	}
	return host.Host{}, false
}

// OfClient returns the host that an MCP client is: by the name that it gives
// in the handshake, or else the one that the user named. For a client of which
// nothing is known it returns the zero host.
func OfClient(client, named string) host.Host {
	client = strings.ToLower(client)
	for _, h := range All() {
		if h.Client != "" && strings.HasPrefix(client, h.Client) {
			return h
		}
	}
	h, _ := Named(named)
	return h
}
