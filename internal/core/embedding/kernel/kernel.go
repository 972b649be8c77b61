// Package kernel holds the encoder's hot loops. Each is written in plain Go,
// which defines it, and again with the vector instructions of amd64 and arm64.
//
// Products of weights and activations are summed as integers, so the three
// agree but for the rounding of floats.
package kernel

import "math"

// A tile is the piece of a product that fits in the processor's registers.
// Every matrix is padded to whole tiles.
const (
	TileRows    = 4
	TileColumns = 16
)

// Pad rounds n up to a multiple of unit.
func Pad(n, unit int) int { return (n + unit - 1) / unit * unit }

// A Linear is a matrix of 8-bit weights, with a scale and a bias for each output.
type Linear struct {
	Inputs  int
	Weights []int8 // a panel for each tile of outputs, in the order that [Linear.Set] gives
	Scales  []float32
	Biases  []float32
}

// Set stores the weights and the bias of one output.
func (l Linear) Set(output int, weights []float32, bias float32) {
	rounded := make([]int8, len(weights))
	l.Scales[output] = RoundToBytes(rounded, weights)
	l.Biases[output] = bias

	panel := l.Weights[output/TileColumns*TileColumns*l.Inputs:]
	for input, weight := range rounded {
		panel[place(input, output%TileColumns)] = weight
	}
}

// place is where a weight lies in its panel. Inputs go in pairs, as one
// instruction multiplies a pair and adds the two products.
func place(input, column int) int { return input/2*2*TileColumns + 2*column + input%2 }

// RoundToBytes fills out with values in 8 bits, and returns the scale that restores them.
func RoundToBytes(out []int8, values []float32) (scale float32) {
	return round(out, values, math.MaxInt8)
}

// RoundToWords is like [RoundToBytes] for a row that is to be multiplied by
// bytes. It uses as much of 16 bits as keeps the sum of products within 32.
// The row is padded to whole tiles.
func RoundToWords(out []int16, row []float32) (scale float32) {
	levels := float32(min(math.MaxInt16, math.MaxInt32/(128*len(row))))
	if vectorized {
		return roundVector(out[:len(row)], row, levels)
	}
	return round(out, row, levels)
}

// Rounded is a matrix of activations, each row as [RoundToWords] leaves it.
type Rounded struct {
	Values []int16
	Scales []float32
}

// Apply writes to out a row of outputs for each row of in.
func (l Linear) Apply(out []float32, in Rounded) {
	outputs := len(l.Scales)
	for column := 0; column < outputs; column += TileColumns {
		panel := l.Weights[column*l.Inputs:][:TileColumns*l.Inputs]
		scales := l.Scales[column:][:TileColumns]
		biases := l.Biases[column:][:TileColumns]
		for row := 0; row < len(in.Scales); row += TileRows {
			tile := out[row*outputs+column:][:(TileRows-1)*outputs+TileColumns]
			values := in.Values[row*l.Inputs:][:TileRows*l.Inputs]
			rowScales := in.Scales[row:][:TileRows]
			if vectorized {
				linearTileVector(tile, outputs, values, rowScales, panel, scales, biases)
			} else {
				linearTile(tile, outputs, values, rowScales, panel, scales, biases)
			}
		}
	}
}

// A Window is part of a matrix: its first value on, and the distance between rows.
type Window struct {
	Values []float32
	Stride int
}

// Multiply sets one tile's rows of out, columns wide, to the product of left and right.
func Multiply(out, left, right Window, depth, columns int) {
	leftRows := left.Values[:(TileRows-1)*left.Stride+depth]
	for column := 0; column < columns; column += TileColumns {
		tile := out.Values[column:][:(TileRows-1)*out.Stride+TileColumns]
		rightRows := right.Values[column:][:(depth-1)*right.Stride+TileColumns]
		if vectorized {
			floatTileVector(tile, out.Stride, leftRows, left.Stride, rightRows, right.Stride, depth)
		} else {
			floatTile(tile, out.Stride, leftRows, left.Stride, rightRows, right.Stride, depth)
		}
	}
}

// Softmax turns a padded row of scores into weights that sum to 1.
func Softmax(row []float32) {
	if vectorized {
		softmaxVector(row)
	} else {
		softmax(row)
	}
}

// GELU applies that activation to padded rows.
func GELU(values []float32) {
	if vectorized {
		geluVector(values)
	} else {
		gelu(values)
	}
}

// Dot returns the sum of the products of two padded rows.
func Dot(words []int16, bytes []int8) int32 {
	if vectorized {
		return dotVector(words, bytes[:len(words)])
	}
	return dot(words, bytes)
}

// SumOfSquares returns the square of a vector's length.
func SumOfSquares(vector []float32) (sum float32) {
	for _, value := range vector {
		sum += value * value
	}
	return sum
}

// Normalize scales a vector to unit length, and returns the length that it
// had. That is 0 if it cannot be scaled, being all zeros or not finite.
func Normalize(vector []float32) (length float32) {
	length = float32(math.Sqrt(float64(SumOfSquares(vector))))
	if !(length > 0 && length <= math.MaxFloat32) {
		return 0
	}
	factor := 1 / length
	for i := range vector {
		vector[i] *= factor
	}
	return length
}
