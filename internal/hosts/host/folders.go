package host

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/platform/paths"
	"github.com/skillgate/skillgate/skill"
)

// SystemPath returns an administrator's file or folder for this system.
// SKILLGATE_SYSTEM_ROOT puts them all under one folder, as the Linux paths.
func SystemPath(linux, mac, windows string) string {
	if root := os.Getenv("SKILLGATE_SYSTEM_ROOT"); root != "" {
		return filepath.Join(root, linux)
	}
	switch runtime.GOOS {
	case "darwin":
		return mac
	case "windows":
		return windows
	}
	return linux
}

// InProject returns the path of each name in dir, and in each folder above it
// up to the root of its repository. The nearest come first.
func InProject(dir string, names ...string) []string {
	var found []string
	for _, parent := range config.ProjectDirs(dir) {
		for _, name := range names {
			found = append(found, filepath.Join(parent, name))
		}
	}
	return found
}

// HasSkill reports whether one of the folders holds a skill in a subfolder of this name.
func HasSkill(folders []string, name string) bool {
	for _, folder := range folders {
		if _, err := os.Stat(filepath.Join(folder, name, "SKILL.md")); err == nil {
			return true
		}
	}
	return false
}

// ReachesSkill reports whether a host that searches the folders at any depth
// finds a skill. It may find it by another path than the catalog did.
func ReachesSkill(folders []string, s *skill.Skill) bool {
	for _, folder := range folders {
		if strings.HasPrefix(s.Dir, folder+string(filepath.Separator)) {
			return true
		}
	}
	return s.Dir != "" && HasSkill(folders, s.Alias)
}

// IsPluginsIn reports whether a skill is one of a plugin that is installed in a host's folder.
func IsPluginsIn(folder string, s *skill.Skill) bool {
	return s.Plugin != "" && paths.Inside(folder, "", s.Dir)
}

// ProjectLayers is like [InProject], but the nearest come last, as they override the others.
func ProjectLayers(dir string, names ...string) []string {
	var found []string
	for _, parent := range slices.Backward(config.ProjectDirs(dir)) {
		for _, name := range names {
			found = append(found, filepath.Join(parent, name))
		}
	}
	return found
}
