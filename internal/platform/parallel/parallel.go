// Package parallel spreads independent pieces of work over the processors.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls do with each number below n, and returns when all calls have.
func For(n int, do func(i int)) {
	// Pieces go out in runs, so that tiny ones do not all contend for the counter.
	workers := min(runtime.GOMAXPROCS(0), n)
	run := 1 + n/(32*max(1, workers))
	var taken atomic.Int64
	work := func() {
		for end := int(taken.Add(int64(run))); end-run < n; end = int(taken.Add(int64(run))) {
			for i := end - run; i < min(end, n); i++ {
				do(i)
			}
		}
	}

	var others sync.WaitGroup
	for range workers - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}

// Map returns f of each item, in the items' order.
func Map[In, Out any](items []In, f func(In) Out) []Out {
	results := make([]Out, len(items))
	For(len(items), func(i int) { results[i] = f(items[i]) })
	return results
}
