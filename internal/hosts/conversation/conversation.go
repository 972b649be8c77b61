// Package conversation links a host's hooks to the gateway that the host runs.
//
// They are separate processes, so they meet in files. A hook saves a [Record]
// under the host's id for the conversation, and a [Tracker] in the server gives
// each call the run that the record describes. Where calls carry no id, both
// sides go by the host process that they have in common.
package conversation

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path/filepath"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/store"
)

const (
	formatVersion = 1
	// maxAge is how long after its last prompt a conversation is remembered.
	maxAge = 7 * 24 * time.Hour
	// stampKey is the argument in which a hook tells the server whose call it is.
	stampKey = "_skillgate_conversation"
)

// An ID names a conversation, or one subagent's part of it.
type ID string

// Identify returns the ID for a host's own id.
func Identify(host, id string) ID {
	sum := sha256.Sum256([]byte(host + "\x00" + id))
	return ID(hex.EncodeToString(sum[:12]))
}

// Stamp returns the arguments to add to a call, so that the server knows its conversation.
func (id ID) Stamp() json.RawMessage {
	return wire.Object{{Key: stampKey, Value: wire.Quote(string(id))}}.JSON()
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
}

func recordFolder() string { return filepath.Join(config.StateDir(), "conversations") }
func latestFolder() string { return filepath.Join(recordFolder(), "latest") }

func (id ID) entry() store.Entry {
	return store.Entry{Path: filepath.Join(recordFolder(), string(id)), Version: formatVersion}
}

// latestEntry holds the conversation in which this process's host last prompted or stopped.
func latestEntry() store.Entry {
	return store.Entry{Path: filepath.Join(latestFolder(), hostProcess()), Version: formatVersion}
}

// Load returns the conversation's record, which is empty if there is none.
func (id ID) Load() Record {
	var r Record
	if id.entry().ReadJSON(&r) != nil {
		return Record{}
	}
	return r
}

// Save replaces the record, which begins the conversation's run anew in the
// server. It does not wait for the disk: after a crash no run is left to describe.
func (id ID) Save(r Record) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return id.entry().Write(data)
}

// Announce makes this the conversation of the calls that name none.
func (id ID) Announce() error { return latestEntry().Write([]byte(id)) }
