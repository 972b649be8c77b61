package skillfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/platform/parallel"
	"github.com/skillgate/skillgate/internal/platform/paths"
)

const (
	// Name is the file that makes a folder a skill. It is found in any letter case.
	Name = "SKILL.md"
	// Staging is the folder in a skills root where installs are prepared. It is never searched.
	Staging = ".skillgate-staging"

	maxFolders = 200_000
)

// IsIgnored reports whether a folder holds tooling rather than skills or their files.
func IsIgnored(name string) bool {
	switch name {
	case ".git", ".hg", ".svn", "node_modules", ".venv", "__pycache__", Staging:
		return true
	}
	return false
}

// HoldsExamples reports whether a folder's name says that the skills in it are not for use.
func HoldsExamples(folder string) bool {
	switch strings.TrimSuffix(strings.Trim(strings.ToLower(folder), "._"), "s") {
	case "example", "sample", "demo", "template", "fixture", "testdata", "test", "snapshot",
		"archive", "archived", "deprecated", "backup", "old", "trash":
		return true
	}
	return false
}

// HoldsCopies reports whether a folder is one where a repository may keep its skills again: for a host, built, or translated.
func HoldsCopies(folder string) bool {
	return strings.HasPrefix(folder, ".") ||
		slices.Contains([]string{"dist", "build", "generated", "vendor", "docs", "i18n", "locales", "translations"}, folder)
}

// InFolder reports whether path is the file of a folder skill.
func InFolder(path string) bool { return strings.EqualFold(filepath.Base(path), Name) }

// An Entry is a path that Find looked at.
type Entry struct {
	Path      string
	Info      fs.FileInfo   // with links followed; nil if the path leads nowhere
	Err       error         // why it could not be examined
	Candidate bool          // it is named and placed like a skill file
	Siblings  []fs.DirEntry // of a candidate that Find returned, sorted by name
}

// Find returns, sorted by path, every folder under root and every file there
// that may be a skill. It follows links and enters each real folder once, by a
// path without links if there is one. A folder's Info is older than its listing.
func Find(root string) []Entry {
	var found []Entry
	seen := map[string]bool{}
	links := []folder{{path: root, isRoot: true}}
	for len(links) > 0 {
		var level []folder
		for _, link := range links {
			if link.resolve() {
				level = append(level, link)
			} else {
				found = append(found, examine(link.path, false))
			}
		}
		links = nil
		for len(level) > 0 {
			level = slices.DeleteFunc(level, func(f folder) bool {
				again := seen[f.real]
				seen[f.real] = true
				if again {
					found = append(found, examine(f.path, false))
				}
				return again
			})
			if len(seen) > maxFolders {
				found[0].Err = fmt.Errorf("it holds more than %d folders, and the deepest were not searched", maxFolders)
				links = nil
				break
			}
			listings := parallel.Map(level, folder.list)
			level = nil
			for _, l := range listings {
				found = append(found, l.entries...)
				level = append(level, l.folders...)
				links = append(links, l.links...)
			}
		}
	}
	// The order decides which skill keeps a name, so it is the same on Windows.
	slices.SortFunc(found, func(a, b Entry) int { return strings.Compare(filepath.ToSlash(a.Path), filepath.ToSlash(b.Path)) })
	return found
}

type folder struct {
	path   string
	real   string // without links; for a link not yet resolved, that of the folder it is in
	isRoot bool
}

type listing struct {
	entries        []Entry
	folders, links []folder
}

// resolve follows a link, and reports whether it leads to a folder other than one above itself.
func (f *folder) resolve() bool {
	target, err := filepath.EvalSymlinks(f.path)
	if err != nil {
		return false
	}
	target, err = filepath.Abs(target)
	if err != nil {
		return false
	}
	if _, loops := paths.Under(target, f.real); loops && !f.isRoot {
		return false
	}
	f.real = target
	return true
}

func (f folder) list() (l listing) {
	self := examine(f.path, false)
	if self.Info == nil || !self.Info.IsDir() {
		if f.isRoot && self.Info != nil {
			self.Err = errors.New("it is not a folder")
		}
		return listing{entries: []Entry{self}}
	}
	children, err := os.ReadDir(f.path)
	self.Err = err
	l.entries = append(make([]Entry, 0, 2), self)

	own := skillFileIn(children)
	for _, child := range children {
		name := child.Name()
		switch {
		case IsIgnored(name):
		case name == own || own == "" && f.isRoot && !child.IsDir() && isSingleFile(name):
			candidate := Stat(filepath.Join(f.path, name))
			candidate.Siblings = children
			l.entries = append(l.entries, candidate)
		case child.IsDir():
			l.folders = append(l.folders, folder{path: filepath.Join(f.path, name), real: filepath.Join(f.real, name)})
		case child.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0: // a Windows junction is irregular
			l.links = append(l.links, folder{path: filepath.Join(f.path, name), real: f.real})
		}
	}
	return l
}

// skillFileIn names the skill file among a folder's children, preferring the standard spelling.
func skillFileIn(children []fs.DirEntry) (name string) {
	for _, child := range children {
		if strings.EqualFold(child.Name(), Name) && !child.IsDir() && name != Name {
			name = child.Name()
		}
	}
	return name
}

func isSingleFile(name string) bool {
	stem, _, _ := strings.Cut(name, ".")
	return strings.EqualFold(filepath.Ext(name), ".md") && stem != "" && !strings.EqualFold(stem, "readme")
}

func examine(path string, candidate bool) Entry {
	info, err := os.Stat(path)
	if !candidate && !errors.Is(err, fs.ErrPermission) {
		err = nil // a missing root or a dangling link just holds no skills
	}
	return Entry{Path: path, Info: info, Err: err, Candidate: candidate}
}

// Stat returns the entry for one skill file.
func Stat(path string) Entry { return examine(path, true) }
