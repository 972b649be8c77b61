package copilot

import (
	"bufio"
	"bytes"
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// The modes. Until a session has changed its mode, the flags decide.
const (
	allowAll = "allow-all"
	manual   = "manual"
)

// modeOf returns the mode to which the user has switched a session, as with
// /yolo. No event of a hook tells it, but the session's log does.
func modeOf(session string) (mode string) {
	if !filepath.IsLocal(session) {
		return ""
	}
	log, err := os.Open(filepath.Join(folder(), "session-state", session, "events.jsonl"))
	if err != nil {
		return ""
	}
	defer log.Close()

	// Only the start of a line counts, so nothing that an event quotes can pass for one.
	lines := bufio.NewReaderSize(log, 64<<10)
	for atStart := true; ; {
		line, more, err := lines.ReadLine()
		switch {
		case err != nil:
			return mode
		case atStart && bytes.HasPrefix(line, []byte(`{"type":"session.resume"`)):
			mode = ""
		case atStart && bytes.HasPrefix(line, []byte(`{"type":"session.permissions_changed"`)):
			mode = modeIn(line)
		}
		atStart = !more
	}
}

func modeIn(event []byte) string {
	data := wire.View(event).Get("data")
	if data.Get("allowAllPermissions").Bool() || data.Get("mode").Str == allowAll {
		return allowAll
	}
	return manual
}
