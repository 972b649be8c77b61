package catalog

import (
	"encoding/binary"
	"io/fs"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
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
	inParallel(c.stamps.len(), func(i int) {
		if !stale.Load() && !stamp(c.stamps.at(i)).holds() {
			stale.Store(true)
		}
	})
	return !stale.Load()
}

// inParallel calls do for each number below n, on several cores if n is large.
func inParallel(n int, do func(i int)) {
	const smallestShare = 128
	shares := max(1, min(runtime.GOMAXPROCS(0), n/smallestShare))
	doShare := func(share int) {
		for i := share * n / shares; i < (share+1)*n/shares; i++ {
			do(i)
		}
	}
	var others sync.WaitGroup
	for share := 1; share < shares; share++ {
		others.Go(func() { doShare(share) })
	}
	doShare(0)
	others.Wait()
}

// CheckCost is a generous estimate of the time to find that a snapshot is fresh.
func (c *Catalog) CheckCost() time.Duration {
	return time.Millisecond + time.Duration(c.stamps.len())*10*time.Microsecond
}
