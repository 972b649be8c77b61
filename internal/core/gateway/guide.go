package gateway

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/plain"
)

// Some hosts show only the first 250 characters, so the rule comes first and
// the contents after it.
const guideOpening = "More tools and skills are installed than you can see. Keep using your built-in tools for what they do. " +
	"When a task needs another service or expert instructions, search " + Catalog + " first."

// The room for saying what the catalog holds. With the opening and the four
// definitions, the guide's stays within 2,400 bytes on the wire.
const (
	guideBudget    = 540
	overviewBudget = 1800
)

// Guide returns what the model is told of the catalog before any search. Its
// size is fixed, apart from what is always on. With the gateway off it is the
// full skill index.
func (g *Gateway) Guide() string {
	c := g.Catalog()
	if g.off {
		return fullIndex(c)
	}
	return compactGuide(c)
}

func compactGuide(c *catalog.Catalog) string {
	guide := guideOpening + "\n" + contents(c, "", guideBudget)
	var skills, servers, instructions []string
	for _, i := range c.AlwaysOn {
		if e := c.Entry(i); e.Kind == route.Skill {
			skills = append(skills, indexLine(e))
		} else if !slices.Contains(servers, e.Server) {
			servers = append(servers, e.Server)
			instructions = append(instructions, instructionsOf(e.Server, c.Server(e.Server).Instructions))
		}
	}
	if len(skills) > 0 {
		guide += "\n\n" + indexOpening + strings.Join(skills, "")
	}
	return guide + strings.Join(instructions, "")
}

const indexOpening = "When a task fits one of these skills, load it with " + SkillShow + " and follow it:"

// fullIndex returns what a model is told without the gateway: every skill, and
// every server's instructions.
func fullIndex(c *catalog.Catalog) string {
	var index strings.Builder
	if c.ModelSkills > 0 {
		index.WriteString(indexOpening)
	}
	for e := range c.All(route.Skill) {
		if e.Skill.ModelInvocable {
			index.WriteString(indexLine(e))
		}
	}
	for _, server := range c.Servers {
		index.WriteString(instructionsOf(server.Name, server.Instructions))
	}
	return strings.TrimSpace(index.String())
}

func indexLine(e catalog.Entry) string {
	return "\n- " + plain.OneLine(e.Name+": "+e.Description+" "+e.Skill.WhenToUse)
}

// ContextSize is the bytes that the catalog adds to every request.
type ContextSize struct {
	Without int `json:"without"` // the gateway: every definition, and the skill index
	With    int `json:"with"`
	Saved   int `json:"saved"`
}

// ContextSize measures what the gateway saves, whether it is on or not.
func (g *Gateway) ContextSize() ContextSize {
	c := g.Catalog()
	size := ContextSize{Without: wireSize(fullIndex(c)), With: wireSize(compactGuide(c))}
	for e := range c.All(route.Tool) {
		size.Without += len(e.Definition)
	}
	for _, tool := range capabilityTools(false) {
		size.With += len(tool.Definition)
	}
	for _, i := range c.AlwaysOn {
		size.With += len(c.Entry(i).Definition)
	}
	size.Saved = size.Without - size.With
	return size
}

// overview answers a search without a query.
func overview(c *catalog.Catalog, kind route.Kind) string {
	return cmp.Or(contents(c, kind, overviewBudget), "The catalog has nothing of that kind.") + "\nSearch with a query for details."
}

// contents says what kinds of things the catalog holds, within a budget: by
// name while the names fit, and by topic after that.
func contents(c *catalog.Catalog, kind route.Kind, budget int) string {
	tools := kind != route.Skill && (c.Tools > 0 || len(c.Unlisted()) > 0)
	skills := kind != route.Tool && c.ModelSkills > 0

	var lines []string
	if skills {
		share := budget
		if tools {
			share = budget * 2 / 5
		}
		lines = append(lines, skillContents(c, share))
		budget -= wireSize(lines[0] + "\n")
	}
	if tools {
		lines = slices.Insert(lines, 0, toolContents(c, budget))
	}
	return strings.Join(lines, "\n")
}

func skillContents(c *catalog.Catalog, budget int) string {
	var names []string
	for e := range c.All(route.Skill) {
		if len(names) > budget {
			break
		} else if e.Skill.ModelInvocable {
			names = append(names, plain.OneLine(e.Name))
		}
	}
	if line := "Skills: " + strings.Join(names, ", "); wireSize(line) <= budget {
		return line
	}
	head := fmt.Sprintf("%d skills, on: ", c.ModelSkills)
	return head + fitList(c.SkillTopics, budget-len(head))
}

func toolContents(c *catalog.Catalog, budget int) string {
	servers := slices.DeleteFunc(slices.Clone(c.Servers), func(s catalog.Server) bool { return s.Listed && s.Tools == 0 })
	slices.SortStableFunc(servers, func(a, b catalog.Server) int { return b.Tools - a.Tools })
	var names []string
	for _, server := range servers {
		names = append(names, plain.OneLine(server.Name))
	}

	line := "Tools"
	if len(c.Unlisted()) == 0 {
		line = fmt.Sprintf("Tools (%d)", c.Tools)
	}
	if len(names) > 0 {
		share := budget - len(line) - len(" from: ")
		if len(c.ToolTopics) > 0 {
			share /= 2
		}
		line += " from: " + fitList(names, share)
	}
	if len(c.ToolTopics) > 0 {
		line += "; for: "
		line += fitList(c.ToolTopics, budget-wireSize(line))
	}
	return line
}
