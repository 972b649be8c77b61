//go:build (amd64 || arm64) && !purego

package kernel

import "math"

// constants are what the assembly loads, in this order.
var constants = [...]float32{ //nolint:unused // the linter does not read assembly
	1, power1, power2, power3, power4, -maxExponent, maxExponent, math.Log2E, geluLinear, geluCubic, tiny,
}

// Each of these does what its namesake in portable.go does. They check no
// bounds, and take a length to be a positive multiple of TileColumns.

//go:noescape
func roundVector(out []int16, values []float32, levels float32) (scale float32)

//go:noescape
func linearTileVector(out []float32, stride int, in []int16, rowScales []float32, panel []int8, scales, biases []float32)

//go:noescape
func floatTileVector(out []float32, outStride int, left []float32, leftStride int, right []float32, rightStride, depth int)

//go:noescape
func softmaxVector(row []float32)

//go:noescape
func geluVector(values []float32)

//go:noescape
func dotVector(words []int16, bytes []int8) (sum int32)
