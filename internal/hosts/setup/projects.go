package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/platform/paths"
)

// ProjectsOf returns the folders whose settings apply in dir, outermost first.
func ProjectsOf(dir string) []string {
	dirs := slices.DeleteFunc(config.ProjectDirs(dir), HoldsHome)
	slices.Reverse(dirs)
	return dirs
}

// Projects returns the folders whose settings apply in the working folder, outermost first.
func (m *machine) Projects() []string { return slices.Clone(m.projects) }

// ProjectFiles returns the files of these names that exist: in the working
// folder's project, and in the other projects that the host knows.
func (p *Planner) ProjectFiles(known []string, names ...string) []*File {
	var found []*File
	for _, name := range names {
		for _, dir := range p.projects {
			found = append(found, p.OpenIn(dir, name))
		}
		for _, dir := range known {
			if !p.Sharing && filepath.IsAbs(dir) && Exists(filepath.Join(dir, name)) && p.isElsewhere(dir) {
				found = append(found, p.Peek(dir, name))
			}
		}
	}
	return slices.DeleteFunc(found, func(f *File) bool { return !f.Exists() })
}

func (m *machine) isElsewhere(dir string) bool {
	return !HoldsHome(dir) && !slices.Contains(m.projects, realPath(dir))
}

// HoldsHome reports whether dir is the home folder or above it, and so no one project.
func HoldsHome(dir string) bool { return paths.Inside(dir, "", config.Home()) }

// encloses reports whether what holds in the project outer also holds in inner. The user's scope is "".
func encloses(outer, inner string) bool {
	rest, ok := strings.CutPrefix(filepath.ToSlash(inner), filepath.ToSlash(outer))
	return outer == "" || ok && (rest == "" || rest[0] == '/')
}

// IsTracked reports whether git tracks a file.
func (m *machine) IsTracked(path string) bool {
	tracked, known := m.tracked[path]
	if !known {
		tracked = host.IsTracked(path)
		m.tracked[path] = tracked
	}
	return tracked
}

// isCommitted reports whether a file is in the last commit of its repository.
func isCommitted(path string) bool {
	git := exec.Command("git", "cat-file", "-e", "HEAD:./"+filepath.Base(path))
	git.Dir = filepath.Dir(path)
	return git.Run() == nil
}

// Exists reports whether there is a file or a folder at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
