package conversation

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/parent"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// A Note is what a hook tells the server about one call. It counts once, and only in its run.
type Note struct {
	Conversation ID     `json:"conversation"`
	Owner        ID     `json:"owner"` // whose record describes the run
	CallID       string `json:"callId,omitempty"`
	Dir          string `json:"dir,omitempty"`
	Mode         string `json:"mode,omitempty"`
	// Asked is set if the call reaches the server only once the host has approved it.
	Asked bool `json:"asked,omitempty"`

	Process string `json:"process"` // the host's
}

func noteFolder() string { return filepath.Join(recordFolder(), "calls") }

func noteEntry(name string) store.Entry {
	return store.Entry{Path: filepath.Join(noteFolder(), name), Version: formatVersion}
}

// fingerprint is the same for a call as the hook and the server see it. On the
// way a host may respell the name, and encode the arguments anew.
func fingerprint(h host.Host, tool string, arguments json.RawMessage) string {
	var decoded map[string]any
	_ = json.Unmarshal(h.OwnArguments(arguments), &decoded) // no arguments are the same as empty ones
	if len(decoded) == 0 {
		decoded = nil
	}
	sum := sha256.Sum256(wire.Encode([]any{h.Name, strings.ReplaceAll(tool, "-", "_"), decoded}))
	return fmt.Sprintf("%x", sum[:16])
}

// Leave saves the note for a call of the gateway's tool of this name.
func (n Note) Leave(h host.Host, tool string, arguments json.RawMessage) error {
	n.Process = parent.ID()
	name := fmt.Sprintf("%s-%020d-%d-%s", fingerprint(h, tool, arguments), time.Now().UnixNano(), os.Getpid(), n.Owner)
	return noteEntry(name).Write(wire.Encode(n))
}

// takeNote removes and returns the latest note on a call. Process names the server's host.
func takeNote(h host.Host, tool string, arguments json.RawMessage, callID, process string) (Note, bool) {
	if h.ToolEvent == "" {
		return Note{}, false
	}
	files, _ := os.ReadDir(noteFolder()) // absent until a hook has run
	if len(files) == 0 {
		return Note{}, false
	}
	prefix := fingerprint(h, tool, arguments)
	// A host may start hooks and servers from different processes. Then a note
	// can say whose call it is, but it might be another session's and approves nothing.
	for _, mustBeSure := range []bool{true, false} {
		for _, file := range slices.Backward(files) {
			var n Note
			entry := noteEntry(file.Name())
			if !strings.HasPrefix(file.Name(), prefix) || entry.ReadJSON(&n) != nil {
				continue
			}
			hasIDs := callID != "" && n.CallID != ""
			isSure := hasIDs || n.Process == process
			if hasIDs && callID != n.CallID || mustBeSure && !isSure {
				continue
			}
			if !isSure {
				n = Note{Conversation: n.Conversation, Owner: n.Owner}
			}
			if os.Remove(entry.Path) == nil { // or another call was quicker
				return n, true
			}
		}
	}
	return Note{}, false
}

// removeNotes removes those on the calls of a run that the host never made.
func removeNotes(owner ID) {
	files, _ := os.ReadDir(noteFolder())
	for _, file := range files {
		if strings.HasSuffix(file.Name(), string(owner)) {
			_ = os.Remove(noteEntry(file.Name()).Path) // it may just have been taken
		}
	}
}
