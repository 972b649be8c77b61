package kernel

import "math"

const (
	// tiny stands for the largest value in a row of zeros, which cannot be divided by.
	tiny = 1e-20

	// Powers are kept within 2^±maxExponent. Less would count for nothing, and
	// lead to subnormal numbers, which some processors take very long over.
	maxExponent = 40

	// GELU(x) is x / (1 + 2^(x * (geluLinear + geluCubic*x²))), to within 0.0005.
	geluLinear = -2 * math.Sqrt2 / math.SqrtPi * math.Log2E
	geluCubic  = 0.044715 * geluLinear

	// The terms of Taylor's series for 2^x, after the first.
	power1 = math.Ln2
	power2 = power1 * math.Ln2 / 2
	power3 = power2 * math.Ln2 / 3
	power4 = power3 * math.Ln2 / 4
)

func round[T int8 | int16](out []T, values []float32, levels float32) (scale float32) {
	var largest float32 = tiny
	for _, value := range values {
		if size := float32(math.Abs(float64(value))); size > largest {
			largest = size
		}
	}
	factor := levels / largest
	for i, value := range values {
		out[i] = T(math.RoundToEven(float64(value * factor)))
	}
	return largest / levels
}

func linearTile(out []float32, stride int, in []int16, rowScales []float32, panel []int8, scales, biases []float32) {
	inputs := len(panel) / TileColumns
	for row := range TileRows {
		var sums [TileColumns]int32
		for input := 0; input < inputs; input += 2 {
			first := int32(in[row*inputs+input])
			second := int32(in[row*inputs+input+1])
			pairs := (*[2 * TileColumns]int8)(panel[place(input, 0):])
			for column := range sums {
				sums[column] += first*int32(pairs[2*column]) + second*int32(pairs[2*column+1])
			}
		}
		for column, sum := range sums {
			out[row*stride+column] = float32(sum)*rowScales[row]*scales[column] + biases[column]
		}
	}
}

func floatTile(out []float32, outStride int, left []float32, leftStride int, right []float32, rightStride, depth int) {
	for row := range TileRows {
		var sums [TileColumns]float32
		for i, factor := range left[row*leftStride:][:depth] {
			for column, value := range (*[TileColumns]float32)(right[i*rightStride:]) {
				sums[column] += factor * value
			}
		}
		copy(out[row*outStride:], sums[:])
	}
}

// power returns 2^x: the series gives the fraction's part, and the whole part goes into the float's exponent.
func power(x float32) float32 {
	x = max(-maxExponent, min(maxExponent, x))
	whole := float32(math.RoundToEven(float64(x)))
	fraction := x - whole
	series := 1 + fraction*(power1+fraction*(power2+fraction*(power3+fraction*power4)))
	return math.Float32frombits(math.Float32bits(series) + uint32(int32(whole)<<23))
}

func softmax(row []float32) {
	largest := row[0]
	for _, score := range row {
		largest = max(largest, score)
	}
	var sum float32
	for i, score := range row {
		row[i] = power((score - largest) * math.Log2E)
		sum += row[i]
	}
	for i := range row {
		row[i] /= sum
	}
}

func gelu(values []float32) {
	for i, x := range values {
		values[i] = x / (1 + power(x*(geluLinear+geluCubic*x*x)))
	}
}

func dot(words []int16, bytes []int8) (sum int32) {
	for i, word := range words {
		sum += int32(word) * int32(bytes[i])
	}
	return sum
}
