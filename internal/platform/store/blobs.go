package store

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

// Blobs is a list of byte strings, any of which is reached without reading
// the others. It holds a count, where each one starts, where the last ends,
// and then the bytes.
type Blobs []byte

const wordSize = 4

// Pack returns the items as one list.
func Pack[Item ~[]byte | ~string](items []Item) Blobs {
	b, size := contents(items)
	b = slices.Grow(b, size-len(b))
	for _, item := range items {
		b = append(b, item...)
	}
	return b
}

// Parts returns what [Pack] would, in parts, without copying the items.
func Parts(items [][]byte) [][]byte {
	table, _ := contents(items)
	return append([][]byte{table}, items...)
}

// contents returns what comes before the items, and the size of the whole list.
func contents[Item ~[]byte | ~string](items []Item) (table []byte, size int) {
	size = wordSize * (len(items) + 2)
	table = binary.LittleEndian.AppendUint32(make([]byte, 0, size), uint32(len(items)))
	for _, item := range items {
		table = binary.LittleEndian.AppendUint32(table, uint32(size))
		size += len(item)
	}
	return binary.LittleEndian.AppendUint32(table, uint32(size)), size
}

func (b Blobs) word(i int) int { return int(binary.LittleEndian.Uint32(b[wordSize*i:])) }

// Len returns the number of items.
func (b Blobs) Len() int { return b.word(0) }

// At returns the i'th item, in place.
func (b Blobs) At(i int) []byte {
	end := b.word(i + 2)
	return b[b.word(i+1):end:end]
}

// Strings returns a copy of every item.
func (b Blobs) Strings() []string {
	items := make([]string, b.Len())
	for i := range items {
		items[i] = string(b.At(i))
	}
	return items
}

// A Number is a type of which an array can be stored as it lies in memory.
type Number interface {
	int8 | uint8 | uint32 | uint64 | float32
}

// Cast returns the same memory as an array of another type, in this processor's byte order.
func Cast[To, From Number](values []From) []To {
	size := uintptr(len(values)) * unsafe.Sizeof(From(0))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), size/unsafe.Sizeof(To(0)))
}
