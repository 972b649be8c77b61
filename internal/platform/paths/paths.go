// Package paths says where a path leads, and whether that is inside a folder.
package paths

import (
	"os"
	"path/filepath"
	"strings"
)

// maxLinks ends a loop of symbolic links, later than any system does.
const maxLinks = 255

// Resolve returns the absolute path that opening name from dir would reach, with
// every symbolic link followed. Neither the file nor a link's target need exist.
func Resolve(dir, name string) string {
	if !filepath.IsAbs(name) {
		name = dir + "/" + name
	}
	links := 0
	var walk func(at, name string) string
	walk = func(at, name string) string {
		if volume := filepath.VolumeName(name); volume != "" || name != "" && os.IsPathSeparator(name[0]) {
			at, name = volume+string(filepath.Separator), name[len(volume):]
		}
		for part := range strings.SplitSeq(filepath.ToSlash(name), "/") {
			next := filepath.Join(at, part)
			if target, err := os.Readlink(next); err == nil && links < maxLinks {
				links++
				next = walk(at, target)
			}
			at = next
		}
		return at
	}
	return walk("", name)
}

// Inside reports whether name, read from dir, is root or lies under it once links are followed.
func Inside(root, dir, name string) bool {
	_, ok := Under(Resolve(dir, root), Resolve(dir, name))
	return ok
}

// Under returns name relative to root, with forward slashes, and whether it is
// root or lies below it. It goes by the spelling, and follows no link.
func Under(root, name string) (rel string, ok bool) {
	rel, err := filepath.Rel(root, name)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}
