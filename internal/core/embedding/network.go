package embedding

import (
	"unsafe"

	"github.com/skillgate/skillgate/internal/core/embedding/kernel"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// A shape is the sizes of an encoder.
type shape struct {
	Tokens, Positions int
	Layers, Heads     int
	Width             int // of a token's state
	WideWidth         int // of the middle of a feed-forward block
	Epsilon           float32
}

// The kernels take whole tiles, so every width is padded with weights of zero.

func (s shape) stateWidth() int     { return kernel.Pad(s.Width, kernel.TileColumns) }
func (s shape) wideWidth() int      { return kernel.Pad(s.WideWidth, kernel.TileColumns) }
func (s shape) headWidth() int      { return kernel.Pad(s.Width/s.Heads, kernel.TileColumns) }
func (s shape) attentionWidth() int { return s.Heads * s.headWidth() }

// A network is a BERT encoder's weights. They all lie in one stretch of memory.
type network struct {
	shape
	inputNorm  norm
	layers     []layer
	positions  []float32 // a row for each, with that of the first token type added
	wordScales []float32
	words      []int8 // a row for each token
}

type layer struct {
	query, key, value, mix kernel.Linear
	attentionNorm          norm
	widen, narrow          kernel.Linear
	outputNorm             norm
}

// A norm is the weights of a layer normalization.
type norm struct{ scales, biases []float32 }

// lay places a network's arrays in memory, and returns how many bytes they
// take. If memory has fewer, the network is of no use.
func lay(s shape, memory []byte) (*network, int) {
	a := &arena{memory: memory}
	n := &network{shape: s, inputNorm: a.norm(s.Width)}
	for range s.Layers {
		n.layers = append(n.layers, layer{
			key:           a.linear(s.stateWidth(), s.attentionWidth()),
			value:         a.linear(s.stateWidth(), s.attentionWidth()),
			query:         a.linear(s.stateWidth(), s.attentionWidth()),
			mix:           a.linear(s.attentionWidth(), s.stateWidth()),
			attentionNorm: a.norm(s.Width),
			widen:         a.linear(s.stateWidth(), s.wideWidth()),
			narrow:        a.linear(s.wideWidth(), s.stateWidth()),
			outputNorm:    a.norm(s.Width),
		})
	}
	n.positions = take[float32](a, s.Positions*s.Width)
	n.wordScales = take[float32](a, s.Tokens)
	n.words = take[int8](a, s.Tokens*s.Width)
	return n, a.used
}

// An arena hands out consecutive parts of some memory.
type arena struct {
	memory []byte
	used   int
}

const cacheLine = 64

func take[T store.Number](a *arena, count int) []T {
	start := a.used
	end := start + count*int(unsafe.Sizeof(T(0)))
	a.used = kernel.Pad(end, cacheLine)
	if end > len(a.memory) {
		return nil
	}
	return store.Cast[T](a.memory[start:end])
}

func (a *arena) norm(width int) norm {
	return norm{scales: take[float32](a, width), biases: take[float32](a, width)}
}

func (a *arena) linear(inputs, outputs int) kernel.Linear {
	return kernel.Linear{
		Inputs:  inputs,
		Scales:  take[float32](a, outputs),
		Biases:  take[float32](a, outputs),
		Weights: take[int8](a, inputs*outputs),
	}
}
