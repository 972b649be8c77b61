package embedding

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"

	"github.com/skillgate/skillgate/internal/core/embedding/kernel"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// A model file is a preamble, a header in JSON, and from the next cache line
// its body: the network as [lay] places it, and then the compiled tokenizer.
const (
	fileName      = "model.bin"
	magic         = "skillgate model\n"
	formatVersion = 2
)

type preamble struct {
	Magic      [len(magic)]byte
	Version    uint32
	HeaderSize uint32
	Checksum   uint32 // of the header
}

type header struct {
	Name     string // of the source
	Digest   string // of all that decides the vectors
	Size     int    // of the body
	Checksum uint32 // of the body

	// The start of the tokenizer says where its parts are, so every Open checks it.
	TokenizerChecksum uint32

	behaviour
}

// A behaviour is what decides a model's vectors, beside its body.
type behaviour struct {
	Shape   shape
	Pooling pooling
	Prefixes
}

// Prefixes lead the texts of a model that was trained to tell queries from what they look for.
type Prefixes struct{ Query, Entry string }

var (
	errDamaged = errors.New("the file is damaged")
	errEarlier = errors.New("an earlier skillgate pulled this model, and kept only a part of it")
	errLater   = errors.New("a later skillgate pulled this model")
)

// encode returns all that comes before the body.
func (h header) encode() []byte {
	text := wire.Encode(h)
	p := preamble{Version: formatVersion, HeaderSize: uint32(len(text)), Checksum: crc32.ChecksumIEEE(text)}
	copy(p.Magic[:], magic)
	data, _ := binary.Append(nil, binary.LittleEndian, p) // fails only for a type of no fixed size
	data = append(data, text...)
	return append(data, bytes.Repeat([]byte{' '}, kernel.Pad(len(data), cacheLine)-len(data))...)
}

// split returns the header and the body of a file.
func split(file []byte) (h header, body []byte, err error) {
	var p preamble
	start, err := binary.Decode(file, binary.LittleEndian, &p)
	switch {
	case err != nil, string(p.Magic[:]) != magic:
		return h, nil, errDamaged
	case p.Version < formatVersion:
		return h, nil, errEarlier
	case p.Version > formatVersion:
		return h, nil, errLater
	case int64(p.HeaderSize) > int64(len(file)-start):
		return h, nil, errDamaged
	}
	text := file[start:][:p.HeaderSize]
	if crc32.ChecksumIEEE(text) != p.Checksum || json.Unmarshal(text, &h) != nil {
		return h, nil, errDamaged
	}
	bodyStart := kernel.Pad(start+len(text), cacheLine)
	if bodyStart+h.Size != len(file) {
		return h, nil, errDamaged
	}
	return h, file[bodyStart:], nil
}

// checksumOfStart covers a compiled tokenizer's table of contents.
func checksumOfStart(compiled []byte) uint32 {
	return crc32.ChecksumIEEE(compiled[:min(len(compiled), 4096)])
}
