// Package embedding turns text into vectors that lie close together when the
// texts mean the same.
//
// The model is static: one vector for each word piece, and a text is the sum
// of its pieces. [Pull] distills that table from a sentence transformer, and
// [Open] reads it in place, so that a new process pays only for the words that
// it looks up.
package embedding

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

const (
	maxTextBytes = 8 << 10 // how much of a text is read; a sum of more words says little
	bulkLookups  = 5000    // more than a prompt needs, so a catalog is being embedded
)

// A Model is safe for concurrent use.
type Model struct {
	// The file is read rather than mapped: a mapping makes many pages resident
	// for each one touched, and crashes the process if the file is cut short.
	file   *os.File
	header header

	mu     sync.RWMutex
	blocks map[uint32]*block // those read so far

	lookups atomic.Int64
	table   atomic.Pointer[[]byte] // the header and every bucket, after bulkLookups
}

// Open returns the model installed in dir, or nil if there is none.
func Open(dir string) (*Model, error) {
	file, err := os.Open(filepath.Join(dir, fileName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	m := &Model{file: file, blocks: map[uint32]*block{}}
	info, err := file.Stat()
	if err == nil {
		err = m.header.decode(m.block(0), info.Size())
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	return m, nil
}

// Close releases the model's file.
func (m *Model) Close() error { return m.file.Close() }

// ID is the model's name with a digest of its content.
func (m *Model) ID() string {
	return fmt.Sprintf("%s@%x", bytes.TrimRight(m.header.Name[:], "\x00"), m.header.Digest[:6])
}

// Size returns the bytes that the model takes on disk.
func (m *Model) Size() int64 { return m.header.fileSize() }

// Verify reads the whole file, to find damage beyond the header and the length that [Open] checks.
func (m *Model) Verify() error {
	digest := sha256.New()
	if _, err := io.Copy(digest, io.NewSectionReader(m.file, blockSize, m.Size()-blockSize)); err != nil {
		return err
	}
	if !bytes.Equal(digest.Sum(nil), m.header.Digest[:]) {
		return fmt.Errorf("%s: %w", m.file.Name(), errDamaged)
	}
	return nil
}

// Embed returns a vector of unit length, or of zeros if the model knows no
// part of the text. It adds integers, so every platform gives the same result.
func (m *Model) Embed(text string) []float32 {
	var sum [dimensions]int32
	for word := range words(text[:min(len(text), maxTextBytes)]) {
		for at := 1; at < len(word); {
			var row uint32
			if row, at = m.longestPiece(word, at); row != 0 {
				add(&sum, m.block(row))
			}
		}
	}
	var squares int64
	for _, v := range sum {
		squares += int64(v) * int64(v)
	}
	length := max(1, math.Sqrt(float64(squares)))
	vector := make([]float32, dimensions)
	for i, v := range sum {
		vector[i] = float32(float64(v) / length)
	}
	return vector
}

func add(sum *[dimensions]int32, row *block) {
	for i := 0; i < dimensions; i += 4 {
		sum[i] += int32(int8(row[i]))
		sum[i+1] += int32(int8(row[i+1]))
		sum[i+2] += int32(int8(row[i+2]))
		sum[i+3] += int32(int8(row[i+3]))
	}
}

// longestPiece returns the row of the longest piece at word[at:], and where
// it ends. If there is none, the row is 0 and one character is passed over.
func (m *Model) longestPiece(word []byte, at int) (row uint32, end int) {
	for end = min(len(word), at+maxPieceBytes); end > at; end-- {
		if end < len(word) && !utf8.RuneStart(word[end]) {
			continue
		}
		if at == 1 {
			row = m.find(word[:end])
		}
		if row == 0 {
			row = m.find(word[at:end])
		}
		if row != 0 {
			return row, end
		}
	}
	_, size := utf8.DecodeRune(word[at:])
	return 0, at + size
}

// find returns the block of a piece's row, or 0.
func (m *Model) find(key []byte) uint32 {
	bucket, tag := m.header.locate(key)
	for slots := m.bucket(bucket)[:]; len(slots) >= slotSize; slots = slots[slotSize:] {
		if slot := binary.LittleEndian.Uint64(slots); slot == 0 || slot&^blockMask == tag {
			return uint32(slot & blockMask)
		}
	}
	return 0
}

// bucket returns the bucket in the nth block. For a catalog, one read of all
// buckets costs much less than a read of each.
func (m *Model) bucket(n uint32) *block {
	if table := m.table.Load(); table != nil {
		return (*block)((*table)[int64(n)*blockSize:])
	}
	if m.lookups.Add(1) == bulkLookups {
		table := make([]byte, (1+int64(m.header.Buckets))*blockSize)
		if _, err := m.file.ReadAt(table, 0); err == nil {
			m.table.Store(&table)
		}
	}
	return m.block(n)
}

// block returns the nth block. One that cannot be read is all zeros, which is
// an empty bucket, a row of no weight or a damaged header.
func (m *Model) block(n uint32) *block {
	m.mu.RLock()
	b := m.blocks[n]
	m.mu.RUnlock()
	if b != nil {
		return b
	}
	b = new(block)
	if _, err := m.file.ReadAt(b[:], int64(n)*blockSize); err != nil {
		return new(block)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.blocks[n] = b
	return b
}
