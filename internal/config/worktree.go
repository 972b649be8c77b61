package config

import (
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/internal/platform/paths"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// MainCheckout returns the root of the checkout of which root is a git
// worktree, or "" if it is none.
func MainCheckout(root string) string {
	marker := filepath.Join(root, ".git")
	gitDir := pathIn(marker, "gitdir:")
	if filepath.Base(filepath.Dir(gitDir)) != "worktrees" {
		return ""
	}
	// Any folder can claim to be a worktree, so the repository has to agree.
	if pathIn(filepath.Join(gitDir, "gitdir"), "") != paths.Resolve("", marker) {
		return ""
	}
	repository := filepath.Dir(filepath.Dir(gitDir))
	if filepath.Base(repository) != ".git" {
		return "" // a bare repository has no checkout
	}
	return filepath.Dir(repository)
}

// pathIn returns where the path in one of git's small files leads, or "".
func pathIn(file, prefix string) string {
	content, err := store.ReadFile(file, 1<<20)
	path, ok := strings.CutPrefix(string(content), prefix)
	if err != nil || !ok {
		return ""
	}
	return paths.Resolve(filepath.Dir(file), strings.TrimSpace(path))
}

// A checkout pairs a worktree with its main checkout. The zero value is no worktree.
type checkout struct{ worktree, main string }

func checkoutAt(root string) checkout { return checkout{root, MainCheckout(root)} }

// inMain returns the folder of the main checkout that stands for a folder of the worktree.
func (c checkout) inMain(dir string) (twin string, ok bool) {
	rel, ok := paths.Under(c.worktree, dir)
	return filepath.Join(c.main, rel), ok && c.main != ""
}

// inWorktree is the reverse of inMain. A folder outside the main checkout stays as it is.
func (c checkout) inWorktree(dir string) string {
	if rel, ok := paths.Under(c.main, paths.Resolve("", dir)); ok && c.main != "" {
		return filepath.Join(c.worktree, rel)
	}
	return dir
}
