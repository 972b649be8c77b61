package catalog

import "encoding/binary"

// blobs is a list of byte strings, any of which is reached without reading
// the others: a count, where each one starts, where the last ends, the bytes.
type blobs []byte

const wordSize = 4

func pack(items [][]byte) blobs {
	offset := wordSize * (len(items) + 2)
	size := offset
	for _, item := range items {
		size += len(item)
	}

	b := binary.LittleEndian.AppendUint32(make([]byte, 0, size), uint32(len(items)))
	for _, item := range items {
		b = binary.LittleEndian.AppendUint32(b, uint32(offset))
		offset += len(item)
	}
	b = binary.LittleEndian.AppendUint32(b, uint32(offset))
	for _, item := range items {
		b = append(b, item...)
	}
	return b
}

func (b blobs) word(i int) int { return int(binary.LittleEndian.Uint32(b[wordSize*i:])) }

func (b blobs) len() int { return b.word(0) }

func (b blobs) at(i int) []byte {
	end := b.word(i + 2)
	return b[b.word(i+1):end:end]
}
