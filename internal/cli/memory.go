package cli

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// tuneProcess fits the process to its command: most end within milliseconds, and a few stay.
func tuneProcess(ctx context.Context, command string) {
	live.MakeVectorsWith(embedInBackground)
	stays := command == "serve" || command == "chat" || command == "run"
	if !stays {
		store.MapViews()
	}
	switch {
	case os.Getenv("GOGC") != "": // the user has tuned the collector
	case stays:
		go releaseWhenIdle(ctx)
	default:
		postponeFirstCollection()
	}
}

// postponeFirstCollection lets the heap reach 64 MB, and not 4, before it is
// first collected. Most commands end before then, and so never pay for one.
func postponeFirstCollection() {
	usual := debug.SetGCPercent(1600)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

// releaseWhenIdle hands back the memory of a burst of work once it is over. A
// gateway mostly waits, and the runtime would keep that memory for minutes.
func releaseWhenIdle(ctx context.Context) {
	const busy, worthReleasing = 256 << 10, 1 << 20
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var previous, released uint64
	for ticks := time.Tick(500 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		metrics.Read(sample)
		allocated := sample[0].Value.Uint64()
		if allocated-previous < busy && allocated-released > worthReleasing {
			runtime.GC() // it takes two collections to empty a sync.Pool
			debug.FreeOSMemory()
			releaseProgramPages()
			released = allocated
		}
		previous = allocated
	}
}
