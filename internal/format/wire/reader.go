package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// MaxMessage is the size in bytes of the largest message.
const MaxMessage = 64 << 20

// ErrTooLarge reports a message past [MaxMessage].
var ErrTooLarge = fmt.Errorf("message is larger than the limit of %d MiB", MaxMessage>>20)

// A TooLargeError reports a line past [MaxMessage] that was skipped. Reading
// can go on.
type TooLargeError struct {
	ID json.RawMessage // the message's id, if it stood at either end of the line
}

func (*TooLargeError) Error() string { return ErrTooLarge.Error() }
func (*TooLargeError) Unwrap() error { return ErrTooLarge }

// A Reader reads lines of up to [MaxMessage] bytes.
type Reader struct{ in *bufio.Reader }

// NewReader returns a Reader of r.
func NewReader(r io.Reader) *Reader { return &Reader{bufio.NewReaderSize(r, 32<<10)} }

// Line returns the next line, without its ending, in memory of its own. A line
// past the limit gives a [*TooLargeError]; one that shows no sign of ending
// gives a bare [ErrTooLarge], which like any other error is final.
func (r *Reader) Line() ([]byte, error) {
	var parts [][]byte
	for size := 0; ; {
		part, err := r.in.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		size += len(part)
		if size > MaxMessage+len("\r\n") {
			return nil, r.skip(parts[0], bytes.Join([][]byte{parts[len(parts)-1], part}, nil), more)
		}
		if more {
			parts = append(parts, bytes.Clone(part))
			continue
		}
		if err != nil && size == 0 {
			return nil, err
		}
		return bytes.TrimRight(bytes.Join(append(parts, part), nil), "\r\n"), nil
	}
}

// skip discards the rest of a line, and looks for the id at its two ends.
func (r *Reader) skip(head, tail []byte, more bool) error {
	const tailSize, patience = 256, 4 * MaxMessage
	for skipped := 0; more; {
		part, err := r.in.ReadSlice('\n')
		more = errors.Is(err, bufio.ErrBufferFull)
		skipped += len(part)
		if skipped > patience {
			return ErrTooLarge
		}
		tail = append(append(tail[:0], tail[max(0, len(tail)-tailSize):]...), part...)
	}
	id := ParseObject(head).Get("id")
	if i := bytes.LastIndex(tail, []byte(`"id"`)); id == nil && i >= 0 {
		// The end of the line is an object of its own only if this id is the message's.
		if last := append([]byte{'{'}, tail[i:]...); json.Valid(last) {
			id = ParseObject(last).Get("id")
		}
	}
	return &TooLargeError{ID: id}
}
