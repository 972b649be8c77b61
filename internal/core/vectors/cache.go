package vectors

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/skillgate/skillgate/internal/platform/parallel"
	"github.com/skillgate/skillgate/internal/platform/store"
)

const (
	formatVersion = 1
	setVersion    = 3 // apart, since a set is quickly put together again

	// batchSize is how many vectors are made between two saves.
	batchSize = 128

	// Each project has sets of its own, and they are quickly put together again.
	setLifetime = 14 * 24 * time.Hour
)

// The folders of one model's part of a cache.
const (
	knownFolder  = "known"  // batches of vectors, by their texts
	setFolder    = "sets"   // by the digest of a catalog's texts
	wantedFolder = "wanted" // the texts of the sets that are yet to be made
)

// A Model is an embedder that can be told from others.
type Model interface {
	Embedder
	Digest() string
}

// A Cache keeps a model's vectors on disk, for every project and process.
type Cache struct {
	Dir   string
	Model Model

	// Start, if not nil, has [Cache.MakeWantedIfFree] called in the background.
	Start func()
}

// A Progress is told how many vectors are to be made. It returns the function to call as they are.
type Progress func(total int) (advance func(made int))

var errModelFailed = errors.New("the model gives no vectors, so its file is damaged")

func (c Cache) path(parts ...string) string {
	return filepath.Join(c.Dir, c.Model.Digest(), filepath.Join(parts...))
}

func (c Cache) entry(folder, name string) store.Entry {
	return store.Entry{Path: c.path(folder, name), Version: formatVersion}
}

func (c Cache) setEntry(digest string) store.Entry {
	return store.Entry{Path: c.path(setFolder, digest), Version: setVersion}
}

// Make returns the set of the texts, and embeds those that are new. The progress may be nil.
func (c Cache) Make(ctx context.Context, texts []string, progress Progress) (*Set, error) {
	return c.make(ctx, texts, progress, func() bool { return true })
}

// make returns no set, and no error, if it stops because the set is not wanted any more.
func (c Cache) make(ctx context.Context, texts []string, progress Progress, wanted func() bool) (*Set, error) {
	known := c.readKnown()
	missing := known.missing(texts)
	advance := func(int) {}
	if progress != nil && len(missing) > 0 {
		advance = progress(len(missing))
	}
	for batch := range slices.Chunk(missing, batchSize) {
		if ctx.Err() != nil || !wanted() {
			return nil, context.Cause(ctx)
		}
		vectors := parallel.Map(batch, func(text string) []int8 { return embed(c.Model, text) })
		if slices.ContainsFunc(vectors, func(vector []int8) bool { return len(vector) == 0 }) {
			return nil, errModelFailed
		}
		if err := known.add(batch, vectors); err != nil {
			return nil, err
		}
		advance(len(batch))
	}
	known.tidy(texts)
	return c.assemble(known, texts), nil
}

// assemble makes and stores the set of texts that are all known.
func (c Cache) assemble(known *knownVectors, texts []string) *Set {
	stored := encode(parallel.Map(slices.Concat(texts, landmarks), known.vector))
	// If it is not stored, the next process takes a little longer.
	if c.setEntry(Digest(texts)).Write(stored) == nil {
		store.Prune(c.path(setFolder), setLifetime)
	}
	return open(c.Model, stored)
}

// Made returns how many of the texts have their vector.
func (c Cache) Made(texts []string) (count int) {
	known := c.readKnown()
	for _, text := range texts {
		if known.vector(text) != nil {
			count++
		}
	}
	return count
}

// Forget deletes the vectors in dir, but for those of the model with this digest.
func Forget(dir, keep string) {
	models, _ := os.ReadDir(dir)
	for _, model := range models {
		if model.Name() != keep {
			_ = os.RemoveAll(filepath.Join(dir, model.Name()))
		}
	}
}
