package skill

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/internal/platform/paths"
)

const (
	maxFiles    = 10_000
	maxFileSize = 16 << 20
)

// Files lists the files in the skill's folder that [Skill.ReadFile] serves, the
// skill's own included, as slash-separated paths. A skill without a folder has none.
// Folders such as .git and node_modules are left out, and links to folders are not entered.
func (s *Skill) Files() ([]string, error) {
	if s.Dir == "" {
		return nil, nil
	}
	var names []string
	err := fs.WalkDir(os.DirFS(s.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case skillfile.IsIgnored(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case len(names) == maxFiles:
			return fmt.Errorf("it has more than %d files", maxFiles)
		case entry.Type().IsRegular() && !skillfile.IsIgnored(entry.Name()), !entry.IsDir() && s.hasFile(name):
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("listing skill %s: %w", s.Name, err)
	}
	return names, nil
}

// ReadFile returns a file of at most 16 MiB from the skill's folder. The name
// may not lead out of that folder, not even through a link, but to a file that its plugin shares.
//
// "SKILL.md" is the skill's own file, whatever that is called, even if it has no folder.
func (s *Skill) ReadFile(name string) ([]byte, error) {
	if name == skillfile.Name && filepath.IsAbs(s.Path) && strings.EqualFold(filepath.Ext(s.Path), ".md") {
		return skillfile.Stat(s.Path).Read()
	}
	if folder, ok := strings.CutSuffix(s.Path, skillfile.Name); ok && s.Dir == "" {
		if data, err := builtin.ReadFile(folder + name); err == nil {
			return data, nil
		}
	}
	path, err := s.locate(name)
	if err != nil {
		return nil, fmt.Errorf("skill %s, file %q: %w", s.Name, name, err)
	}
	return os.ReadFile(path)
}

func (s *Skill) hasFile(name string) bool {
	_, err := s.locate(name)
	return err == nil
}

// locate returns the real path of one of the skill's files.
func (s *Skill) locate(name string) (string, error) {
	if s.Dir == "" {
		return "", errors.New("the skill has no folder")
	}
	path := filepath.Clean(name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.Dir, path)
	}
	if !isInside(s.Dir, path) && !isShared(s.PluginRoot, path) {
		return "", errOutside
	}
	target, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fs.ErrNotExist
	} else if err != nil {
		return "", err
	}
	// The skill's own file may be a link to anywhere: it has been read already.
	if path != s.Path && !s.owns(target) {
		return "", errOutside
	}
	switch info, err := os.Stat(target); {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a regular file")
	case info.Size() > maxFileSize:
		return "", errors.New("it is larger than 16 MiB")
	}
	return target, nil
}

// owns reports whether a path without links is the skill's to serve.
func (s *Skill) owns(path string) bool {
	return isInside(paths.Resolve("", s.Dir), path) || s.PluginRoot != "" && isShared(paths.Resolve("", s.PluginRoot), path)
}

// isShared reports whether path is a file that a plugin has for all its skills. Another skill's
// instructions have their own guards, and hidden files and servers' entries may hold secrets.
func isShared(pluginRoot, path string) bool {
	if pluginRoot == "" || !isInside(pluginRoot, path) || skillfile.InFolder(path) {
		return false
	}
	name, _ := paths.Under(pluginRoot, path)
	return !strings.Contains("/"+name, "/.") && !strings.EqualFold(name, "mcp.json")
}

var errOutside = errors.New("it is not among the files in the skill's folder")

// isInside reports whether path is under dir, and not in tooling such as .git, which may hold credentials.
func isInside(dir, path string) bool {
	rel, ok := paths.Under(dir, path)
	if !ok {
		return false
	}
	for part := range strings.SplitSeq(rel, "/") {
		if skillfile.IsIgnored(strings.ToLower(part)) {
			return false
		}
	}
	return true
}
