package live

import (
	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/embedding"
	"github.com/skillgate/skillgate/skill"
)

// A model is the embedding model, if a sound one is installed.
type model struct {
	*embedding.Model
	problems []skill.Problem
}

func openModel() model {
	opened, err := embedding.Open(config.ModelDir())
	if err != nil {
		return model{problems: []skill.Problem{modelProblem(err)}}
	}
	return model{Model: opened}
}

func (m model) addTo(sources *catalog.Sources) {
	if m.Model != nil {
		sources.Embedder, sources.ModelID = m.Model, m.ID()
	}
}

// ModelID names the embedding model, or is empty if ranking is by words alone.
func (g *Group) ModelID() string {
	if g.model.Model == nil {
		return ""
	}
	return g.model.ID()
}

// CheckModel reads the whole model, which takes too long for every start, and reports any damage.
func (g *Group) CheckModel() []skill.Problem {
	if g.model.Model == nil {
		return nil
	}
	if err := g.model.Verify(); err != nil {
		return []skill.Problem{modelProblem(err)}
	}
	return nil
}

func modelProblem(err error) skill.Problem {
	return skill.Problem{
		Path: config.ModelDir(), Severity: skill.Error, Message: "embedding model: " + err.Error(),
		Remedy: "run `skillgate model pull` again, or `skillgate model remove`",
	}
}
