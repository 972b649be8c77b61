package gateway

import (
	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/embedding"
	"github.com/skillgate/skillgate/skill"
)

// openModel lets ranking use the embedding model, if a sound one is installed.
func (g *Gateway) openModel() {
	model, err := embedding.Open(config.ModelDir())
	if err != nil {
		g.problems = append(g.problems, modelProblem(err))
	} else if model != nil {
		g.sources.Embedder, g.sources.ModelID = model, model.ID()
	}
}

// ModelID names the embedding model, or is empty if ranking is by words alone.
func (g *Gateway) ModelID() string { return g.sources.ModelID }

// CheckModel reads the whole model, which takes too long for every start, and reports any damage.
func (g *Gateway) CheckModel() []skill.Problem {
	if model, ok := g.sources.Embedder.(*embedding.Model); ok {
		if err := model.Verify(); err != nil {
			return []skill.Problem{modelProblem(err)}
		}
	}
	return nil
}

func modelProblem(err error) skill.Problem {
	return skill.Problem{
		Path: config.ModelDir(), Severity: skill.Error, Message: "embedding model: " + err.Error(),
		Remedy: "run `skillgate model pull` again, or `skillgate model remove`",
	}
}
