package embedding

import (
	"encoding/binary"
	"unicode/utf8"
)

// A reader looks pieces up in a model's file, for one goroutine at a time.
type reader struct {
	*Model
	blocks  map[uint32]*block // those read so far
	lookups int
	table   []byte // the header and every bucket, after bulkLookups
}

func (m *Model) reader() *reader {
	if r, ok := m.readers.Get().(*reader); ok {
		return r
	}
	return &reader{Model: m, blocks: map[uint32]*block{}}
}

// longestPiece returns the row of the longest piece at word[at:], and where
// it ends. If there is none, the row is 0 and one character is passed over.
func (r *reader) longestPiece(word []byte, at int) (row uint32, end int) {
	for end = min(len(word), at+maxPieceBytes); end > at; end-- {
		if end < len(word) && !utf8.RuneStart(word[end]) {
			continue
		}
		if at == 1 {
			row = r.find(word[:end])
		}
		if row == 0 {
			row = r.find(word[at:end])
		}
		if row != 0 {
			return row, end
		}
	}
	_, size := utf8.DecodeRune(word[at:])
	return 0, at + size
}

// find returns the block of a piece's row, or 0.
func (r *reader) find(key []byte) uint32 {
	bucket, tag := r.header.locate(key)
	for slots := r.bucket(bucket)[:]; len(slots) >= slotSize; slots = slots[slotSize:] {
		if slot := binary.LittleEndian.Uint64(slots); slot == 0 || slot&^blockMask == tag {
			return uint32(slot & blockMask)
		}
	}
	return 0
}

// bucket returns the bucket in the nth block. For a catalog, one read of all
// buckets costs much less than a read of each.
func (r *reader) bucket(n uint32) *block {
	if r.lookups++; r.lookups == bulkLookups {
		table := make([]byte, (1+int64(r.header.Buckets))*blockSize)
		if _, err := r.file.ReadAt(table, 0); err == nil {
			r.table = table
		}
	}
	if r.table != nil {
		return (*block)(r.table[int64(n)*blockSize:])
	}
	return r.block(n)
}

// block returns the nth block. One that cannot be read is all zeros, which is
// an empty bucket, a row of no weight or a damaged header.
func (r *reader) block(n uint32) *block {
	b := r.blocks[n]
	if b == nil {
		b = new(block)
		if _, err := r.file.ReadAt(b[:], int64(n)*blockSize); err != nil {
			return new(block)
		}
		r.blocks[n] = b
	}
	return b
}
