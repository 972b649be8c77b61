package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate"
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
		RunE: a.withLibrary(func(ctx context.Context, g *skillgate.Gateway, _ []string) error {
			if err := a.wait(ctx, g); err != nil {
				return err
			}
			if a.json {
				return a.printJSON(newListing(g))
			}
			a.printCatalog(g)
			a.noteHosts(g)
			for _, problem := range g.Check() {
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
	Name           string   `json:"name"`
	Description    string   `json:"description"`
	WhenToUse      string   `json:"when_to_use"`
	AllowedTools   []string `json:"allowed_tools"`
	Restricted     bool     `json:"restricted"`
	ArgumentHint   string   `json:"argument_hint"`
	UserInvocable  bool     `json:"user_invocable"`
	ModelInvocable bool     `json:"model_invocable"`
	Priority       int      `json:"priority"`
	Model          string   `json:"model"`
	Triggers       []string `json:"triggers"`
	Source         string   `json:"source"`
	Path           string   `json:"path"`
	Server         string   `json:"server,omitempty"`
	Hides          []string `json:"hides,omitempty"`
}

type listedTool struct {
	Name        string `json:"name"`
	Server      string `json:"server"`
	Tool        string `json:"tool"`
	Description string `json:"description"`
}

func newListing(g *skillgate.Gateway) listing {
	tools := g.Entries(skillgate.ToolKind)
	l := listing{[]listedSkill{}, make([]listedTool, 0, len(tools)), orEmpty(g.Check())}
	for _, e := range tools {
		l.Tools = append(l.Tools, listedTool{e.Name, e.Server, e.Tool, e.Description})
	}
	for _, e := range g.Entries(skillgate.SkillKind) {
		s := e.Skill
		allowed := append([]string{}, s.AllowedTools...)
		for _, tool := range s.Preapproved {
			if !slices.Contains(allowed, tool) {
				allowed = append(allowed, tool)
			}
		}
		l.Skills = append(l.Skills, listedSkill{
			Name: e.Name, Description: e.Description, WhenToUse: s.WhenToUse,
			AllowedTools: allowed, Restricted: s.AllowedTools != nil, ArgumentHint: s.ArgumentHint,
			UserInvocable: s.UserInvocable, ModelInvocable: s.ModelInvocable,
			Priority: s.Priority, Model: s.Model, Triggers: orEmpty(s.Triggers),
			Source: e.Source, Path: s.Path, Server: e.Server, Hides: e.Hides,
		})
	}
	return l
}

func (a *app) printCatalog(g *skillgate.Gateway) {
	p := paletteFor(a.stdout)
	var skills, tools [][]string
	skillCount := 0
	for _, e := range g.Entries("") {
		if e.Kind == skillgate.ToolKind {
			tools = append(tools, []string{p.bold(e.Name), cell(e.Description)})
			continue
		}
		skillCount++
		source := e.Source
		if e.Server != "" {
			source += ":" + cell(e.Server)
		}
		skills = append(skills, []string{p.bold(cell(e.Name)), p.dim(source), cell(e.Description)})
		for _, path := range e.Hides {
			skills = append(skills, []string{"", "", p.dim("hides " + cell(path))})
		}
	}

	a.printf("%s\n", plain.Count(skillCount, "skill"))
	a.printTable("  ", skills)
	a.printf("\n%s\n", plain.Count(len(tools), "tool"))
	a.printTable("  ", tools)
}
