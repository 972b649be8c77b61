// Package loopback tells this machine's own addresses from others.
package loopback

import "net/netip"

// Is reports whether host, without a port, is localhost or a loopback address.
func Is(host string) bool {
	address, _ := netip.ParseAddr(host) // a name leaves the zero address, which is not loopback
	return host == "localhost" || address.IsLoopback()
}
