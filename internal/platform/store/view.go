package store

import (
	"os"
	"runtime"
	"sync/atomic"
)

var mapViews atomic.Bool

// MapViews lets [Entry.View] map files and never unmap them. It is for a
// process that soon ends, and for which reading a large entry is most of the work.
func MapViews() {
	// Windows does not let others replace a file that is mapped.
	mapViews.Store(runtime.GOOS != "windows")
}

// View is like [Entry.Read] for a payload that will not be changed, and of
// which little may be needed. After [MapViews], only that is read.
func (e Entry) View() ([]byte, error) {
	if !mapViews.Load() {
		return e.Read()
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
