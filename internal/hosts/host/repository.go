package host

import (
	"cmp"
	"os/exec"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/platform/paths"
)

// MainCheckout returns the root of the repository that dir is in. From a git
// worktree that is the root of the main checkout, and outside a repository it is dir.
func MainCheckout(dir string) string {
	dirs := config.ProjectDirs(dir)
	root := dirs[len(dirs)-1]
	return cmp.Or(config.MainCheckout(root), root)
}

// IsTracked reports whether git tracks a file, which so may come from anyone.
func IsTracked(path string) bool {
	path = paths.Resolve("", path)
	// The repository's own settings must not start a program.
	git := exec.Command("git", "-c", "core.fsmonitor=false", "ls-files", "--error-unmatch", "--", filepath.Base(path))
	git.Dir = filepath.Dir(path)
	return git.Run() == nil
}
