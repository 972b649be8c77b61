package policy

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/skillgate/skillgate/internal/platform/paths"
)

// target returns the path that u works on, or "" if it is unknown.
func target(u Use) string {
	if u.Path == "" && kindOf(u.Tool) == readTool && !strings.EqualFold(u.Tool, "Read") {
		return "." // a search starts from the working folder
	}
	return u.Path
}

// literalPath returns the spec that matches u's own path and what lies under it.
func literalPath(u Use) string {
	return escapeGlob(filepath.ToSlash(paths.Resolve(u.Dir, target(u))))
}

// escapeGlob uses brackets, since on Windows a backslash separates folders.
func escapeGlob(name string) string {
	return strings.NewReplacer(`\`, `\\`, "*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]", "}", "[}]").Replace(name)
}

func checkPathSpec(spec string) error {
	if !doublestar.ValidatePattern(filepath.ToSlash(spec)) {
		return errors.New("its path is not a valid glob")
	}
	return nil
}

// A pathSpec is a glob and the folder that it starts from.
type pathSpec struct {
	base, glob string
	anywhere   bool // it names a file at any depth, like a line of .gitignore
}

func parsePathSpec(spec, dir string) pathSpec {
	spec = filepath.ToSlash(spec)
	if rest := strings.TrimPrefix(spec, "/"); strings.HasSuffix(filepath.VolumeName(rest), ":") {
		spec = rest // /C:/folder
	}
	clean := path.Clean(spec)
	switch {
	case spec == "~" || strings.HasPrefix(spec, "~/"):
		home, _ := os.UserHomeDir()
		dir = home
		clean = path.Clean("." + spec[1:])
	case filepath.IsAbs(spec) || path.IsAbs(spec):
		dir = filepath.VolumeName(clean) + "/"
		clean = path.Clean("./" + strings.TrimPrefix(clean, dir))
	case !strings.Contains(strings.TrimSuffix(spec, "/"), "/") && clean != "." && clean != "..":
		return pathSpec{dir, "**/" + clean, true}
	case strings.HasPrefix(spec, "**/"):
		return pathSpec{dir, clean, true}
	}
	base, glob := doublestar.SplitPattern(clean + "/**")
	return pathSpec{base: filepath.Join(dir, base), glob: glob}
}

// matches reports whether the glob matches rel or a folder that holds it.
func (s pathSpec) matches(rel string) bool {
	// The second alone would miss a name that leaves nothing for a final *.
	glob := strings.TrimSuffix(s.glob, "/**")
	return doublestar.MatchUnvalidated(glob, rel) || doublestar.MatchUnvalidated(glob+"/**", rel)
}

// reached returns where u's path may lead. Programs differ on whether they drop
// "link/.." from a path before they open it.
func reached(u Use) []string {
	return []string{paths.Resolve(u.Dir, target(u)), paths.Resolve(u.Dir, filepath.Clean(target(u)))}
}

func coversPath(spec string, u Use) bool {
	s := parsePathSpec(spec, paths.Resolve(u.Dir, "."))
	// A link in the project may come from anyone, so it cannot widen a rule.
	if _, inProject := paths.Under(paths.Resolve(u.Dir, "."), s.base); !inProject {
		s.base = paths.Resolve(u.Dir, s.base)
	}
	return target(u) != "" && !slices.ContainsFunc(reached(u), func(name string) bool {
		rel, ok := paths.Under(s.base, name)
		return !ok || !s.matches(rel)
	})
}

// touchesPath reads a relative spec from the working folder and from each above
// it in the project, since a rule may stand in any of them.
func touchesPath(spec string, u Use) bool {
	for from := u.Dir; ; from = filepath.Dir(from) {
		if touchesPathFrom(from, spec, u) {
			return true
		}
		if rel, inProject := paths.Under(u.Project, from); u.Project == "" || !inProject || rel == "." {
			return false
		}
	}
}

// touchesPathFrom ignores letter case, as many file systems do, and tries the
// path both as written and with its links followed.
func touchesPathFrom(from, spec string, u Use) bool {
	written := target(u)
	if written == "" {
		return true
	}
	if !filepath.IsAbs(written) {
		written = filepath.Join(u.Dir, written)
	}
	s := parsePathSpec(spec, from)
	s.glob = strings.ToLower(s.glob)
	bases := []string{s.base, paths.Resolve(u.Dir, s.base)}
	for _, name := range append(reached(u), written) {
		name = strings.ToLower(name)
		outside := true
		for _, base := range bases {
			rel, ok := paths.Under(strings.ToLower(base), name)
			if ok && s.matches(rel) {
				return true
			}
			outside = outside && !ok
		}
		if outside && s.anywhere && s.matches(strings.TrimPrefix(filepath.ToSlash(name), "/")) {
			return true
		}
	}
	return false
}
