package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// A checkout is a source's files on disk.
type checkout struct {
	dir    string // without links
	commit string // empty for a folder
	// modes are git's, for all but plain files. Windows has them nowhere else.
	modes map[string]string
}

// Git's modes.
const (
	executableMode = "100755"
	linkMode       = "120000"
	submoduleMode  = "160000"
)

// relative returns a path in the checkout as a Source has it.
func (c checkout) relative(path string) string {
	return strings.TrimPrefix(filepath.ToSlash(strings.TrimPrefix(path, c.dir)), "/")
}

// shorten takes the temporary folder out of an error's paths.
func (c checkout) shorten(err error) error {
	if c.commit == "" {
		return err
	}
	return errors.New(strings.ReplaceAll(err.Error(), c.dir+string(filepath.Separator), ""))
}

// isSubmodule reports whether a folder stands for a repository that is not there.
func (c checkout) isSubmodule(dir string) bool {
	name := c.relative(dir)
	if c.commit != "" {
		return c.modes[name] == submoduleMode
	}
	modules, _ := store.ReadFile(filepath.Join(c.dir, ".gitmodules"), skillfile.MaxSize) // most folders have none
	return slices.Contains(strings.Fields(string(modules)), name) && !exists(filepath.Join(dir, ".git"))
}

// verbatim keeps a repository's own attributes from running a filter or changing bytes.
const verbatim = "* -text -eol -filter -ident -working-tree-encoding\n"

// fetch checks out one revision under scratch, with the user's git and so the user's credentials.
func fetch(ctx context.Context, scratch, url, revision string) (checkout, error) {
	repo := repository{url: url, gitDir: filepath.Join(scratch, "git")}
	tree := filepath.Join(scratch, "tree", repositoryName(url))
	if err := errors.Join(os.MkdirAll(tree, 0o700), os.MkdirAll(filepath.Join(repo.gitDir, "info"), 0o700)); err != nil {
		return checkout{}, err
	}
	if err := os.WriteFile(filepath.Join(repo.gitDir, "info", "attributes"), []byte(verbatim), 0o600); err != nil {
		return checkout{}, err
	}
	if _, err := repo.git(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return checkout{}, err
	}
	commit, err := repo.download(ctx, cmp.Or(revision, "HEAD"))
	if err != nil {
		return checkout{}, err
	}
	if _, err := repo.git(ctx, "--work-tree", tree, "read-tree", "--reset", "-u", "--no-recurse-submodules", commit); err != nil {
		return checkout{}, err
	}
	modes, err := repo.modes(ctx, commit)
	if err != nil {
		return checkout{}, err
	}
	tree, err = filepath.EvalSymlinks(tree)
	return checkout{tree, commit, modes}, err
}

func (r repository) modes(ctx context.Context, commit string) (map[string]string, error) {
	listing, err := r.git(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	modes := map[string]string{}
	for entry := range strings.SplitSeq(listing, "\x00") {
		mode, _, _ := strings.Cut(entry, " ")
		if _, name, ok := strings.Cut(entry, "\t"); ok && mode != "100644" {
			modes[name] = mode
		}
	}
	return modes, err
}

// repositoryName is the folder of a clone, which names a skill at its root that has no name of its own.
func repositoryName(url string) string {
	url = strings.TrimSuffix(strings.TrimRight(url, `/\`), ".git")
	return cmp.Or(folderName(url[strings.LastIndexAny(url, `/\:`)+1:]), "skill")
}

type repository struct{ url, gitDir string }

// download fetches a revision and returns its commit.
func (r repository) download(ctx context.Context, revision string) (string, error) {
	fetch := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}
	name := "FETCH_HEAD"
	_, err := r.git(ctx, append(fetch, "--depth=1", "--", r.url, revision)...)
	if err != nil && isHex(revision) {
		// No server finds an abbreviated commit, and some offer only branches and tags.
		name = revision
		_, err = r.git(ctx, append(fetch, "--", r.url, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")...)
	}
	if err != nil {
		return "", err
	}
	commit, err := r.git(ctx, "rev-parse", "--verify", "--quiet", name+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("it has no commit %s", revision)
	}
	return commit, nil
}

func isHex(text string) bool { return text != "" && strings.Trim(text, "0123456789abcdef") == "" }

func (r repository) git(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"--git-dir", r.gitDir, "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=", "-c", "protocol.ext.allow=never",
		"-c", "gc.auto=0", "-c", "maintenance.auto=false",
	}, args...)...)
	cmd.Env = gitEnvironment()
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if failed, ok := errors.AsType[*exec.ExitError](err); ok && len(failed.Stderr) > 0 {
		message := strings.ReplaceAll(string(failed.Stderr), r.url, Source{URL: r.url}.String())
		return "", fmt.Errorf("git: %s", strings.TrimSpace(message))
	}
	return strings.TrimSpace(string(out)), err
}

// gitEnvironment leaves out what, inside a git hook, would turn a command on another repository or folder.
func gitEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}, name)
	})
}
