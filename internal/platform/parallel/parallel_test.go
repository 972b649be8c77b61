package parallel

import (
	"slices"
	"sync/atomic"
	"testing"
)

func TestEachPieceIsDoneOnceAndKeepsItsPlace(t *testing.T) {
	for _, n := range []int{0, 1, 2, 63, 64, 65, 10_007} {
		items := make([]int, n)
		For(n, func(i int) { items[i] = i })
		var calls atomic.Int64
		got := Map(items, func(i int) int { calls.Add(1); return i })
		if !slices.Equal(got, items) || len(slices.Compact(got)) != n || int(calls.Load()) != n {
			t.Errorf("%d items took %d calls", n, calls.Load())
		}
	}
}
