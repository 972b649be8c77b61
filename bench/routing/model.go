package main

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"sync"

	"github.com/skillgate/skillgate/bench/rig"
	"github.com/skillgate/skillgate/internal/core/embedding"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/core/vectors"
)

// A model is an encoder that embeds no text twice, since a fit asks many times.
type model struct {
	*embedding.Model
	known sync.Map
}

// openModel returns nil if no folder is named.
func openModel(dir string) *model {
	if dir == "" {
		return nil
	}
	encoder := rig.Must(embedding.Open(dir))
	if encoder == nil {
		log.Fatalf("%s has no model: it is where `skillgate model pull` puts one", dir)
	}
	return &model{Model: encoder}
}

func (m *model) Query(text string) []float32 {
	vector, found := m.known.Load(text)
	if !found {
		vector = m.Model.Query(text)
		m.known.Store(text, vector)
	}
	return vector.([]float32)
}

// vectors keeps those of the entries on disk, for the next run.
func (m *model) vectors(docs []route.Doc) *vectors.Set {
	gists := make([]string, len(docs))
	for i := range docs {
		gists[i] = route.Gist(docs[i])
	}
	cache := vectors.Cache{Dir: filepath.Join(os.TempDir(), "skillgate-bench-vectors"), Model: m}
	return rig.Must(cache.Make(context.Background(), gists, nil))
}
