package gateway

import (
	"time"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/core/usage"
)

// ContextSize is the bytes that the catalog adds to every request.
type ContextSize struct {
	Without int `json:"without"` // the gateway: every definition, and the skill index
	With    int `json:"with"`
	Saved   int `json:"saved"`
}

// ContextSize measures what the gateway saves in its host, whether it is on or not.
func (g *Gateway) ContextSize() ContextSize {
	s := g.known()
	cost := g.host().Cost
	if cost == nil {
		cost = func(e catalog.Entry) (without, with int) { return FullCost(e), 0 }
	}

	var size ContextSize
	j := g.judge(s.Config, "", "")
	for e := range s.All("") {
		if e.Kind == route.Skill && !e.Skill.ModelInvocable || !j.offers(e) {
			continue
		}
		without, with := cost(e)
		size.Without += without
		size.With += with
	}
	for _, server := range s.Servers {
		size.Without += wireSize(instructionsOf(server.Name, server.Instructions))
	}

	compact := g.compactGuide(s)
	size.With += wireSize(compact.instructions)
	for _, tool := range compact.tools {
		size.With += len(tool.Definition)
	}
	for _, i := range s.AlwaysOn {
		size.With += len(s.Entry(i).Definition)
	}
	size.Saved = size.Without - size.With
	return size
}

// FullCost returns the bytes of a tool's definition, or of a skill's line in an index.
func FullCost(e catalog.Entry) int {
	if e.Kind == route.Skill {
		return wireSize(indexLine(e))
	}
	return len(e.Definition)
}

// NoteConversation counts one conversation's saving towards the statistics. It
// is measured at Close, or once the start is well over, since that reads every entry.
func (g *Gateway) NoteConversation() {
	if g.recorder() != nil && !g.Off() && g.conversations.Add(1) == 1 {
		time.AfterFunc(10*time.Second, g.recordSaving)
	}
}

func (g *Gateway) recordSaving() {
	if n := int(g.conversations.Swap(0)); n > 0 {
		saved := g.ContextSize().Saved
		for range n {
			g.recorder().Saved(usage.AtRest, saved)
		}
	}
}
