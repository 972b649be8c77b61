package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/internal/core/policy"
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
}

// Hosts returns the names of the coding agents that Skillgate knows.
func Hosts() []string {
	return []string{"claude", "codex", "opencode", "gemini", "cursor", "vscode", "crush"}
}

// hostProjectFolders returns the project folders that a host reads beyond the
// common ones. Where the guide replaces its index, they must stay reachable.
func hostProjectFolders(host string) []string {
	switch host {
	case "codex":
		return []string{".codex/skills"}
	case "opencode":
		return []string{".opencode/skills", ".opencode/skill"}
	case "gemini":
		return []string{".gemini/skills"}
	case "cursor":
		return []string{".cursor/skills", ".codex/skills"}
	case "vscode":
		return []string{".github/skills"}
	case "crush":
		return []string{".crush/skills", ".cursor/skills"}
	}
	return nil
}

// UserSkillDir is where the user's own skills go.
func UserSkillDir() string { return filepath.Join(UserConfigDir(), "sage", "skills") }

func userFolders() []string {
	home, xdgConfig := Home(), UserConfigDir()
	return []string{
		UserSkillDir(),
		filepath.Join(home, ".agents", "skills"),
		filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "skills"),
		filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "skills"),
		filepath.Join(xdgConfig, "opencode", "skills"),
		filepath.Join(xdgConfig, "opencode", "skill"),
		filepath.Join(home, ".opencode", "skills"),
		filepath.Join(home, ".opencode", "skill"),
		filepath.Join(home, ".gemini", "skills"),
		filepath.Join(home, ".cursor", "skills"),
		filepath.Join(home, ".copilot", "skills"),
		filepath.Join(xdgConfig, "agents", "skills"),
		filepath.Join(xdgConfig, "crush", "skills"),
	}
}

func (c *Config) chooseRoots(o Options, projectDirs []string) error {
	roots, err := namedRoots(c.Dir, o.SkillDirs)
	if err != nil {
		return err
	}
	if len(roots) == 0 {
		roots, c.BuiltinSkills = defaultRoots(projectDirs, o.Host, c.skillPaths), true
	}
	extra, err := namedRoots(c.Dir, o.ExtraSkillDirs)
	extra = slices.DeleteFunc(extra, func(e Root) bool {
		return slices.ContainsFunc(roots, func(root Root) bool { return policy.Inside(root.Path, "", e.Path) })
	})
	c.SkillRoots = append(extra, roots...)
	return err
}

// defaultRoots returns the project's roots and then the user's.
func defaultRoots(projectDirs []string, host string, skillPaths []string) []Root {
	user := userFolders()
	folders := append([]string{".sage/skills", ".agents/skills", ".claude/skills"}, hostProjectFolders(host)...)

	var roots []Root
	for _, dir := range projectDirs {
		for _, folder := range folders {
			// Working in the home folder does not make the user's skills a project's.
			if path := filepath.Join(dir, folder); !slices.Contains(user, path) {
				roots = append(roots, Root{path, Project})
			}
		}
	}
	for _, path := range append(user, skillPaths...) {
		roots = append(roots, Root{path, User})
	}
	return roots
}

// namedRoots returns the roots that the user named.
func namedRoots(base string, dirs []string) ([]Root, error) {
	roots := make([]Root, len(dirs))
	for i, dir := range dirs {
		roots[i] = Root{absolute(base, dir), User}
		if _, err := os.Stat(roots[i].Path); err != nil {
			return nil, fmt.Errorf("skills folder: %w", err)
		}
	}
	return roots, nil
}
