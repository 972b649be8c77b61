package setup

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// maxFileSize leaves room for a host that keeps its history among its settings.
const maxFileSize = 512 << 20

// A File is a settings file as planned. One that is missing reads as empty.
type File struct {
	*edit.Doc
	Path    string
	Project string // the folder that it speaks for; "" for the user's files

	before []byte // nil if it is missing
	whole  *replacement
	edited bool
}

// Exists reports whether the file was there before this plan.
func (f *File) Exists() bool { return f.before != nil }

// Name returns the file's path, for people to read.
func (f *File) Name() string { return config.Tilde(f.Path) }

// Text returns the string at a path, or "".
func (f *File) Text(path ...string) string { return edit.Value[string](f.Doc, path...) }

// List returns the strings at a path, or nil.
func (f *File) List(path ...string) []string { return edit.Value[[]string](f.Doc, path...) }

// Is reports whether the value at a path is this JSON text, such as "false".
func (f *File) Is(value string, path ...string) bool { return string(f.Get(path...)) == value }

func (f *File) content() []byte {
	if f.whole != nil {
		return f.whole.New
	}
	return f.Bytes()
}

func (f *File) edits() int {
	if f.whole != nil && !bytes.Equal(f.whole.New, f.before) {
		return 1
	}
	return len(f.Changes())
}

// files are the files that one host's plan has read. The first failure is
// kept, and fails the plan.
type files struct {
	earlier []write // by the hosts planned before this one
	byPath  map[string]*File
	opened  []*File
	edited  []*File // in the order of their first edits, which is the order of writing

	err             error
	failedInProject bool
}

func newFiles(earlier []write) files { return files{earlier: earlier, byPath: map[string]*File{}} }

// Open returns the user's file at path.
func (all *files) Open(path string) *File { return all.OpenIn("", path) }

// OpenIn returns a file of a project, by its path in it.
func (all *files) OpenIn(project, path string) *File {
	f, err := all.load(project, filepath.Join(project, path))
	all.Fail(err)
	if err != nil && project != "" {
		all.failedInProject = true
	}
	return f
}

// Peek is OpenIn for a file that setup only reads, and can do without.
func (all *files) Peek(project, path string) *File {
	if !filepath.IsAbs(filepath.Join(project, path)) {
		return &File{Doc: emptyDoc(path)} // outside a project
	}
	f, _ := all.load(project, filepath.Join(project, path))
	return f
}

func (all *files) load(project, path string) (*File, error) {
	if f := all.byPath[path]; f != nil {
		return f, nil
	}
	f := &File{Path: path, Project: project}
	var err error
	if f.before, err = all.read(path); err == nil {
		f.Doc, err = edit.Parse(f.Name(), f.before)
	}
	if err != nil {
		f.Doc = emptyDoc(path)
		return f, err
	}
	all.byPath[path] = f
	all.opened = append(all.opened, f)
	return f, nil
}

func emptyDoc(path string) *edit.Doc {
	doc, _ := edit.Parse(path, nil) // nothing is valid in every syntax
	return doc
}

// Put plans a file that is all Skillgate's. Without content it is deleted.
func (all *files) Put(path string, content []byte) {
	before, err := all.read(path)
	all.Fail(err)
	all.opened = append(all.opened, &File{Doc: emptyDoc(path), Path: path, before: before, whole: &replacement{before, content}})
}

func (all *files) read(path string) ([]byte, error) {
	for _, w := range slices.Backward(all.earlier) {
		if w.Path == path {
			return w.content, nil
		}
	}
	return readFile(path)
}

// Fail leaves the host alone, if err is not nil.
func (all *files) Fail(err error) {
	if all.err == nil {
		all.err = err
	}
}

// Edit runs edits and reports whether they changed anything. Files are edited
// only inside it, or inside [Planner.Part].
func (all *files) Edit(edits func()) bool {
	before := all.countEdits()
	edits()
	for _, f := range all.opened {
		if f.edits() > 0 && !f.edited {
			f.edited = true
			all.edited = append(all.edited, f)
			all.Fail(writable(f.Path))
		}
		all.Fail(f.Err())
	}
	return all.countEdits() > before
}

// EditTogether is Edit for an edit of each of many servers. See [edit.Doc.Together].
func (all *files) EditTogether(edits func()) {
	for _, f := range all.opened {
		inner := edits
		edits = func() { f.Together(inner) }
	}
	all.Edit(edits)
}

func (all *files) countEdits() int {
	n := 0
	for _, f := range all.opened {
		n += f.edits()
	}
	return n
}

// writable refuses what an atomic write would replace against the user's will.
func writable(path string) error {
	info, err := os.Stat(path)
	if _, missing := os.Lstat(path); err != nil && missing == nil {
		return fmt.Errorf("%s: a link to a file that does not exist", config.Tilde(path))
	}
	if err == nil && info.Mode().Perm()&0o200 == 0 {
		return fmt.Errorf("%s: the file is read-only", config.Tilde(path))
	}
	return nil
}

// readFile returns nil for a missing file, and never for an empty one.
func readFile(path string) ([]byte, error) {
	data, err := store.ReadFile(path, maxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// FirstIn returns the first of a project's files that exists, or else the first.
func (all *files) FirstIn(project string, paths ...string) *File {
	i := slices.IndexFunc(paths, func(path string) bool { return Exists(filepath.Join(project, path)) })
	return all.OpenIn(project, paths[max(i, 0)])
}
