package catalog

import (
	"encoding/binary"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"github.com/skillgate/skillgate/internal/platform/parallel"
)

// A stamp is a path and a fingerprint of its state. A snapshot is fresh for as
// long as each of its stamps would be taken the same again.
type stamp []byte

const (
	fingerprintSize = 8

	absent    = 0
	unsettled = 1 // matches no state, so the file is read again next time
)

func newStamp(path string, fingerprint uint64) stamp {
	return append(binary.LittleEndian.AppendUint64(nil, fingerprint), path...)
}

func fingerprint(info fs.FileInfo) uint64 {
	if info == nil {
		return absent
	}
	const prime = 1099511628211
	sum := uint64(info.Size())
	for _, part := range []int64{info.ModTime().UnixNano(), changeTime(info).UnixNano()} {
		sum = sum*prime + uint64(part)
	}
	return max(sum, unsettled+1)
}

// editableStamp stamps a file that people edit. One that changed within a tick
// of its file system's clock could change again and keep the same times.
func editableStamp(path string, info fs.FileInfo, read time.Time) stamp {
	if info != nil {
		changed, tick := changeTime(info), 20*time.Millisecond
		if changed.Nanosecond() == 0 {
			tick = 2 * time.Second
		}
		if changed.After(read.Add(-tick)) && changed.Before(time.Now().Add(tick)) {
			return newStamp(path, unsettled)
		}
	}
	return newStamp(path, fingerprint(info))
}

func currentFingerprint(path string) uint64 {
	info, _ := os.Stat(path)
	return fingerprint(info)
}

func (s stamp) holds() bool {
	return binary.LittleEndian.Uint64(s) == currentFingerprint(string(s[fingerprintSize:]))
}

// fresh reports whether every source is as it was when the snapshot was built.
func (c *Catalog) fresh() bool {
	var stale atomic.Bool
	parallel.For(c.stamps.len(), func(i int) {
		if !stale.Load() && !stamp(c.stamps.at(i)).holds() {
			stale.Store(true)
		}
	})
	return !stale.Load()
}

// CheckCost is a generous estimate of the time to find that a snapshot is fresh.
func (c *Catalog) CheckCost() time.Duration {
	return time.Millisecond + time.Duration(c.stamps.len())*10*time.Microsecond
}
