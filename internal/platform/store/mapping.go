package store

import (
	"io/fs"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/edsrzf/mmap-go"
)

// A Mapping is a file's content as memory, of which only what is touched is
// read. The memory lasts until Close, or until the Mapping is garbage: slices
// of it do not keep it.
type Mapping struct {
	file    *os.File
	cleanup runtime.Cleanup

	mu     sync.Mutex
	memory mmap.MMap
	idle   *time.Timer
}

// idleTime is how long after its last use a mapping stops counting as the process's memory.
const idleTime = time.Second

// Map maps a file that programs replace, and never change in place.
func Map(path string) (*Mapping, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	memory, _, err := mapFile(file)
	if err != nil {
		file.Close()
		return nil, err
	}
	m := &Mapping{file: file, memory: memory}
	m.cleanup = runtime.AddCleanup(m, unmap, memory)
	m.idle = time.AfterFunc(idleTime, m.rest)
	return m, nil
}

func mapFile(file *os.File) (mmap.MMap, fs.FileInfo, error) {
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return nil, info, err
	}
	memory, err := mmap.MapRegion(file, int(info.Size()), mmap.RDONLY, 0, 0)
	if err != nil {
		return nil, nil, &fs.PathError{Op: "map", Path: file.Name(), Err: err}
	}
	return memory, info, nil
}

func unmap(memory mmap.MMap) {
	if memory != nil {
		_ = memory.Unmap()
	}
}

// Path returns the name that the file was mapped by.
func (m *Mapping) Path() string { return m.file.Name() }

// Bytes returns the content, which cannot be written to.
func (m *Mapping) Bytes() []byte { return m.memory }

// Use reports whether the content can still be read: to touch what has been cut
// from the file would end the process. Once the uses stop, the pages go back to
// the system's cache of files, from where the next use takes them again.
func (m *Mapping) Use() bool {
	m.idle.Reset(idleTime)
	info, err := m.file.Stat()
	return err == nil && info.Size() == int64(len(m.memory))
}

func (m *Mapping) rest() {
	m.mu.Lock()
	defer m.mu.Unlock()
	releasePages(m.memory)
}

// Close releases the memory and the file.
func (m *Mapping) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cleanup.Stop()
	unmap(m.memory)
	m.memory = nil
	_ = m.file.Close()
}
