// Package tinymodel generates source models for tests: real encoders, with
// random weights and a few words.
package tinymodel

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

// A Kind is a family of encoder, by its tokenizer.
type Kind string

// The kinds.
const (
	WordPiece Kind = "bert"
	Unigram   Kind = "xlm-roberta"
)

// The sizes of every model. None fills whole tiles.
const (
	Width     = 60
	Heads     = 3
	Layers    = 2
	wideWidth = 70
	positions = 140
)

// The tokens that come before the words.
const (
	Start = iota
	padding
	End
	Unknown
	FirstWord
)

// A Tensor is values and their shape.
type Tensor struct {
	Shape  []int
	Values []float32
}

// A Model can be changed before it is written.
type Model struct {
	Tensors map[string]Tensor
	Dtype   string
	Files   map[string]map[string]any // those in JSON
}

// Write saves in dir a model whose vectors follow the topics that a text has words of, and returns dir.
func Write(t testing.TB, dir string, kind Kind, topics ...string) string {
	t.Helper()
	return New(kind, 0.1, topics...).Write(t, dir)
}

// New returns a model. Each topic is a list of words, separated by spaces, that
// mean the same. The strength is that of all other weights: near 1 they decide as much.
func New(kind Kind, strength float64, topics ...string) *Model {
	random := rand.New(rand.NewPCG(1, 2))
	m := &Model{Tensors: map[string]Tensor{}, Dtype: "F32"}
	fill := func(name string, mean, deviation float64, shape ...int) {
		values := make([]float32, shape[0]*slices.Max(append([]int{1}, shape[1:]...)))
		for i := range values {
			values[i] = float32(mean + deviation*random.NormFloat64())
		}
		m.Tensors[name] = Tensor{shape, values}
	}
	norm := func(name string) {
		fill(name+".LayerNorm.weight", 1, strength/4, Width)
		fill(name+".LayerNorm.bias", 0, strength/4, Width)
	}
	linear := func(name string, inputs, outputs int) {
		fill(name+".weight", 0, strength/math.Sqrt(float64(inputs)), outputs, inputs)
		fill(name+".bias", 0, strength/4, outputs)
	}

	words := strings.Fields("<s> <pad> </s> <unk> " + strings.Join(topics, " "))
	fill("embeddings.word_embeddings.weight", 0, 0.2, len(words), Width)
	rows := m.Tensors["embeddings.word_embeddings.weight"].Values[FirstWord*Width:]
	for _, topic := range topics {
		size := len(strings.Fields(topic)) * Width
		for column := range Width {
			meaning := float32(random.NormFloat64())
			for i := column; i < size; i += Width {
				rows[i] += meaning
			}
		}
		rows = rows[size:]
	}
	fill("embeddings.position_embeddings.weight", 0, strength/2, positions, Width)
	fill("embeddings.token_type_embeddings.weight", 0, strength/2, 2, Width)
	norm("embeddings")
	for i := range Layers {
		layer := fmt.Sprintf("encoder.layer.%d.", i)
		for _, name := range []string{"self.query", "self.key", "self.value", "output.dense"} {
			linear(layer+"attention."+name, Width, Width)
		}
		norm(layer + "attention.output")
		linear(layer+"intermediate.dense", Width, wideWidth)
		linear(layer+"output.dense", wideWidth, Width)
		norm(layer + "output")
	}

	m.Files = map[string]map[string]any{
		"tokenizer.json": tokenizer(kind, words),
		"config.json": {
			"model_type": kind, "vocab_size": len(words), "max_position_embeddings": positions, "pad_token_id": padding,
			"hidden_size": Width, "intermediate_size": wideWidth, "num_attention_heads": Heads, "num_hidden_layers": Layers,
		},
	}
	return m
}

func tokenizer(kind Kind, words []string) map[string]any {
	type object = map[string]any
	file := object{
		"normalizer":     object{"type": "Lowercase"},
		"post_processor": object{"type": "RobertaProcessing", "cls": []any{"<s>", Start}, "sep": []any{"</s>", End}},
	}
	tokens := map[string]int{}
	var pieces [][2]any
	for token, word := range words {
		tokens[word] = token
		pieces = append(pieces, [2]any{"▁" + word, -5})
	}
	if kind == Unigram {
		file["pre_tokenizer"] = object{"type": "Metaspace"}
		file["model"] = object{"type": "Unigram", "unk_id": Unknown, "vocab": pieces}
	} else {
		file["pre_tokenizer"] = object{"type": "BertPreTokenizer"}
		file["model"] = object{"type": "WordPiece", "unk_token": "<unk>", "continuing_subword_prefix": "##", "vocab": tokens}
	}
	return file
}

// Write saves the model in dir, and returns dir.
func (m *Model) Write(t testing.TB, dir string) string {
	t.Helper()
	for name, content := range m.Files {
		testenv.WriteFile(t, filepath.Join(dir, name), string(wire.Encode(content)))
	}
	testenv.WriteFile(t, filepath.Join(dir, "model.safetensors"), string(m.Safetensors()))
	return dir
}

// Safetensors returns the file of weights.
func (m *Model) Safetensors() []byte {
	header := map[string]any{"__metadata__": map[string]string{"format": "pt"}}
	var data []byte
	for _, name := range slices.Sorted(maps.Keys(m.Tensors)) {
		start := len(data)
		for _, value := range m.Tensors[name].Values {
			data = appendValue(data, m.Dtype, value)
		}
		header[name] = map[string]any{"dtype": m.Dtype, "shape": m.Tensors[name].Shape, "data_offsets": []int{start, len(data)}}
	}
	text := wire.Encode(header)
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text, data)
}

func appendValue(data []byte, dtype string, value float32) []byte {
	switch dtype {
	case "BF16":
		return binary.LittleEndian.AppendUint16(data, uint16(math.Float32bits(value)>>16))
	case "F16":
		bits := math.Float32bits(value * 0x1p-112)
		return binary.LittleEndian.AppendUint16(data, uint16(bits>>16&0x8000|bits>>13&0x7fff))
	}
	return binary.LittleEndian.AppendUint32(data, math.Float32bits(value))
}
