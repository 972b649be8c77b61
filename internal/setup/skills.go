package setup

import (
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/skill"
)

// indexEntryBytes is about what a host's index spends on a skill besides its name, description and path.
const indexEntryBytes = 25

// skillsIn returns the skills that a host finds in the user's folders, and in
// the folders of these names in the home and in the project.
func (p *planner) skillsIn(userFolders []string, names ...string) []*skill.Skill {
	for _, name := range names {
		userFolders = append(userFolders, under(filepath.Join(config.Home(), name), p.projects(), name)...)
	}
	var skills []*skill.Skill
	seen := map[string]bool{}
	for _, folder := range userFolders {
		found, _ := skill.Discover(folder, nil) // `skillgate status` reports the broken ones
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
	for _, s := range skills {
		p.report.Saving.Skills++
		p.report.Saving.Bytes += indexEntryBytes + len(s.Name) + len(s.Description) + len(s.Path)
	}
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
