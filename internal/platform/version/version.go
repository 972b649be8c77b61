// Package version tells which Skillgate this is.
package version

import "runtime/debug"

const module = "github.com/skillgate/skillgate"

// release is set by the linker in a release build.
var release string

// String returns the version of Skillgate, also when it is a library in
// another program.
func String() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&build.Main}, build.Deps...) {
			if m.Path == module && m.Version != "(devel)" && m.Version != "" {
				return m.Version
			}
		}
	}
	return "devel"
}
