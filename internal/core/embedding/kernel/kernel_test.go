package kernel

import (
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"testing"
)

// These tests import only the standard library, so that they are quick to build for another processor.

func normals(random *rand.Rand, n int, deviation float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(random.NormFloat64() * deviation)
	}
	return values
}

func near(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance*max(1, math.Abs(float64(want[i])))) {
			t.Fatalf("%s: value %d of %d is %v, want %v", what, i, len(want), got[i], want[i])
		}
	}
}

func newLinear(inputs, outputs int) Linear {
	return Linear{inputs, make([]int8, inputs*outputs), make([]float32, outputs), make([]float32, outputs)}
}

func rounded(values []float32, width int) Rounded {
	r := Rounded{Values: make([]int16, len(values))}
	for row := range len(values) / width {
		r.Scales = append(r.Scales, RoundToWords(r.Values[row*width:], values[row*width:][:width]))
	}
	return r
}

func TestLinearIsCloseToTheExactProduct(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, size := range [][3]int{{4, 16, 16}, {8, 48, 32}, {12, 1536, 48}} {
		rows, inputs, outputs := size[0], size[1], size[2]
		in, l := normals(random, rows*inputs, 1), newLinear(inputs, outputs)
		want := make([]float32, rows*outputs)
		for output := range outputs {
			weights := normals(random, inputs, 1/math.Sqrt(float64(inputs)))
			l.Set(output, weights, float32(output%3))
			for row := range rows {
				want[row*outputs+output] = float32(output % 3)
				for i, weight := range weights {
					want[row*outputs+output] += weight * in[row*inputs+i]
				}
			}
		}
		got := make([]float32, len(want))
		l.Apply(got, rounded(in, inputs))
		near(t, "product", got, want, 0.04)
	}
}

func TestTheLargestSumDoesNotOverflow(t *testing.T) {
	for _, inputs := range []int{512, 4096, 16384} {
		l, ones := newLinear(inputs, TileColumns), slices.Repeat([]float32{1}, TileRows*inputs)
		l.Set(0, ones[:inputs], 0)
		got := make([]float32, TileRows*TileColumns)
		l.Apply(got, rounded(ones, inputs))
		near(t, "sum", got, []float32{float32(inputs)}, 1e-5)
	}
}

func TestActivationsFollowTheirDefinitions(t *testing.T) {
	values := append(normals(rand.New(rand.NewPCG(2, 2)), 61, 3), 0, -300, 9)
	var sum float64
	for _, x := range values {
		sum += math.Exp(float64(x))
	}
	var wantGELU, wantSoftmax []float32
	for _, x := range values {
		wantGELU = append(wantGELU, x*float32(1+math.Erf(float64(x)/math.Sqrt2))/2)
		wantSoftmax = append(wantSoftmax, float32(math.Exp(float64(x))/sum))
	}
	gotGELU, gotSoftmax := slices.Clone(values), slices.Clone(values)
	GELU(gotGELU)
	Softmax(gotSoftmax)
	near(t, "GELU", gotGELU, wantGELU, 5e-4)
	near(t, "softmax", gotSoftmax, wantSoftmax, 1e-4)
}

func TestVectorLoopsAgreeWithThePortableOnes(t *testing.T) {
	if !vectorized {
		t.Skip("this processor runs only the portable loops")
	}
	random := rand.New(rand.NewPCG(3, 3))
	for range 100 {
		n, stride := TileColumns*(1+random.IntN(8)), TileColumns+random.IntN(20)
		values := normals(random, TileRows*n, []float64{0, 0.01, 1, 100}[random.IntN(4)])
		same := func(what string, start []float32, vector, portable func([]float32)) {
			got, want := slices.Clone(start), slices.Clone(start)
			vector(got)
			portable(want)
			near(t, what, got, want, 1e-4)
		}
		same("softmax", values, softmaxVector, softmax)
		same("GELU", values, geluVector, gelu)

		words, want := make([]int16, len(values)), make([]int16, len(values))
		if roundVector(words, values, 30000) != round(want, values, 30000) || !slices.Equal(words, want) {
			t.Fatalf("rounded to %v, want %v", words, want)
		}
		panel := make([]int8, TileColumns*n)
		RoundToBytes(panel, normals(random, len(panel), 1))
		if got, want := dotVector(words, panel), dot(words, panel); got != want {
			t.Fatalf("the dot product is %d, want %d", got, want)
		}

		around := normals(random, TileRows*stride, 1) // which must stay as it is outside the tile
		rowScales, scales, biases := normals(random, TileRows, 1e-4), normals(random, TileColumns, 1e-2), normals(random, TileColumns, 1)
		same("linear tile", around,
			func(out []float32) { linearTileVector(out, stride, words, rowScales, panel, scales, biases) },
			func(out []float32) { linearTile(out, stride, words, rowScales, panel, scales, biases) })
		depth := 1 + random.IntN(n)
		left, right := normals(random, TileRows*n, 1), normals(random, depth*(stride+1), 1)
		same("float tile", around,
			func(out []float32) { floatTileVector(out, stride, left, n, right, stride+1, depth) },
			func(out []float32) { floatTile(out, stride, left, n, right, stride+1, depth) })
	}
}

func TestArm64UnderEmulation(t *testing.T) {
	if testing.Short() || runtime.GOOS != "linux" || runtime.GOARCH == "arm64" {
		t.Skip("builds the tests again, for Linux on arm64")
	}
	qemu, err := exec.LookPath("qemu-aarch64-static")
	if err != nil && os.Getenv("SKILLGATE_TEST_ALL") == "" {
		t.Skip(err)
	}
	test := exec.CommandContext(t.Context(), "go", "test", "-exec", qemu, ".")
	test.Env = append(os.Environ(), "GOARCH=arm64", "CGO_ENABLED=0")
	if output, err := test.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func BenchmarkLinear(b *testing.B) {
	const rows, inputs, outputs = 32, 384, 1536
	l, out := newLinear(inputs, outputs), make([]float32, rows*outputs)
	in := rounded(make([]float32, rows*inputs), inputs)
	for b.Loop() {
		l.Apply(out, in)
	}
	b.ReportMetric(float64(b.N)*rows*inputs*outputs/float64(b.Elapsed().Nanoseconds()), "products/ns")
}
