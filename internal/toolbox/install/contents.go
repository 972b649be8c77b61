package install

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/skillgate/skillgate/internal/format/skillfile"
)

// The most that one skill may hold.
const (
	maxEntries = 10_000
	maxBytes   = 256 << 20
)

// A file is one of a skill's files, where it is now.
type file struct {
	path       string
	digest     string
	executable bool
}

// contents are a skill's files, by their slash-separated names in its folder.
type contents map[string]file

func (c contents) names() []string { return slices.Sorted(maps.Keys(c)) }

func (c contents) digests() map[string]string {
	digests := make(map[string]string, len(c))
	for name, f := range c {
		digests[name] = f.digest
	}
	return digests
}

// differences names the files that are not the same in both sets of digests.
func differences(a, b map[string]string) []string {
	all := map[string]string{}
	maps.Copy(all, a)
	maps.Copy(all, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return a[name] == b[name] })
}

// A collector gathers a skill's files. A link becomes a copy of what it leads to, if that is within bounds.
type collector struct {
	within  func(realPath string) bool
	files   contents
	skipped []string
	entries int
	bytes   int64
}

// add takes in the file or folder at path, which lies under the real folders in parents.
func (c *collector) add(name, at string, parents []string) error {
	if c.entries++; c.entries > maxEntries {
		return fmt.Errorf("it has more than %d files", maxEntries)
	}
	at, err := filepath.EvalSymlinks(at)
	if err != nil || !c.within(at) || slices.ContainsFunc(parents, func(parent string) bool { return isUnder(at, parent) }) {
		c.skipped = append(c.skipped, name)
		return nil
	}
	info, err := os.Stat(at)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return c.addFolder(name, at, parents)
	case !info.Mode().IsRegular():
		c.skipped = append(c.skipped, name)
		return nil
	}
	if c.bytes += info.Size(); c.bytes > maxBytes {
		return errors.New("it is larger than 256 MiB")
	}
	digest, err := copyAndDigest(io.Discard, at)
	c.files[name] = file{at, digest, info.Mode()&0o100 != 0}
	return err
}

func (c *collector) addFolder(name, at string, parents []string) error {
	children, err := os.ReadDir(at)
	for _, child := range children {
		if err == nil && !isByproduct(child.Name()) && !skillfile.IsIgnored(strings.ToLower(child.Name())) {
			err = c.add(path.Join(name, child.Name()), filepath.Join(at, child.Name()), append(parents, at))
		}
	}
	return err
}

// isByproduct reports whether a name is one that using a skill leaves behind, and that nobody would miss.
func isByproduct(name string) bool {
	return name == "__pycache__" || name == "node_modules" || name == ".venv" || name == ".DS_Store"
}

// installed returns what is at dir now, following no link. It is nil if nothing is.
func installed(dir string) (contents, error) {
	if !exists(dir) {
		return nil, nil
	}
	found := contents{}
	err := filepath.WalkDir(dir, func(at string, entry fs.DirEntry, err error) error {
		name := cmp.Or(filepath.ToSlash(strings.TrimPrefix(at[len(dir):], string(filepath.Separator))), filepath.Base(dir))
		switch {
		case err != nil:
		case at != dir && isByproduct(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir() || isByproduct(entry.Name()):
		case entry.Type().IsRegular():
			f := file{path: at}
			f.digest, err = copyAndDigest(io.Discard, at)
			found[name] = f
		default:
			found[name] = file{digest: "not a regular file"}
		}
		return err
	})
	return found, err
}

func copyAndDigest(to io.Writer, from string) (string, error) {
	in, err := os.Open(from)
	if err != nil {
		return "", err
	}
	defer in.Close()
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(to, hash), in)
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), err
}

// writeTo copies the files into a new folder.
func (c contents) writeTo(dir string) error {
	for name, f := range c {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("%q cannot be the name of a file", name)
		}
		if err := f.writeTo(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func (f file) writeTo(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	if f.executable {
		mode = 0o777
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	digest, err := copyAndDigest(out, f.path)
	if err == nil && digest != f.digest {
		err = fmt.Errorf("%s changed after it was shown", f.path)
	}
	return errors.Join(err, out.Close())
}

// isUnder reports whether path is dir or lies below it.
func isUnder(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// folderName makes a skill's name safe as the name of its folder. It may come out empty.
func folderName(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
	runes := []rune(strings.Join(words, "-"))
	name = strings.TrimSuffix(string(runes[:min(len(runes), 64)]), "-")
	if !filepath.IsLocal(name) || skillfile.IsIgnored(name) {
		return ""
	}
	return name
}
