// Package embedding turns text into vectors that lie close together when the
// texts mean the same, with a BERT or XLM-R encoder.
//
// [Pull] converts a model to 8-bit weights, laid out as they are used. [Open]
// maps that file, so a new process has nothing to load before its first vector.
package embedding

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/skillgate/skillgate/internal/core/embedding/tokenizer"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// How much of a text is read. Time follows length, and a query's is spent while a person waits.
const (
	QueryTokens = 64
	EntryTokens = 128
)

// maxThreads is as many as a query gains from: each reads all the weights, and waits for the others twice a layer.
const maxThreads = 4

// A Model is safe for concurrent use.
type Model struct {
	file      *store.Mapping
	header    header
	body      []byte
	network   *network
	tokenizer *tokenizer.Tokenizer
	passes    sync.Pool // which lets an idle server give their memory back
}

// Path returns the file of the model installed in dir.
func Path(dir string) string { return filepath.Join(dir, fileName) }

// Open returns the model installed in dir, or nil if there is none.
func Open(dir string) (*Model, error) {
	file, err := store.Map(Path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	m, err := load(file.Bytes())
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", Path(dir), err)
	}
	m.file = file
	return m, nil
}

func load(file []byte) (*Model, error) {
	h, body, err := split(file)
	if err != nil {
		return nil, err
	}
	network, size := lay(h.Shape, body)
	if size > len(body) || checksumOfStart(body[size:]) != h.TokenizerChecksum {
		return nil, errDamaged
	}
	m := &Model{header: h, body: body, network: network}
	m.passes.New = func() any { return &pass{network: network} }
	m.tokenizer, err = tokenizer.Open(body[size:])
	return m, err
}

// Close releases the model's file, which otherwise happens once the model is garbage.
// No other method may be running.
func (m *Model) Close() { m.file.Close() }

// ID is the model's name with its digest.
func (m *Model) ID() string { return m.header.Name + "@" + m.Digest() }

// Digest is the same for two models only if their vectors are.
func (m *Model) Digest() string { return m.header.Digest }

// Size returns the bytes that the model takes on disk.
func (m *Model) Size() int64 { return int64(len(m.file.Bytes())) }

// Verify reads the whole file, to find damage beyond the headers and the length that [Open] checks.
func (m *Model) Verify() error {
	defer runtime.KeepAlive(m)
	if !m.file.Use() || crc32.ChecksumIEEE(m.body) != m.header.Checksum {
		return fmt.Errorf("%s: %w", m.file.Path(), errDamaged)
	}
	return nil
}

// Query returns the unit vector of a prompt or a search, or nil if the file is damaged.
// It uses several processors.
func (m *Model) Query(text string) []float32 {
	return m.embed(m.header.Query+text, QueryTokens, min(maxThreads, runtime.GOMAXPROCS(0)))
}

// Entry is like [Model.Query] for the text of a skill or a tool. It uses one
// processor, as there are many entries to work on side by side.
func (m *Model) Entry(text string) []float32 {
	return m.embed(m.header.Entry+text, EntryTokens, 1)
}

// Reads reports whether the model knows a query's script, so that its vector means something.
func (m *Model) Reads(text string) bool {
	defer runtime.KeepAlive(m)
	return m.file.Use() && m.tokenizer.Knows(text, QueryTokens)
}

func (m *Model) embed(text string, limit, threads int) []float32 {
	defer runtime.KeepAlive(m)
	if !m.file.Use() {
		return nil
	}
	tokens := m.tokenizer.Encode(text, min(limit, m.network.Positions))
	if len(tokens) == 0 || slices.Max(tokens) >= m.network.Tokens {
		return nil
	}
	p := m.passes.Get().(*pass)
	defer m.passes.Put(p)
	return p.run(tokens, m.header.Pooling, threads)
}
