package embedding

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
)

// Limits on a source model. The largest in common use have half as many tokens, and a quarter of the width.
const (
	maxTokens      = 1 << 20
	maxWidth       = 4096
	maxHeaderBytes = 16 << 20
)

// A tensor is an entry of a safetensors file's header.
type tensor struct {
	Dtype   string
	Shape   []int64
	Offsets [2]int64 `json:"data_offsets"`
}

// A table is a source model's matrix of one vector for each token, left on disk.
type table struct {
	data          io.ReaderAt
	tokens, width int
	static        bool // made to be summed, so already decorrelated and weighted
}

// openTable finds the token vectors in a safetensors file: a transformer's
// input embeddings, or the whole of a model2vec model.
func openTable(file io.ReaderAt, size int64) (*table, error) {
	tensors, start, err := readTensors(file, size)
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(tensors))
	at := slices.IndexFunc(names, func(name string) bool {
		return name == "embeddings" || strings.HasSuffix(name, "word_embeddings.weight")
	})
	if at < 0 {
		return nil, errors.New("no tensor holds word embeddings")
	}
	name, t := names[at], tensors[names[at]]
	static := name == "embeddings"
	switch {
	case static && len(tensors) > 1:
		return nil, errors.New("a model2vec model with separate weights or a token mapping is not supported")
	case t.Dtype != "F32":
		return nil, fmt.Errorf("%s has type %q, and only F32 is supported", name, t.Dtype)
	case len(t.Shape) != 2, min(t.Shape[0], t.Shape[1]) < 1, t.Shape[0] > maxTokens, t.Shape[1] > maxWidth:
		return nil, fmt.Errorf("%s has shape %v, and must be a matrix of at most %d by %d", name, t.Shape, maxTokens, maxWidth)
	}
	length := 4 * t.Shape[0] * t.Shape[1]
	if t.Offsets[0] < 0 || t.Offsets[0] > size-start-length || t.Offsets[1] != t.Offsets[0]+length {
		return nil, errDamaged
	}
	return &table{io.NewSectionReader(file, start+t.Offsets[0], length), int(t.Shape[0]), int(t.Shape[1]), static}, nil
}

// readTensors returns the header's entries, and the place that their offsets count from.
func readTensors(file io.ReaderAt, size int64) (tensors map[string]tensor, start int64, err error) {
	var length int64
	r := io.NewSectionReader(file, 0, min(size, maxHeaderBytes))
	if binary.Read(r, binary.LittleEndian, &length) != nil || length > r.Size() ||
		json.NewDecoder(io.LimitReader(r, length)).Decode(&tensors) != nil {
		return nil, 0, errors.New("not in the safetensors format")
	}
	delete(tensors, "__metadata__")
	return tensors, 8 + length, nil
}

// vectors returns the pieces' vectors, one after another.
func (t *table) vectors(pieces []piece) ([]float64, error) {
	values := make([]float64, 0, len(pieces)*t.width)
	row := make([]byte, 4*t.width)
	for _, p := range pieces {
		if p.token >= t.tokens {
			return nil, fmt.Errorf("there are %d vectors, and %s has a token %d", t.tokens, tokenizerFile, p.token)
		}
		if _, err := t.data.ReadAt(row, int64(p.token)*int64(len(row))); err != nil {
			return nil, err
		}
		for bits := range slices.Chunk(row, 4) {
			v := float64(math.Float32frombits(binary.LittleEndian.Uint32(bits)))
			if math.IsNaN(v) || math.IsInf(v, 0) {
				return nil, fmt.Errorf("the vector of token %d is not finite", p.token)
			}
			values = append(values, v)
		}
	}
	return values, nil
}
