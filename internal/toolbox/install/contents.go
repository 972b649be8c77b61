package install

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/platform/paths"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// hasModes is false where a file cannot be marked as executable.
const hasModes = runtime.GOOS != "windows"

// A file is one of a skill's files, where it is now.
type file struct {
	path       string
	digest     string
	executable bool
}

func (f file) read() ([]byte, error) { return store.ReadFile(f.path, maxBytes) }

// digestOf digests a file's bytes. Git makes mixed line ends alike when the file is committed, so those count as \n.
func digestOf(data []byte) string {
	if pairs := bytes.Count(data, crlf); pairs > 0 && pairs < bytes.Count(data, lf) && isText(data) {
		data = bytes.ReplaceAll(data, crlf, lf)
	}
	return exactDigest(data)
}

func exactDigest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

var lf, crlf = []byte("\n"), []byte("\r\n")

func isText(data []byte) bool { return bytes.IndexByte(data, 0) < 0 }

// matches reports whether the file has a digest, or would with other line ends.
func (f file) matches(digest string) bool {
	if f.digest == digest {
		return true
	}
	data, err := f.read()
	if err != nil || !isText(data) {
		return false
	}
	unix := bytes.ReplaceAll(data, crlf, lf)
	return slices.Contains([]string{exactDigest(data), exactDigest(unix), exactDigest(bytes.ReplaceAll(unix, lf, crlf))}, digest)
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

func (c contents) executables() []string {
	return slices.DeleteFunc(c.names(), func(name string) bool { return !c[name].executable })
}

// unlike names the files that are added, missing or changed, other than in their line ends.
func (c contents) unlike(digests map[string]string) (names []string) {
	for name, f := range c {
		if digest, ok := digests[name]; !ok || !f.matches(digest) {
			names = append(names, name)
		}
	}
	for name := range digests {
		if _, ok := c[name]; !ok && !slices.ContainsFunc(strings.Split(name, "/"), isByproduct) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// has reports whether there is a file or a folder of this name.
func (c contents) has(name string) bool {
	if _, ok := c[name]; ok || name == "." {
		return true
	}
	for other := range c {
		if strings.HasPrefix(other, name+"/") {
			return true
		}
	}
	return false
}

// isByproduct reports whether a name is one that using or viewing a skill leaves behind, and that nobody would miss.
func isByproduct(name string) bool {
	switch name {
	case "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", "node_modules", ".venv", ".DS_Store", "Thumbs.db", "desktop.ini":
		return true
	}
	return strings.HasPrefix(name, "._")
}

// installed returns what is at dir now, following no link. It is nil if no file is.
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
		default:
			found[name], err = installedFile(at, entry)
		}
		return err
	})
	if len(found) == 0 {
		return nil, err
	}
	return found, err
}

func installedFile(path string, entry fs.DirEntry) (file, error) {
	info, err := entry.Info()
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxBytes {
		return file{digest: "not one that could have been installed"}, err
	}
	data, err := os.ReadFile(path)
	return file{path, digestOf(data), info.Mode()&0o100 != 0}, err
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
	data, err := f.read()
	if err != nil {
		return err
	}
	if digestOf(data) != f.digest {
		return fmt.Errorf("%s changed after it was shown", f.path)
	}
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
	_, err = out.Write(data)
	return errors.Join(err, out.Close())
}

func isUnder(dir, path string) bool {
	_, under := paths.Under(dir, path)
	return under
}
