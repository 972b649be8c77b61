//go:build !linux

package realhost

import "testing"

// Main runs the tests. Those of real hosts skip, as only Linux can keep a host on loopback.
func Main(m *testing.M) { m.Run() }
