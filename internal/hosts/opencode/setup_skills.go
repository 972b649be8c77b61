package opencode

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/setup"
)

func (installer) Index(dir string) setup.Index {
	inEach := []string{".opencode/skills", ".opencode/skill", ".agents/skills", ".claude/skills"}
	folders := append(host.InProject(dir, inEach...), filepath.Join(folder(), "skills"), filepath.Join(folder(), "skill"))
	for _, name := range inEach {
		folders = append(folders, filepath.Join(config.Home(), name))
	}
	return setup.Index{Folders: folders, Size: setup.TaggedSize}
}

// replaceIndex denies OpenCode's own skill tool, which takes its index away too.
func (a *adapter) replaceIndex() {
	path := edit.Path{"permission", "skill"}
	denied := a.config.Text(path...) == "deny"
	if !denied && slices.ContainsFunc(a.layers, choosesSkills) || slices.ContainsFunc(a.layers, bringsOwnSkills) {
		a.InEffect("OpenCode keeps its skill index, since its settings choose among skills or bring their own")
		return
	}

	a.ReplaceIndex(func() {
		if denied && !a.Inherited() && !a.Wrote(a.config, path) {
			a.DisableSkills("", "*")
		}
		for _, f := range a.layers {
			a.ReachSkills(f.List("skills", "paths")...)
		}
		if forAll := a.config.Text("permission"); forAll != "" {
			a.config.Set(edit.Path{"permission"}, setup.Object("*", forAll))
		}
		a.config.Set(path, "deny")
	})
}

// choosesSkills reports whether one of the user's files has a rule for skills, which setup's would replace.
func choosesSkills(f *setup.File) bool {
	return f.Project == "" && f.Get("permission", "skill") != nil
}

// bringsOwnSkills reports whether a file adds skills from the network, or by a path that depends on the project.
func bringsOwnSkills(f *setup.File) bool {
	return f.Get("skills", "urls") != nil || slices.ContainsFunc(f.List("skills", "paths"), func(path string) bool {
		return f.Project != "" || !filepath.IsAbs(path) && !strings.HasPrefix(path, "~")
	})
}
