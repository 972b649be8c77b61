package store

import (
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/skillgate/skillgate/internal/platform/stamp"
)

var mapViews atomic.Bool

// MapViews lets [Entry.View] map files and never unmap them. It is for a
// process that soon ends, and for which reading a large entry is most of the work.
func MapViews() {
	// Windows does not let others replace a file that is mapped.
	mapViews.Store(runtime.GOOS != "windows")
}

// View is like [Entry.Read] for a payload that will not be changed, and of
// which little may be needed. After [MapViews], only that is read. Otherwise
// those who view one file share one copy, as the users of a team's gateway do.
func (e Entry) View() ([]byte, error) {
	if !mapViews.Load() {
		return e.sharedRead()
	}
	file, err := os.Open(e.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	memory, info, err := mapFile(file)
	if err != nil {
		return nil, err
	}
	return e.payload(memory, info.ModTime())
}

// A sharedCopy is a payload that somebody may still hold.
type sharedCopy struct {
	stamp stamp.Stamp
	start weak.Pointer[byte]
	size  int
}

var sharedCopies sync.Map // by Entry

func (e Entry) sharedRead() ([]byte, error) {
	if found, ok := sharedCopies.Load(e); ok {
		shared := found.(sharedCopy)
		if start := shared.start.Value(); start != nil && shared.stamp.Holds() {
			return unsafe.Slice(start, shared.size), nil
		}
	}
	before := stamp.Take(e.Path)
	payload, err := e.Read()
	if len(payload) > 0 {
		sharedCopies.Store(e, sharedCopy{before, weak.Make(&payload[0]), len(payload)})
	}
	return payload, err
}
