package live

import (
	"path/filepath"
	"sync"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/embedding"
	"github.com/skillgate/skillgate/internal/core/vectors"
	"github.com/skillgate/skillgate/internal/platform/stamp"
	"github.com/skillgate/skillgate/skill"
)

// VectorDir is where the entries' vectors are kept, for all projects.
func VectorDir() string { return filepath.Join(config.CacheDir(), "vectors") }

var startMaker func()

// MakeVectorsWith has start called when vectors are missing. Otherwise a group
// makes them itself, which does not suit a process that is about to end.
// Call it before any group is made.
func MakeVectorsWith(start func()) { startMaker = start }

// A model follows the installed embedding model through pulls and removals.
type model struct {
	mu     sync.Mutex
	stamp  stamp.Stamp
	opened *embedding.Model
	err    error
}

// current returns the model, or nil if no sound one is installed.
func (m *model) current() (*embedding.Model, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stamp == nil || !m.stamp.Holds() {
		m.stamp = stamp.Exact(embedding.Path(config.ModelDir()))
		m.opened, m.err = embedding.Open(config.ModelDir())
	}
	return m.opened, m.err
}

// vectors returns the cache of the model's vectors, or nil if ranking is by words alone.
func (g *Group) vectors() *vectors.Cache {
	model, _ := g.model.current()
	if model == nil {
		return nil
	}
	cache := &vectors.Cache{Dir: VectorDir(), Model: model, Start: startMaker}
	if cache.Start == nil {
		cache.Start = func() { g.makeVectors(cache) }
	}
	return cache
}

func (g *Group) makeVectors(cache *vectors.Cache) {
	if g.ctx.Err() != nil {
		return
	}
	g.work.Go(func() {
		if err := cache.MakeWantedIfFree(g.ctx); err != nil && g.ctx.Err() == nil {
			g.options.Logger.Warn("the entries' vectors cannot be made, so ranking is by words", "error", err)
		}
	})
}

// ModelID names the embedding model, or is empty if ranking is by words alone.
func (g *Group) ModelID() string {
	if model, _ := g.model.current(); model != nil {
		return model.ID()
	}
	return ""
}

// modelProblems reports a model that is installed and cannot be opened.
func (g *Group) modelProblems() []skill.Problem {
	_, err := g.model.current()
	return modelProblems(err)
}

// CheckModel reads the whole model, which takes too long for every start, and reports any damage.
func (g *Group) CheckModel() []skill.Problem {
	if model, _ := g.model.current(); model != nil {
		return modelProblems(model.Verify())
	}
	return nil
}

func modelProblems(err error) []skill.Problem {
	if err == nil {
		return nil
	}
	return []skill.Problem{{
		Path: config.ModelDir(), Severity: skill.Error, Message: "embedding model: " + err.Error(),
		Remedy: "run `skillgate model pull` again, or `skillgate model remove`",
	}}
}
