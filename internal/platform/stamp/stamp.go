// Package stamp tells from a stat whether a file has changed. Unlike a file
// watcher, that works on every file system and in a process that has just begun.
package stamp

import (
	"encoding/binary"
	"io/fs"
	"os"
	"time"
)

// A Stamp is a path and a fingerprint of its state. What was read from the path
// is still true for as long as the stamp holds. It can be stored as it is.
type Stamp []byte

const (
	fingerprintSize = 8

	absent    = 0
	unsettled = 1 // matches no state, so the file is read again next time
)

func newStamp(path string, fingerprint uint64) Stamp {
	return append(binary.LittleEndian.AppendUint64(nil, fingerprint), path...)
}

func fingerprint(info fs.FileInfo) uint64 {
	if info == nil {
		return absent
	}
	return combine(info.Size(), info.ModTime().UnixNano(), changeTime(info).UnixNano())
}

func combine(size, modified, changed int64) uint64 {
	const prime = 1099511628211
	sum := (uint64(size)*prime+uint64(modified))*prime + uint64(changed)
	return max(sum, unsettled+1)
}

// Take stamps a path that people edit, or that is absent. Take it before reading.
func Take(path string) Stamp {
	now := time.Now()
	info, _ := os.Stat(path)
	return Of(path, info, now)
}

// Of is like [Take], given the stat and when the reading began. A file that
// changed within a tick of its file system's clock could change again and keep
// the same times, so its stamp never holds.
func Of(path string, info fs.FileInfo, read time.Time) Stamp {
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

// Exact stamps a file that only a program replaces, and so not twice in one tick.
func Exact(path string) Stamp { return newStamp(path, fingerprintAt(path)) }

// Path returns the path that was stamped.
func (s Stamp) Path() string { return string(s[fingerprintSize:]) }

// Holds reports whether the path is as it was.
func (s Stamp) Holds() bool { return binary.LittleEndian.Uint64(s) == fingerprintAt(s.Path()) }

// AllHold reports whether every one of the paths is as it was.
func AllHold(stamps []Stamp) bool {
	for _, s := range stamps {
		if !s.Holds() {
			return false
		}
	}
	return true
}
