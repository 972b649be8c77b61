package embedding

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/core/embedding/kernel"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// convert returns the model file for a source.
func convert(ctx context.Context, s *source, progress Progress) ([]byte, error) {
	file, err := os.Open(filepath.Join(s.folder, weightsFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	body, err := convertWeights(ctx, s, io.NewSectionReader(file, 0, info.Size()), progress)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", weightsFile, err)
	}
	body = append(body, s.tokenizer...)

	digest := sha256.New()
	digest.Write(wire.Encode(s.behaviour))
	digest.Write(body)
	h := header{
		Name: s.name, Digest: hex.EncodeToString(digest.Sum(nil)[:6]), behaviour: s.behaviour,
		Size: len(body), Checksum: crc32.ChecksumIEEE(body), TokenizerChecksum: checksumOfStart(s.tokenizer),
	}
	return append(h.encode(), body...), nil
}

// A converter fills a network from a source's tensors. After an error it does nothing more.
type converter struct {
	*network
	ctx     context.Context
	weights *weightsReader
	advance func(done int)
	err     error
}

// convertWeights returns the memory of the source's network, with room for its tokenizer.
func convertWeights(ctx context.Context, s *source, file *io.SectionReader, progress Progress) ([]byte, error) {
	weights, err := openWeights(file)
	if err != nil {
		return nil, err
	}
	// Nothing is allocated on the word of config.json alone.
	shape := s.Shape
	count := int64(shape.Width) * int64(shape.Tokens+shape.Layers*(4*shape.Width+2*shape.WideWidth))
	if 2*count > file.Size() {
		return nil, fmt.Errorf("the file is too short for the model that %s describes", configFile)
	}
	_, size := lay(shape, nil)
	memory := make([]byte, size, size+len(s.tokenizer))
	c := &converter{ctx: ctx, weights: weights, advance: progress("converting", count)}
	c.network, _ = lay(shape, memory)

	c.embeddings(s)
	for i, l := range c.layers {
		c.layer(fmt.Sprintf("encoder.layer.%d.", i), l)
	}
	return memory, c.err
}

func (c *converter) eachRow(name string, shape []int, do func(i int, row []float32)) {
	if c.err != nil {
		return
	}
	c.err = c.weights.eachRow(name, shape, func(i int, row []float32) error {
		do(i, row)
		return c.ctx.Err()
	})
}

func (c *converter) vector(name string, out []float32) {
	c.eachRow(name, []int{len(out)}, func(_ int, row []float32) { copy(out, row) })
}

func (c *converter) norm(name string, n norm) {
	c.vector(name+".LayerNorm.weight", n.scales)
	c.vector(name+".LayerNorm.bias", n.biases)
}

func (c *converter) embeddings(s *source) {
	c.norm("embeddings", c.inputNorm)
	c.eachRow(wordsTensor, []int{c.Tokens, c.Width}, func(token int, row []float32) {
		c.wordScales[token] = kernel.RoundToBytes(c.words[token*c.Width:], row)
		c.advance(len(row))
	})
	c.eachRow("embeddings.position_embeddings.weight", []int{s.config.Positions, c.Width}, func(i int, row []float32) {
		if position := i - s.firstPosition; position >= 0 && position < c.Positions {
			copy(c.positions[position*c.Width:], row)
		}
	})
	c.eachRow("embeddings.token_type_embeddings.weight", []int{s.config.TokenTypes, c.Width}, func(tokenType int, row []float32) {
		if tokenType == 0 {
			for i := range c.positions {
				c.positions[i] += row[i%c.Width]
			}
		}
	})
}

// An axis is one side of a matrix: equal groups, such as heads, each padded to whole tiles.
type axis struct{ size, groups int }

// place returns where the source's i'th row or column goes.
func (a axis) place(i int) int {
	group := a.size / a.groups
	return i/group*kernel.Pad(group, kernel.TileColumns) + i%group
}

func (c *converter) layer(name string, l layer) {
	state, heads, wide := axis{c.Width, 1}, axis{c.Width, c.Heads}, axis{c.WideWidth, 1}
	c.linear(name+"attention.self.query", l.query, state, heads)
	c.linear(name+"attention.self.key", l.key, state, heads)
	c.linear(name+"attention.self.value", l.value, state, heads)
	c.linear(name+"attention.output.dense", l.mix, heads, state)
	c.norm(name+"attention.output", l.attentionNorm)
	c.linear(name+"intermediate.dense", l.widen, state, wide)
	c.linear(name+"output.dense", l.narrow, wide, state)
	c.norm(name+"output", l.outputNorm)

	// Attention divides its scores by this, which is done here once.
	root := float32(math.Sqrt(float64(c.Width / c.Heads)))
	for i := range l.query.Scales {
		l.query.Scales[i] /= root
		l.query.Biases[i] /= root
	}
}

func (c *converter) linear(name string, l kernel.Linear, inputs, outputs axis) {
	biases := make([]float32, outputs.size)
	c.vector(name+".bias", biases)
	padded := make([]float32, l.Inputs)
	c.eachRow(name+".weight", []int{outputs.size, inputs.size}, func(output int, row []float32) {
		for input, weight := range row {
			padded[inputs.place(input)] = weight
		}
		l.Set(outputs.place(output), padded, biases[output])
		c.advance(len(row))
	})
}
