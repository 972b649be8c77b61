package setup

import (
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/skill"
)

// skillsIn returns the skills that a host finds in the user's folders, and in
// the folders of these names in the home and in the project.
func (p *planner) skillsIn(userFolders []string, names ...string) []*skill.Skill {
	for _, name := range names {
		userFolders = append(userFolders, under(filepath.Join(config.Home(), name), p.projects(), name)...)
	}
	var skills []*skill.Skill
	seen := map[string]bool{}
	for _, folder := range userFolders {
		found, problems := skill.Discover(folder, nil)
		for _, problem := range problems {
			if problem.Severity == skill.Error && filepath.Base(problem.Path) == "SKILL.md" {
				p.todo("mend %s, which the gateway cannot load: `skillgate lint` says why", tilde(problem.Path))
			}
		}
		for _, s := range found {
			if s.Dir != "" && !seen[s.Name] { // hosts read no single files
				skills, seen[s.Name] = append(skills, s), true
			}
		}
	}
	return skills
}

// hideIndex makes the edits that take these skills out of the host's index.
func (p *planner) hideIndex(skills []*skill.Skill, edits func()) {
	before := len(p.report.Changes)
	p.part("replace the skill index with the compact guide", "the compact guide replaces the skill index", edits)
	if len(p.report.Changes) == before {
		return
	}
	p.report.Saving.Skills = len(skills)
	p.report.Saving.Bytes += indexSize(p.host, skills)
}

// indexSize estimates the bytes that a host's index spends on these skills.
func indexSize(h host.Host, skills []*skill.Skill) int {
	var names, descriptions, paths int
	for _, s := range skills {
		names, descriptions, paths = names+len(s.Name), descriptions+len(s.Description), paths+len(s.Path)
	}
	switch h.Name {
	case host.Claude:
		const budget = 8000 // it cuts descriptions to 1% of the context
		return names + min(descriptions, budget)
	case host.Codex:
		return 2*names + len(skills)*len("- : (file: r0//SKILL.md)\n")
	}
	const markup = 100
	return names + descriptions + paths + len(skills)*markup
}

// disableSkills keeps the gateway from offering these skills in this host.
func (p *planner) disableSkills(project string, names ...string) {
	p.own.Add(p.scope(project, "disabledSkills"), names)
	if slices.Contains(names, "*") {
		p.todo(`to use skills through the gateway, take "*" out of disabledSkills in %s: %s's settings forbid them`, tilde(p.own.path), p.host.Title)
	}
}

// reachSkills has the gateway read folders that only this host did.
func (p *planner) reachSkills(folders ...string) {
	for _, folder := range folders {
		p.own.Add(p.scope("", "skillPaths"), []string{escape(filepath.ToSlash(tilde(folder)))})
	}
}
