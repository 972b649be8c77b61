package gateway

import (
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/plain"
)

// Some hosts show only the first 250 characters, so the rules come first and the names after them.
const (
	guideOpening = "When a task fits a skill named here, load it with " + SkillShow + " before you start, and follow it. " +
		"The servers' tools are hidden: find them with " + Catalog + " and run them with " + CallTool + ". " +
		"Keep using your built-in tools for what they do."
	indexOpening = "When a task fits one of these skills, load it with " + SkillShow + " and follow it:"
)

// A guide is what the model is told of a catalog before any search. It is made
// once for each catalog, so that providers can cache it.
type guide struct {
	of           *catalog.Catalog
	budget       int
	instructions string
	tools        []Tool // the capability tools
}

// Guide returns the text that names the servers and the skills. With the
// gateway off it is the full skill index.
func (g *Gateway) Guide() string { return g.guideTo(g.known()).instructions }

func (g *Gateway) guideTo(s *live.Snapshot) *guide {
	if last := g.guide.Load(); last != nil && last.of == s.Catalog && last.budget == s.Config.GuideBytes {
		return last
	}
	made := g.compactGuide
	if g.Off() {
		made = g.fullGuide
	}
	next := made(s)
	if g.host().DropsGuide {
		next.moveIntoTool()
	}
	next.of, next.budget = s.Catalog, s.Config.GuideBytes
	g.guide.Store(next)
	return next
}

// moveIntoTool puts the instructions into the description of the tool that loads skills.
func (g *guide) moveIntoTool() {
	i := slices.IndexFunc(g.tools, func(tool Tool) bool { return tool.Name == SkillShow })
	g.tools[i] = skillLoader("\n" + g.instructions)
	g.instructions = ""
}

func skillLoader(more string) Tool {
	i := slices.IndexFunc(capabilities, func(c capability) bool { return c.name == SkillShow })
	return capabilities[i].tool(more)
}

// modelSkills returns the skills that the model may load.
func (g *Gateway) modelSkills(s *live.Snapshot) []catalog.Entry {
	j := g.judge(s.Config, "", "")
	return slices.DeleteFunc(slices.Collect(s.All(route.Skill)), func(e catalog.Entry) bool {
		return !e.Skill.ModelInvocable || !j.offers(e)
	})
}

func (g *Gateway) hostLists(e catalog.Entry) bool {
	lists := g.host().ListsSkill
	return lists != nil && e.Kind == route.Skill && lists(e)
}

func (g *Gateway) compactGuide(s *live.Snapshot) *guide {
	skills := slices.DeleteFunc(g.modelSkills(s), func(e catalog.Entry) bool { return g.hostLists(e) || e.NamedBy(s.Config.AlwaysOn) })
	names := contents{servers: serversOf(s), skills: skills, mostUsed: g.mostUsed}
	always := g.alwaysOn(s)

	servers, skillNames := names.fit(s.Config.GuideBytes)
	made := &guide{instructions: guideOpening + servers + skillNames.String() + always}
	var pages []string
	if limit := g.host().GuideLimit; limit > 0 && len(made.instructions) > limit {
		// The host would cut the instructions, but it gives each tool's description as much room again.
		servers = names.fitServers(min(s.Config.GuideBytes/2, limit-len(guideOpening)-len(always)))
		made.instructions = guideOpening + servers + always
		pages = names.paginate(s.Config.GuideBytes-wireSize(servers), limit)
	}
	for _, c := range capabilities {
		var page string
		if i := slices.Index(pageOrder, c.name); i < len(pages) {
			page = pages[i]
		}
		made.tools = append(made.tools, c.tool(page))
	}
	return made
}

// alwaysOn returns the descriptions of the skills that are always on, and the
// instructions of the servers that have such a tool.
func (g *Gateway) alwaysOn(s *live.Snapshot) string {
	if len(s.AlwaysOn) == 0 {
		return ""
	}
	j := g.judge(s.Config, "", "")
	var skills, instructions string
	var servers []string
	for _, i := range s.AlwaysOn {
		switch e := s.Entry(i); {
		case !j.offers(e):
		case e.Kind == route.Skill:
			skills += indexLine(e)
		case !slices.Contains(servers, e.Server):
			servers = append(servers, e.Server)
			instructions += instructionsOf(e.Server, s.Server(e.Server).Instructions)
		}
	}
	if skills != "" {
		skills = "\n\n" + indexOpening + skills
	}
	return skills + instructions
}

// fullGuide is what a model is told without the gateway: every skill, and every server's instructions.
func (g *Gateway) fullGuide(s *live.Snapshot) *guide {
	var index strings.Builder
	for i, e := range g.modelSkills(s) {
		if i == 0 {
			index.WriteString(indexOpening)
		}
		index.WriteString(indexLine(e))
	}
	for _, server := range s.Servers {
		index.WriteString(instructionsOf(server.Name, server.Instructions))
	}
	return &guide{instructions: strings.TrimSpace(index.String()), tools: []Tool{skillLoader("")}}
}

func indexLine(e catalog.Entry) string {
	return "\n- " + plain.OneLine(e.Name+": "+e.Description+" "+e.Skill.WhenToUse)
}
