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
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"sync"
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

	// Each reader keeps what it has read. The pool lets an idle server give that back.
	readers sync.Pool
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
	m := &Model{file: file}
	info, err := file.Stat()
	if err == nil {
		err = m.header.decode(m.reader().block(0), info.Size())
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
	r := m.reader()
	defer m.readers.Put(r)
	return r.embed(text)
}

func (r *reader) embed(text string) []float32 {
	var sum [dimensions]int32
	for word := range words(text[:min(len(text), maxTextBytes)]) {
		for at := 1; at < len(word); {
			var row uint32
			if row, at = r.longestPiece(word, at); row != 0 {
				add(&sum, r.block(row))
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
