package embedding

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

const (
	maxHeaderBytes = 16 << 20
	wordsTensor    = "embeddings.word_embeddings.weight"
)

// A tensor is an entry of a safetensors file's header.
type tensor struct {
	Dtype   string
	Shape   []int
	Offsets [2]int64 `json:"data_offsets"`
}

// A weightsReader reads the tensors of a safetensors file.
type weightsReader struct {
	data    *io.SectionReader // what follows the header
	tensors map[string]tensor
	prefix  string // of the encoder's tensors, if it was saved as part of a larger model
}

func openWeights(file *io.SectionReader) (*weightsReader, error) {
	var length int64
	w := new(weightsReader)
	if binary.Read(file, binary.LittleEndian, &length) != nil || length > maxHeaderBytes ||
		json.NewDecoder(io.LimitReader(file, length)).Decode(&w.tensors) != nil {
		return nil, errors.New("not in the safetensors format")
	}
	w.data = io.NewSectionReader(file, 8+length, file.Size()-8-length)

	var prefixes []string
	for name := range w.tensors {
		if prefix, found := strings.CutSuffix(name, wordsTensor); found {
			prefixes = append(prefixes, prefix)
		}
	}
	if prefixes == nil {
		return nil, fmt.Errorf("there is no tensor %s", wordsTensor)
	}
	w.prefix = slices.Min(prefixes)
	return w, nil
}

// find returns a tensor, by today's name or the one that early BERT models gave it.
func (w *weightsReader) find(name string) (tensor, bool) {
	if t, found := w.tensors[w.prefix+name]; found {
		return t, true
	}
	early := strings.NewReplacer("LayerNorm.weight", "LayerNorm.gamma", "LayerNorm.bias", "LayerNorm.beta").Replace(name)
	t, found := w.tensors[w.prefix+early]
	return t, found
}

// eachRow calls do with each row of a tensor, which must have the given shape. A row lasts until the next.
func (w *weightsReader) eachRow(name string, shape []int, do func(i int, row []float32) error) error {
	t, found := w.find(name)
	if !found {
		return fmt.Errorf("there is no tensor %s", name)
	}
	if !slices.Equal(t.Shape, shape) {
		return fmt.Errorf("%s has the shape %v, and by %s should have %v", name, t.Shape, configFile, shape)
	}
	size, decode := decoderOf(t.Dtype)
	if decode == nil {
		return fmt.Errorf("%s has the type %q, and only F32, F16 and BF16 are supported", name, t.Dtype)
	}
	rows, row := 1, make([]float32, shape[len(shape)-1])
	if len(shape) == 2 {
		rows = shape[0]
	}
	encoded := make([]byte, size*len(row))
	reader := bufio.NewReaderSize(io.NewSectionReader(w.data, t.Offsets[0], t.Offsets[1]-t.Offsets[0]), 64<<10)
	for i := range rows {
		if _, err := io.ReadFull(reader, encoded); err != nil {
			return fmt.Errorf("%s is cut short: %w", name, err)
		}
		for column := range row {
			row[column] = decode(encoded[size*column:])
			if !(math.Abs(float64(row[column])) <= math.MaxFloat32) {
				return fmt.Errorf("%s has a value that is not finite", name)
			}
		}
		if err := do(i, row); err != nil {
			return err
		}
	}
	return nil
}

// decoderOf returns the size of a type's values and the way to read one, or nil.
func decoderOf(dtype string) (size int, decode func([]byte) float32) {
	switch dtype {
	case "F32":
		return 4, func(b []byte) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(b)) }
	case "BF16":
		return 2, func(b []byte) float32 { return math.Float32frombits(uint32(binary.LittleEndian.Uint16(b)) << 16) }
	case "F16":
		return 2, func(b []byte) float32 { return fromHalf(binary.LittleEndian.Uint16(b)) }
	}
	return 0, nil
}

// fromHalf widens a 16-bit IEEE float.
func fromHalf(half uint16) float32 {
	const signBit, exponentBits = 0x8000, 0x7c00
	if half&exponentBits == exponentBits {
		return float32(math.NaN())
	}
	// The exponent's bias is 15 there and 127 here.
	return math.Float32frombits(uint32(half&signBit)<<16|uint32(half&^signBit)<<13) * 0x1p112
}
