package setup

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/edit"
)

// A file is a settings file as planned. One that is missing reads as empty.
type file struct {
	*edit.Doc
	path    string
	project string // the folder that it speaks for; "" for the user's files
	before  []byte // nil if it is missing
	whole   []byte // if setup writes all of it
}

func (f *file) exists() bool { return f.before != nil }

func (f *file) content() []byte {
	if f.whole != nil {
		return f.whole
	}
	return f.Bytes()
}

func (f *file) edits() int {
	if f.whole != nil && !bytes.Equal(f.whole, f.before) {
		return 1
	}
	return len(f.Changes())
}

// Short reads of the values that settings are mostly made of.
func (f *file) text(path ...string) string   { return edit.Value[string](f.Doc, path...) }
func (f *file) list(path ...string) []string { return edit.Value[[]string](f.Doc, path...) }
func (f *file) is(value string, path ...string) bool {
	return string(f.Get(path...)) == value
}

// files are the files that one host's plan has read. The first failure is
// kept, and fails the plan.
type files struct {
	earlier []write // by the hosts planned before this one
	opened  []*file
	edited  []*file // in the order of their first edits, which is the order of writing
	err     error
}

// open returns the user's file at path.
func (all *files) open(path string) *file { return all.openIn("", path) }

// openIn returns a file of a project, by its path in it.
func (all *files) openIn(project, path string) *file {
	f, err := all.load(project, filepath.Join(project, path))
	all.fail(err)
	return f
}

// peek is openIn for another project, whose broken file its host ignores too.
func (all *files) peek(project, path string) *file {
	f, _ := all.load(project, filepath.Join(project, path))
	return f
}

func (all *files) load(project, path string) (*file, error) {
	if i := slices.IndexFunc(all.opened, func(f *file) bool { return f.path == path }); i >= 0 {
		return all.opened[i], nil
	}
	f := &file{path: path, project: project}
	var err error
	if f.before, err = all.read(path); err == nil {
		f.Doc, err = edit.Parse(tilde(path), f.before)
	}
	if err != nil {
		f.Doc, _ = edit.Parse(path, nil)
		return f, err
	}
	all.opened = append(all.opened, f)
	return f, nil
}

// put plans a file that is all Skillgate's.
func (all *files) put(path string, content []byte) {
	before, err := all.read(path)
	all.fail(err)
	empty, _ := edit.Parse(path, nil)
	all.opened = append(all.opened, &file{Doc: empty, path: path, before: before, whole: content})
}

func (all *files) read(path string) ([]byte, error) {
	for _, w := range slices.Backward(all.earlier) {
		if w.Path == path {
			return w.content, nil
		}
	}
	return readFile(path)
}

func (all *files) fail(err error) {
	if all.err == nil {
		all.err = err
	}
}

// changedBy runs edits and reports whether they changed anything.
func (all *files) changedBy(edits func()) bool {
	count := func() (n int) {
		for _, f := range all.opened {
			n += f.edits()
		}
		return n
	}
	before := count()
	edits()
	for _, f := range all.opened {
		if f.edits() > 0 && !slices.Contains(all.edited, f) {
			all.edited = append(all.edited, f)
			all.fail(writable(f.path))
		}
		all.fail(f.Err())
	}
	return count() > before
}

// writable refuses what an atomic write would replace against the user's will.
func writable(path string) error {
	info, err := os.Stat(path)
	if _, missing := os.Lstat(path); err != nil && missing == nil {
		return fmt.Errorf("%s: a link to a file that does not exist", tilde(path))
	}
	if err == nil && info.Mode().Perm()&0o200 == 0 {
		return fmt.Errorf("%s: the file is read-only", tilde(path))
	}
	return nil
}

// readFile returns nil for a missing file, and never for an empty one.
func readFile(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// systemPath returns where a host keeps an administrator's files on this system.
// SKILLGATE_SYSTEM_ROOT puts them all under a folder, as the Linux paths.
func systemPath(linux, mac, windows string) string {
	switch root := os.Getenv("SKILLGATE_SYSTEM_ROOT"); {
	case root != "":
		return filepath.Join(root, linux)
	case runtime.GOOS == "darwin":
		return mac
	case runtime.GOOS == "windows":
		return windows
	}
	return linux
}

// tilde shortens a path in the home folder, for people to read.
func tilde(path string) string {
	if rest, ok := strings.CutPrefix(path, config.Home()+string(filepath.Separator)); ok {
		return filepath.Join("~", rest)
	}
	return path
}
