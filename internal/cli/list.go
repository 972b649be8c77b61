package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/skill"
)

func listCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List every skill and tool",
		Example: "  skillgate list\n  skillgate list --skills ./skills --json",
		Args:    cobra.NoArgs,
		RunE: a.withGateway(func(ctx context.Context, g *gateway.Gateway, _ []string) error {
			if err := a.complete(ctx, g); err != nil {
				return err
			}
			if a.json {
				return a.printJSON(newListing(g))
			}
			a.printCatalog(g.Snapshot(ctx, live.Known).Catalog)
			a.noteHosts(g)
			for _, problem := range g.Problems() {
				a.say(paletteFor(a.stderr).describe(problem))
			}
			return nil
		}),
	}
}

type listing struct {
	Skills   []listedSkill   `json:"skills"`
	Tools    []listedTool    `json:"tools"`
	Problems []skill.Problem `json:"problems"`
}

type listedSkill struct {
	Name           string        `json:"name"`
	Description    string        `json:"description"`
	WhenToUse      string        `json:"when_to_use"`
	AllowedTools   []string      `json:"allowed_tools"`
	Restricted     bool          `json:"restricted"`
	ArgumentHint   string        `json:"argument_hint"`
	UserInvocable  bool          `json:"user_invocable"`
	ModelInvocable bool          `json:"model_invocable"`
	Priority       int           `json:"priority"`
	Model          string        `json:"model"`
	Triggers       []string      `json:"triggers"`
	Source         config.Source `json:"source"`
	Path           string        `json:"path"`
	Server         string        `json:"server,omitempty"`
	Hides          []string      `json:"hides,omitempty"`
}

type listedTool struct {
	Name        string `json:"name"`
	Server      string `json:"server"`
	Tool        string `json:"tool"`
	Description string `json:"description"`
}

func newListing(g *gateway.Gateway) listing {
	c := g.Snapshot(context.Background(), live.Known)
	l := listing{make([]listedSkill, 0, c.Skills), make([]listedTool, 0, c.Tools), orEmpty(g.Problems())}
	for e := range c.All(route.Tool) {
		l.Tools = append(l.Tools, listedTool{e.Name, e.Server, e.Tool, e.Description})
	}
	for e := range c.All(route.Skill) {
		s := e.Skill
		tools := append([]string{}, s.AllowedTools...)
		for _, tool := range s.Preapproved {
			if !slices.Contains(tools, tool) {
				tools = append(tools, tool)
			}
		}
		l.Skills = append(l.Skills, listedSkill{
			Name: e.Name, Description: e.Description, WhenToUse: s.WhenToUse,
			AllowedTools: tools, Restricted: s.AllowedTools != nil, ArgumentHint: s.ArgumentHint,
			UserInvocable: s.UserInvocable, ModelInvocable: s.ModelInvocable,
			Priority: s.Priority, Model: s.Model, Triggers: orEmpty(s.Triggers),
			Source: e.Source, Path: s.Path, Server: e.Server, Hides: e.Hides,
		})
	}
	return l
}

func (a *app) printCatalog(c *catalog.Catalog) {
	p := paletteFor(a.stdout)
	var skills, tools [][]string
	for e := range c.All("") {
		if e.Kind == route.Tool {
			tools = append(tools, []string{p.bold(e.Name), cell(e.Description)})
			continue
		}
		source := string(e.Source)
		if e.Server != "" {
			source += ":" + cell(e.Server)
		}
		skills = append(skills, []string{p.bold(cell(e.Name)), p.dim(source), cell(e.Description)})
		for _, path := range e.Hides {
			skills = append(skills, []string{"", "", p.dim("hides " + cell(path))})
		}
	}

	a.printf("%s\n", plain.Count(c.Skills, "skill"))
	a.printTable("  ", skills)
	a.printf("\n%s\n", plain.Count(c.Tools, "tool"))
	a.printTable("  ", tools)
}
