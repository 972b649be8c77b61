package skill

import (
	"embed"
	"io/fs"
)

//go:embed builtin
var builtin embed.FS

// Builtin returns the skills that ship with Skillgate. They are not on disk,
// and their paths have the form "builtin/<name>/SKILL.md".
func Builtin() []*Skill {
	// The files are compiled in, and a test loads them.
	paths, _ := fs.Glob(builtin, "builtin/*/SKILL.md")
	skills := make([]*Skill, len(paths))
	for i, path := range paths {
		data, _ := builtin.ReadFile(path)
		skills[i], _ = Parse(path, data)
	}
	return skills
}
