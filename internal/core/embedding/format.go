package embedding

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/fnv"
)

// A model file is a series of blocks, each of which is read on its own: the
// header, the buckets of a hash table from word pieces to rows, and the rows.
// A row is one piece's vector, a signed byte to a dimension.
const (
	fileName      = "model.bin"
	magic         = "skillgate model\n"
	formatVersion = 1

	dimensions = 256
	blockSize  = dimensions

	// A slot holds the top of a piece's hash, and below it the number of the
	// row's block. An empty slot is zero.
	slotSize  = 8
	blockBits = 24
	blockMask = 1<<blockBits - 1

	wordStart     = ' ' // leads the key of a piece that begins a word
	maxPieceBytes = 32
)

type block = [blockSize]byte

// A header fills the first block, but for the checksum in its last four bytes.
type header struct {
	Magic         [len(magic)]byte
	Version       uint32
	Buckets, Rows uint32
	Digest        [32]byte  // SHA-256 of the other blocks
	Name          [192]byte // of the source, padded with zeros
}

const checksumOffset = blockSize - crc32.Size

var errDamaged = errors.New("the file is damaged")

func (h *header) encode() []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, h) // fails only for a type of no fixed size
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// decode reads the first block of a file of the given size.
func (h *header) decode(first *block, size int64) error {
	if _, err := binary.Decode(first[:], binary.LittleEndian, h); err != nil {
		return err
	}
	switch {
	case string(h.Magic[:]) != magic:
		return errDamaged
	case h.Version != formatVersion:
		return fmt.Errorf("the file has format %d, and this skillgate reads format %d", h.Version, formatVersion)
	case binary.LittleEndian.Uint32(first[checksumOffset:]) != crc32.ChecksumIEEE(first[:checksumOffset]),
		h.Buckets == 0, size != h.fileSize():
		return errDamaged
	}
	return nil
}

func (h *header) fileSize() int64 { return (1 + int64(h.Buckets) + int64(h.Rows)) * blockSize }

// locate returns the block of the bucket that a key belongs in, and the top of its slot there.
func (h *header) locate(key []byte) (bucket uint32, tag uint64) {
	hash := fnv.New64a()
	hash.Write(key)
	// FNV leaves the last byte out of the top bits, so spread it.
	sum := hash.Sum64() * 0x9e3779b97f4a7c15
	return 1 + uint32(sum%uint64(h.Buckets)), sum &^ blockMask
}
