package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/internal/platform/paths"
)

// A Source says where a skill comes from.
type Source string

// The sources, in order of precedence.
const (
	Project Source = "project"
	User    Source = "user"
	MCP     Source = "mcp"
	Builtin Source = "builtin"
)

// A Root is a folder that is searched for skills.
type Root struct {
	Path   string
	Source Source
	Plugin string // if set, its skills are named plugin:name
	// PluginRoot is the plugin's own folder, where its skills find the files that they share.
	PluginRoot string
}

// A Host is what the configuration must know of a coding agent.
type Host struct {
	Name string
	// UserSkills are the folders where it keeps the user's skills. Every host gets those of all.
	UserSkills []string
	// ProjectSkills are the folders that it reads in a project, and so must stay reachable from it.
	ProjectSkills []string
	// SharedProjectSkills are those in a project that every host gets.
	SharedProjectSkills []string
}

func hostNames(hosts []Host) []string {
	names := make([]string, len(hosts))
	for i, h := range hosts {
		names[i] = h.Name
	}
	return names
}

// UserSkillDir is where the user's own skills go.
func UserSkillDir() string { return filepath.Join(UserConfigDir(), "sage", "skills") }

func userFolders(hosts []Host) []string {
	folders := []string{UserSkillDir(), filepath.Join(Home(), ".agents", "skills")}
	for _, h := range hosts {
		folders = append(folders, h.UserSkills...)
	}
	return folders
}

func projectFolders(o Options) []string {
	folders := []string{".sage/skills", ".agents/skills"}
	var own []string
	for _, h := range o.Hosts {
		folders = append(folders, h.SharedProjectSkills...)
		if h.Name == o.Host {
			own = h.ProjectSkills
		}
	}
	return append(folders, own...)
}

func (c *Config) chooseRoots(o Options, projectDirs []string) error {
	roots, err := namedRoots(c.Dir, o.SkillDirs)
	if err != nil {
		return err
	}
	if len(roots) == 0 {
		roots = defaultRoots(o, projectDirs, c.skillPaths)
		c.BuiltinSkills = true
	}
	extra, err := namedRoots(c.Dir, o.ExtraSkillDirs)
	extra = slices.DeleteFunc(extra, func(e Root) bool {
		return slices.ContainsFunc(roots, func(root Root) bool { return paths.Inside(root.Path, "", e.Path) })
	})
	c.SkillRoots = append(extra, roots...)
	return err
}

// defaultRoots returns the project's roots and then the user's.
func defaultRoots(o Options, projectDirs, skillPaths []string) []Root {
	user := userFolders(o.Hosts)
	folders := projectFolders(o)

	var roots []Root
	for _, dir := range projectDirs {
		for _, folder := range folders {
			// Working in the home folder does not make the user's skills a project's.
			if path := filepath.Join(dir, folder); !slices.Contains(user, path) {
				roots = append(roots, Root{Path: path, Source: Project})
			}
		}
	}
	for _, path := range append(user, skillPaths...) {
		roots = append(roots, Root{Path: path, Source: User})
	}
	return roots
}

// namedRoots returns the roots that the user named.
func namedRoots(base string, dirs []string) ([]Root, error) {
	roots := make([]Root, len(dirs))
	for i, dir := range dirs {
		roots[i] = Root{Path: absolute(base, dir), Source: User}
		if _, err := os.Stat(roots[i].Path); err != nil {
			return nil, fmt.Errorf("skills folder: %w", err)
		}
	}
	return roots, nil
}
