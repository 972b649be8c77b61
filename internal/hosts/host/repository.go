package host

import (
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/platform/paths"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// MainCheckout returns the root of the repository that dir is in. From a git
// worktree that is the root of the main checkout, and outside a repository it is dir.
func MainCheckout(dir string) string {
	dirs := config.ProjectDirs(dir)
	root := dirs[len(dirs)-1]
	own := followPointer(filepath.Join(root, ".git"), "gitdir:")
	if own == "" {
		return root
	}
	common := followPointer(filepath.Join(own, "commondir"), "")
	// Any folder can claim to be a worktree, so the repository must point back to it.
	back := followPointer(filepath.Join(own, "gitdir"), "")
	if common == "" || back != paths.Resolve(root, ".git") || filepath.Dir(own) != filepath.Join(common, "worktrees") {
		return root
	}
	if filepath.Base(common) != ".git" { // a bare repository
		return common
	}
	return filepath.Dir(common)
}

// followPointer returns the path that one of git's small files holds, or "".
func followPointer(file, prefix string) string {
	const limit = 1 << 20
	data, err := store.ReadFile(file, limit)
	if err != nil {
		return ""
	}
	target := strings.TrimSpace(strings.TrimPrefix(string(data), prefix))
	return paths.Resolve(filepath.Dir(file), target)
}

// IsTracked reports whether git tracks a file, which so may come from anyone.
func IsTracked(path string) bool {
	path = paths.Resolve("", path)
	// The repository's own settings must not start a program.
	git := exec.Command("git", "-c", "core.fsmonitor=false", "ls-files", "--error-unmatch", "--", filepath.Base(path))
	git.Dir = filepath.Dir(path)
	return git.Run() == nil
}
