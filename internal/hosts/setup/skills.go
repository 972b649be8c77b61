package setup

import (
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/plugin"
	"github.com/skillgate/skillgate/skill"
)

type foundSkills struct {
	skills   []*skill.Skill
	problems []skill.Problem
}

// Skills returns the skills in the host's [Index].
func (p *Planner) Skills() []*skill.Skill {
	var skills []*skill.Skill
	seen := map[string]bool{}
	for _, folder := range indexOf(p.Host, p.Dir).Folders {
		found, ok := p.skills[folder]
		if !ok {
			found.skills, found.problems = skill.Discover(folder, nil)
			p.skills[folder] = found
		}
		for _, problem := range found.problems {
			if problem.Severity == skill.Error && filepath.Base(problem.Path) == "SKILL.md" {
				p.ToDo("mend %s, which the gateway cannot load: `skillgate lint` says why", config.Tilde(problem.Path))
			}
		}
		for _, s := range found.skills {
			if s.Dir != "" && !seen[s.Name] { // hosts read no single files
				skills = append(skills, s)
				seen[s.Name] = true
			}
		}
	}
	return skills
}

// ReplaceIndex makes the edits that take the host's index of skills away.
func (p *Planner) ReplaceIndex(edits func()) {
	p.Skills() // for those that cannot be loaded
	p.Part("replace the skill index with the guide", "the guide replaces the skill index", edits)
	p.report.forecast.replacesIndex = true
}

// DisableSkills keeps the gateway from offering these skills in this host.
func (p *Planner) DisableSkills(project string, names ...string) {
	p.own.Add(p.scope(project, "disabledSkills"), names)
	p.report.forecast.disabledSkills = append(p.report.forecast.disabledSkills, names...)
	if slices.Contains(names, "*") {
		p.ToDo(`to use skills through the gateway, take "*" out of disabledSkills in %s: %s's settings forbid them`, p.own.Name(), p.Host.Title)
	}
}

// ReachSkills has the gateway read folders that only this host did.
func (p *Planner) ReachSkills(folders ...string) {
	for _, folder := range folders {
		p.report.forecast.skillFolders = append(p.report.forecast.skillFolders, folder)
		p.own.Add(p.scope("", "skillPaths"), []string{plugin.Literal(filepath.ToSlash(config.Tilde(folder)))})
	}
}
