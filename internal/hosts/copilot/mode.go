package copilot

import (
	"bytes"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// The modes. Until a session has changed its mode, the flags decide.
const (
	allowAll = "allow-all"
	manual   = "manual"
)

// modeOf returns the mode to which the user has switched a session, as with
// /yolo. No event of a hook tells it, but the session's log does.
func modeOf(session string) string {
	const maxLog = 256 << 20
	if !filepath.IsLocal(session) {
		return ""
	}
	log, _ := store.ReadFile(filepath.Join(folder(), "session-state", session, "events.jsonl"), maxLog) // then the flags decide
	changed := lastEvent(log, "session.permissions_changed")
	if changed < 0 || lastEvent(log[changed:], "session.resume") >= 0 {
		return ""
	}
	line, _, _ := bytes.Cut(log[changed:], []byte("\n"))
	if data := wire.View(line).Get("data"); data.Get("allowAllPermissions").Bool() || data.Get("mode").Str == allowAll {
		return allowAll
	}
	return manual
}

// lastEvent returns where the last line of a type begins, or -1. What an event
// quotes cannot pass for one, since JSON escapes a line break.
func lastEvent(log []byte, kind string) int {
	at := bytes.LastIndex(log, []byte("\n"+`{"type":"`+kind+`"`))
	if at < 0 {
		return -1
	}
	return at + 1
}
