package vectors

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skillgate/skillgate/internal/platform/store"
)

// retryPause is the time between two requests by one process, so that a maker
// that keeps failing is not started for every query.
const retryPause = time.Minute

// Await returns a function that gives the set of some texts, or nil until their
// vectors are made. That function never embeds, and never waits for whoever
// does: it leaves the texts for [Cache.MakeWanted]. The digest is that of the
// texts, which are asked for only if the set is not stored.
func (c Cache) Await(digest string, texts func() []string) func() *Set {
	var (
		ready   atomic.Pointer[Set]
		looking sync.Mutex
		started time.Time
	)
	return func() *Set {
		if set := ready.Load(); set != nil {
			return set
		}
		looking.Lock()
		defer looking.Unlock()
		if stored, err := c.setEntry(digest).View(); err == nil {
			ready.Store(open(c.Model, stored))
		} else if time.Since(started) > retryPause {
			ready.Store(c.assembleOrAsk(digest, texts, func() { started = time.Now() }))
		}
		return ready.Load()
	}
}

// assembleOrAsk returns the set if all its vectors are known. Otherwise it sees
// to it that they get made, and calls asked unless a maker is at work already.
func (c Cache) assembleOrAsk(digest string, texts func() []string, asked func()) *Set {
	request := c.entry(wantedFolder, digest)
	if request.Exists() && c.busy() {
		return nil
	}
	known, all := c.readKnown(), texts()
	if len(known.missing(all)) == 0 {
		return c.assemble(known, all)
	}
	err := request.Write(store.Pack(all))
	if err == nil && c.busy() {
		return nil
	}
	asked()
	if err == nil && c.Start != nil {
		c.Start()
	}
	return nil
}

// Claim makes the caller the one maker of wanted sets. If there is another, release is nil.
func (c Cache) Claim() (release func(), err error) { return store.TryLock(c.path(wantedFolder)) }

func (c Cache) busy() bool {
	release, _ := c.Claim()
	if release != nil {
		release()
	}
	return release == nil
}

// MakeWantedIfFree is [Cache.MakeWanted] under a claim of its own, unless another maker is at work.
func (c Cache) MakeWantedIfFree(ctx context.Context) error {
	release, err := c.Claim()
	if release == nil {
		// Whoever looks for a maker holds the claim for an instant.
		time.Sleep(20 * time.Millisecond)
		release, err = c.Claim()
	}
	if release == nil {
		return err
	}
	defer release()
	return c.MakeWanted(ctx, nil)
}

// MakeWanted makes every set that has been asked for. Call it under [Cache.Claim].
func (c Cache) MakeWanted(ctx context.Context, progress Progress) error {
	for {
		request, texts, found := c.nextRequest()
		if !found {
			return nil
		}
		// A request goes with its model's folder, when that model is removed.
		if _, err := c.make(ctx, texts, progress, request.Exists); err != nil {
			return err
		}
		if err := os.Remove(request.Path); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
}

// nextRequest returns the shortest, so that a small project does not wait for a huge one.
func (c Cache) nextRequest() (request store.Entry, texts []string, found bool) {
	var shortest store.Blobs
	for _, candidate := range store.Entries(c.path(wantedFolder), formatVersion) {
		packed, err := candidate.Read()
		if err == nil && (shortest == nil || len(packed) < len(shortest)) {
			request, shortest = candidate, packed
		}
	}
	if shortest == nil {
		return request, nil, false
	}
	return request, shortest.Strings(), true
}
