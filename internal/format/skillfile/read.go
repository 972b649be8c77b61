package skillfile

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
)

// buffers hold bytes on their way to becoming a document's text. In a process
// that ends before its first collection, fresh memory costs more than parsing.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Read returns the entry's content, up to one byte past MaxSize.
func (e Entry) Read() (content []byte, err error) {
	err = e.With(func(data []byte) { content = bytes.Clone(data) })
	return content, err
}

// With is like Read, but only lends the content to use.
func (e Entry) With(use func(data []byte)) error {
	if e.Err != nil {
		return e.Err
	}
	if !e.Info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	// Without O_NONBLOCK, opening costs four more system calls.
	file, err := os.OpenFile(e.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()

	buffer := emptyBuffer(int(min(e.Info.Size(), MaxSize)))
	defer buffers.Put(buffer)
	if _, err := buffer.ReadFrom(io.LimitReader(file, MaxSize+1)); err != nil {
		return err
	}
	use(buffer.Bytes())
	return nil
}

func emptyBuffer(size int) *bytes.Buffer {
	buffer := buffers.Get().(*bytes.Buffer)
	buffer.Reset()
	buffer.Grow(size + bytes.MinRead)
	return buffer
}
