package host

import "slices"

// Deprecated: use the descriptor's fields. This file goes when setup no longer needs it.
const (
	Claude   = "claude"
	Codex    = "codex"
	OpenCode = "opencode"
	Gemini   = "gemini"
	Cursor   = "cursor"
	VSCode   = "vscode"
	Crush    = "crush"
)

// All is set by package hosts.
//
// Deprecated: use hosts.All.
var All func() []Host

// Named returns the host of this name.
//
// Deprecated: use hosts.Named.
func Named(name string) (Host, bool) {
	all := All()
	if i := slices.IndexFunc(all, func(h Host) bool { return h.Name == name }); i >= 0 {
		return all[i], true
	}
	return Host{}, false
}
