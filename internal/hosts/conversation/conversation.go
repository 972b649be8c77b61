// Package conversation links a host's hooks to the gateway that the host runs.
//
// They are separate processes, so they meet in files. A hook saves a [Record]
// under the host's id for the conversation, and leaves a [Note] on each call
// that it sees. A [Tracker] in the server gives the call the run that these
// describe. For a call with neither a note nor an id, both sides go by the
// host's process. Nothing that the model writes chooses a run.
package conversation

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/parent"
	"github.com/skillgate/skillgate/internal/platform/store"
)

const (
	formatVersion = 1
	// maxAge is how long after its last prompt a conversation is remembered.
	maxAge = 7 * 24 * time.Hour
)

// An ID names a conversation, or one subagent's part of it.
type ID string

// Identify returns the ID for a host's own id.
func Identify(host, id string) ID {
	sum := sha256.Sum256([]byte(host + "\x00" + id))
	return ID(hex.EncodeToString(sum[:12]))
}

func (id ID) valid() bool {
	_, err := hex.DecodeString(string(id))
	return err == nil && len(id) == len(Identify("", ""))
}

// A Record is what the hooks know of a conversation.
type Record struct {
	Running bool          `json:"running"`
	Turn    string        `json:"turn,omitempty"` // the host's id for the run, if it has one
	Run     gateway.State `json:"run"`
	// Said holds a mark for each thing that the model has been told, so that it is told once.
	Said []string `json:"said,omitempty"`
	// Held has the skills of earlier runs, for each subagent of theirs that is still at work.
	Held map[ID][]gateway.ActiveSkill `json:"held,omitempty"`
}

func recordFolder() string { return filepath.Join(config.StateDir(), "conversations") }
func latestFolder() string { return filepath.Join(recordFolder(), "latest") }

func (id ID) entry() store.Entry {
	return store.Entry{Path: filepath.Join(recordFolder(), string(id)), Version: formatVersion}
}

// latestEntry holds the conversation in which this process's host last prompted or stopped.
func latestEntry() store.Entry {
	return store.Entry{Path: filepath.Join(latestFolder(), parent.ID()), Version: formatVersion}
}

// Load returns the conversation's record, and whether there is one.
func (id ID) Load() (Record, bool) {
	var r Record
	if id.entry().ReadJSON(&r) != nil {
		return Record{}, false
	}
	return r, true
}

// Save ends the conversation's run, and begins the one in the record. It does
// not wait for the disk: after a crash no run is left to describe.
func (id ID) Save(r Record) error {
	_ = os.RemoveAll(id.runFolder()) // at worst a restriction lasts until the next try
	removeNotes(id)
	return replace(id.entry(), wire.Encode(r))
}

// Announce makes this the conversation of the calls that name none.
func (id ID) Announce() error { return replace(latestEntry(), []byte(id)) }

// replace writes an entry, or else removes it: even on a full disk, what it said is over.
func replace(entry store.Entry, data []byte) error {
	err := entry.Write(data)
	if err != nil {
		_ = os.Remove(entry.Path) // the first error says what is wrong
	}
	return err
}
