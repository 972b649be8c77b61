// Package history remembers which wordings led to which tools and skills, so
// that the router learns a person's own words. It keeps hashes, never a text.
package history

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/platform/store"
)

const (
	// A use counts half as much after each halfLife, and is dropped after maxAge.
	halfLife = 60 * 24 * time.Hour
	maxAge   = 4 * halfLife

	// Past these the oldest uses go. Every prompt reads them all.
	maxUses        = 1000
	maxUsesOfEntry = 20

	// One prompt may lead to many calls of a tool. Within this time they are one use.
	sameRequest = time.Hour

	version = 2
)

// A History is one person's. Any number of processes may read and write it at once.
type History struct {
	Dir  string // shared by everyone's
	User string // the holder of a named token, or ""
}

func (h History) file() store.Entry {
	name := sha256.Sum256([]byte(h.User))
	return store.Entry{Path: filepath.Join(h.Dir, hex.EncodeToString(name[:12])), Version: version}
}

// Past returns the uses, for a [route.Query] or a [route.Prompt]. They fade by
// whole days, so that a prompt gets the same answer all day.
func (h History) Past(now time.Time) []route.Use {
	const day = 24 * time.Hour
	records := h.read()
	past := make([]route.Use, 0, len(records))
	for _, r := range records {
		age := max(0, now.Truncate(day).Sub(r.time.Truncate(day)))
		if age <= maxAge {
			r.Weight = math.Exp2(-float64(age) / float64(halfLife))
			past = append(past, r.Use)
		}
	}
	return past
}

// Learn notes that a wording led to a call that succeeded, or to a skill that was loaded.
func (h History) Learn(ctx context.Context, kind route.Kind, name string, wording route.Wording, now time.Time) error {
	if len(wording) == 0 {
		return nil
	}
	unlock, err := store.Lock(ctx, h.Dir)
	if err != nil {
		return err
	}
	defer unlock()

	kept := []record{{route.Use{Kind: kind, Name: name, Wording: wording}, now}}
	ofEntry := 1
	for _, r := range h.read() {
		age := now.Sub(r.time)
		if r.Kind == kind && r.Name == name {
			if age < sameRequest && bytes.Equal(r.Wording, wording) {
				return nil
			}
			ofEntry++
			if ofEntry > maxUsesOfEntry {
				continue
			}
		}
		if age <= maxAge && len(kept) < maxUses {
			kept = append(kept, r)
		}
	}
	return h.file().Write(encode(kept))
}

// Forget deletes everyone's history in a folder.
func Forget(ctx context.Context, dir string) error {
	unlock, err := store.Lock(ctx, dir)
	if err != nil {
		return err
	}
	defer unlock()
	return os.RemoveAll(dir)
}

// A record is a use and its time. A file has the newest first, as four blobs each.
type record struct {
	route.Use
	time time.Time
}

const blobsPerRecord = 4

func encode(records []record) store.Blobs {
	blobs := make([][]byte, 0, blobsPerRecord*len(records))
	for _, r := range records {
		seconds := binary.LittleEndian.AppendUint64(nil, uint64(r.time.Unix()))
		blobs = append(blobs, seconds, []byte(r.Kind), []byte(r.Name), r.Wording)
	}
	return store.Pack(blobs)
}

// read takes a missing or damaged file for an empty one, since ranking works without it.
func (h History) read() []record {
	payload, err := h.file().Read()
	if err != nil {
		return nil
	}
	blobs := store.Blobs(payload)
	records := slices.Grow([]record(nil), blobs.Len()/blobsPerRecord)
	for i := 0; i < blobs.Len(); i += blobsPerRecord {
		seconds := int64(binary.LittleEndian.Uint64(blobs.At(i)))
		use := route.Use{Kind: route.Kind(blobs.At(i + 1)), Name: string(blobs.At(i + 2)), Wording: blobs.At(i + 3)}
		records = append(records, record{use, time.Unix(seconds, 0)})
	}
	return records
}
