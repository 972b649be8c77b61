package install

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/internal/format/skillfile"
)

// A Source is where skills come from: a git repository or a folder.
type Source struct {
	URL    string `json:"url,omitempty"`
	Folder string `json:"folder,omitempty"`
	Ref    string `json:"ref,omitempty"`  // a branch, tag or commit; empty for the default branch
	Path   string `json:"path,omitempty"` // within it, with slashes
}

var (
	// The forms of source, other than a folder, that say more than where the repository is.
	shorthand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\w[\w-]*/[\w.-]+)(?:/(.*))?$`) })
	webPage   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(https://github\.com/[^/]+/[^/]+|https://.+?/-)/(?:tree|blob)/([^/?]+)/?([^?]*)`)
	})
	remote = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\w[\w+.-]*://|[\w.-]+@[\w.-]+:|\w[\w.-]+:[^:])`) })
)

// ParseSource reads a source as the user typed it in dir: a folder, owner/repo[/subfolder],
// or a git URL[//subfolder], any of them with @ref or #ref. A ref or subfolder given apart wins.
func ParseSource(dir, typed, ref, subfolder string) (Source, error) {
	s, err := splitSource(dir, typed)
	if err != nil {
		return s, err
	}
	s.Ref = cmp.Or(ref, s.Ref)
	s.Path = path.Clean(strings.Trim(filepath.ToSlash(cmp.Or(subfolder, s.Path)), "/"))
	if skillfile.InFolder(s.Path) {
		s.Path = path.Dir(s.Path)
	}
	if s.Path == "." {
		s.Path = ""
	}
	if s.Folder != "" && (s.Ref != "" || isBareRepository(s.Folder)) {
		s.URL, s.Folder = s.Folder, ""
	}
	return s, s.validate()
}

func splitSource(dir, typed string) (Source, error) {
	if s, ok := onDisk(dir, typed); ok {
		return s, nil
	}
	location, ref := cutRef(typed)
	if s, ok := onDisk(dir, location); ok {
		s.Ref = ref
		return s, nil
	}
	if m := shorthand().FindStringSubmatch(location); m != nil {
		return Source{URL: "https://github.com/" + strings.TrimSuffix(m[1], ".git") + ".git", Ref: ref, Path: m[2]}, nil
	}
	if strings.HasPrefix(location, "github.com/") {
		location = "https://" + location
	}
	if m := webPage().FindStringSubmatch(location); m != nil {
		subfolder, err := url.PathUnescape(m[3])
		return Source{URL: strings.TrimSuffix(m[1], "/-"), Ref: m[2], Path: subfolder}, err
	}
	prefix := remote().FindString(location)
	if prefix == "" {
		return Source{}, fmt.Errorf("%q is not a folder, owner/repo or a git URL", typed)
	}
	repository, subfolder, _ := strings.Cut(location[len(prefix):], "//")
	return Source{URL: prefix + repository, Ref: ref, Path: subfolder}, nil
}

// cutRef splits off #ref, or an @ref that follows the repository's path and so is no user name.
func cutRef(typed string) (location, ref string) {
	if location, ref, ok := strings.Cut(typed, "#"); ok {
		return location, ref
	}
	start := len(remote().FindString(typed))
	if strings.HasSuffix(typed[:start], "://") {
		start += strings.IndexByte(typed[start:]+"/", '/')
	}
	if at := strings.LastIndexByte(typed[start:], '@'); at > 0 && typed[start+at-1] != '/' {
		return typed[:start+at], typed[start+at+1:]
	}
	return typed, ""
}

func onDisk(dir, name string) (Source, bool) {
	if name == "" {
		return Source{}, false
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	info, err := os.Stat(name)
	if err == nil && !info.IsDir() {
		return Source{Folder: filepath.Dir(name), Path: filepath.Base(name)}, true
	}
	return Source{Folder: filepath.Clean(name)}, err == nil
}

func isBareRepository(dir string) bool {
	return exists(filepath.Join(dir, "HEAD")) && exists(filepath.Join(dir, "objects"))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// validate refuses what git would take for an option or a refspec, and a path that leaves the source.
func (s Source) validate() error {
	switch {
	case (s.URL == "") == (s.Folder == ""):
		return errors.New("a source needs either a URL or a folder")
	case strings.HasPrefix(s.URL, "-"):
		return errors.New("a git URL cannot start with a dash")
	case strings.IndexAny(s.Ref, "-+") == 0 || strings.ContainsAny(s.Ref, ":*^ \n"):
		return fmt.Errorf("%q is not a branch, tag or commit", s.Ref)
	case s.Path != "" && !filepath.IsLocal(s.Path):
		return fmt.Errorf("%q is not a path inside the source", s.Path)
	}
	return nil
}

// public returns the source without the password or token that its URL may hold.
func (s Source) public() Source {
	scheme, rest, _ := strings.Cut(s.URL, "://")
	authority, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndexByte(authority, '@'); at >= 0 && (scheme != "ssh" || strings.Contains(authority[:at], ":")) {
		s.URL = scheme + "://" + rest[at+1:]
	}
	return s
}

// repository spells the repository or folder alike, by whichever protocol it is reached.
func (s Source) repository() string {
	location := filepath.ToSlash(s.public().URL + s.Folder)
	if _, rest, ok := strings.Cut(location, "://"); ok {
		location = rest
	}
	location = strings.Replace(strings.TrimPrefix(location, "git@"), ":", "/", 1)
	return strings.Trim(strings.TrimSuffix(path.Clean(location), ".git"), "/")
}

// sameOrigin reports whether two sources are fetched from the same place in the same way.
func (s Source) sameOrigin(other Source) bool {
	place := func(s Source) string {
		return filepath.Join(strings.TrimSuffix(s.public().URL, ".git")+s.Folder, s.Path)
	}
	return place(s) == place(other)
}

// String returns the source in the form that ParseSource reads, without credentials.
func (s Source) String() string {
	if s.Folder != "" {
		return filepath.Join(s.Folder, s.Path)
	}
	text := s.public().URL
	if s.Path != "" {
		text += "//" + s.Path
	}
	if s.Ref != "" {
		text += "#" + s.Ref
	}
	return text
}
