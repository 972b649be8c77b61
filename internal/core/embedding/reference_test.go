package embedding

import (
	"fmt"
	"math"
	"slices"

	"github.com/skillgate/skillgate/internal/core/embedding/tinymodel"
)

// A reference is BERT as its paper gives it, in 64 bits and with no thought of speed.
type reference struct{ *tinymodel.Model }

func (r reference) row(name string, i int) (row []float64) {
	tensor := r.Tensors[name]
	width := tensor.Shape[len(tensor.Shape)-1]
	for _, value := range tensor.Values[i*width:][:width] {
		row = append(row, float64(value))
	}
	return row
}

func dot[T float32 | float64](a []T, b []float64) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * b[i]
	}
	return sum
}

func plus(a, b []float64) []float64 {
	sum := slices.Clone(a)
	for i := range b {
		sum[i] += b[i]
	}
	return sum
}

func (r reference) linear(name string, in []float64) []float64 {
	out := r.row(name+".bias", 0)
	for i := range out {
		out[i] += dot(in, r.row(name+".weight", i))
	}
	return out
}

func (r reference) norm(name string, in []float64) []float64 {
	var mean, variance float64
	for _, value := range in {
		mean += value / float64(len(in))
	}
	for _, value := range in {
		variance += (value - mean) * (value - mean) / float64(len(in))
	}
	out := r.row(name+".LayerNorm.bias", 0)
	for i, scale := range r.row(name+".LayerNorm.weight", 0) {
		out[i] += (in[i] - mean) / math.Sqrt(variance) * scale
	}
	return out
}

func (r reference) layer(name string, states [][]float64) (next [][]float64) {
	var keys, values [][]float64
	for _, state := range states {
		keys = append(keys, r.linear(name+"attention.self.key", state))
		values = append(values, r.linear(name+"attention.self.value", state))
	}
	for _, state := range states {
		attended := attention(r.linear(name+"attention.self.query", state), keys, values)
		state = r.norm(name+"attention.output", plus(state, r.linear(name+"attention.output.dense", attended)))
		wide := r.linear(name+"intermediate.dense", state)
		for i, x := range wide {
			wide[i] = x * (1 + math.Erf(x/math.Sqrt2)) / 2
		}
		next = append(next, r.norm(name+"output", plus(state, r.linear(name+"output.dense", wide))))
	}
	return next
}

func attention(query []float64, keys, values [][]float64) []float64 {
	const size = tinymodel.Width / tinymodel.Heads
	out := make([]float64, len(query))
	for i := range out {
		head := i / size * size
		var total float64
		for token, key := range keys {
			weight := math.Exp(dot(query[head:head+size], key[head:]) / math.Sqrt(size))
			out[i] += weight * values[token][i]
			total += weight
		}
		out[i] /= total
	}
	return out
}

func (r reference) embed(tokens []int, firstPosition int, how pooling) []float64 {
	var states [][]float64
	for i, token := range tokens {
		place := plus(r.row("embeddings.position_embeddings.weight", firstPosition+i), r.row("embeddings.token_type_embeddings.weight", 0))
		states = append(states, r.norm("embeddings", plus(r.row(wordsTensor, token), place)))
	}
	for i := range tinymodel.Layers {
		states = r.layer(fmt.Sprintf("encoder.layer.%d.", i), states)
	}
	vector := states[0]
	for _, state := range states[1:] {
		for i := range vector {
			switch how {
			case meanOfAll:
				vector[i] += state[i]
			case maximumOfAll:
				vector[i] = max(vector[i], state[i])
			}
		}
	}
	return vector
}
