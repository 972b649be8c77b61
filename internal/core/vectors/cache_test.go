package vectors

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/skillgate/skillgate/internal/platform/store"
)

func newCache(t *testing.T) (Cache, *bagOfWords) {
	model := &bagOfWords{width: 40}
	return Cache{Dir: t.TempDir(), Model: model}, model
}

func await(c Cache, texts []string) func() *Set {
	return c.Await(Digest(texts), func() []string { return texts })
}

func mustMake(t *testing.T, c Cache, texts []string) *Set {
	t.Helper()
	set, err := c.Make(t.Context(), texts, nil)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestEachTextIsEmbeddedOnce(t *testing.T) {
	c, model := newCache(t)
	texts := numbered(2 * maxBatches)
	for i := range texts {
		mustMake(t, c, append(texts[:i+1:i+1], texts[0]))
	}
	set := mustMake(t, c, texts)
	if got := int(model.entries.Load()); got != len(texts)+len(ballast) {
		t.Errorf("embedded %d texts for %d", got, len(texts))
	}
	if !slices.Equal(set.rows, Build(model, texts).rows) {
		t.Error("the cache gives other vectors than the model")
	}
	if batches := store.Entries(c.path(knownFolder), formatVersion); len(batches) > maxBatches {
		t.Errorf("there are %d batches", len(batches))
	}
}

func TestAwaitLeavesTheWorkToTheMaker(t *testing.T) {
	c, model := newCache(t)
	starts := 0
	c.Start = func() { starts++ }
	texts := numbered(5)

	ready := await(c, texts)
	if first, second := ready(), ready(); first != nil || second != nil || starts != 1 || model.entries.Load() != 0 {
		t.Fatalf("a maker was started %d times, and %d texts were embedded", starts, model.entries.Load())
	}
	release, _ := c.Claim()
	if await(c, numbered(7))() != nil || starts != 1 || c.MakeWantedIfFree(t.Context()) != nil || model.entries.Load() != 0 {
		t.Fatal("a second maker was started")
	}
	if err := c.MakeWanted(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	release()

	stored := c.Await(Digest(numbered(7)), nil) // which needs no texts
	otherProject := await(c, texts[1:3])
	if ready().Len() != 5 || stored().Len() != 7 || otherProject().Len() != 2 || starts != 1 {
		t.Errorf("a maker was started %d times", starts)
	}
}

func TestInterruptedWorkIsKeptAndDamagedWorkRedone(t *testing.T) {
	c, _ := newCache(t)
	texts := numbered(3 * batchSize)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := c.Make(ctx, texts, func(int) func(int) { return func(int) { cancel() } })
	if made := c.Made(texts); !errors.Is(err, context.Canceled) || made == 0 || made > batchSize {
		t.Fatalf("made %d, and got %v", made, err)
	}
	if err := os.Truncate(store.Entries(c.path(knownFolder), formatVersion)[0].Path, 99); err != nil {
		t.Fatal(err)
	}
	if before, set := c.Made(texts), mustMake(t, c, texts); before != 0 || set.Len() != c.Made(texts) {
		t.Errorf("had %d, and has %d", before, c.Made(texts))
	}
}

func TestAMakerStopsWhenItsModelIsRemoved(t *testing.T) {
	c, model := newCache(t)
	await(c, numbered(3*batchSize))()
	err := c.MakeWanted(t.Context(), func(int) func(int) { return func(int) { Forget(c.Dir, "") } })
	if made := model.entries.Load(); err != nil || made != batchSize {
		t.Errorf("made %d, and got %v", made, err)
	}
}
