package tools

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/skillgate/skillgate"
	"github.com/skillgate/skillgate/internal/config"
)

func searchPath() param {
	return param{"path", "string", "Where to look; the working folder by default", false}
}

func globTool() Tool {
	return Tool{
		Name: "Glob", Description: "List the files that match a pattern and that git does not ignore.", ReadOnly: true, run: glob,
		params: []param{{"pattern", "string", "Such as src/**/*.ts", true}, searchPath()},
	}
}

func glob(ctx context.Context, c call) (string, error) {
	// The pattern's fixed start is a path, and may lead anywhere.
	base, pattern := doublestar.SplitPattern(filepath.ToSlash(c.Pattern))
	if !filepath.IsAbs(base) {
		base = filepath.Join(c.Path, base)
	}
	paths, err := c.find(ctx, base, pattern)
	var out output
	for _, path := range paths {
		if !c.withheld(base, path) {
			fmt.Fprintln(&out, c.shown(path))
		}
	}
	return cmp.Or(out.String(), "No files match."), err
}

// withheld reports whether a rule keeps back a file that the search from start came upon.
func (c call) withheld(start, path string) bool {
	return c.gate.Withholds(skillgate.Use{Tool: c.tool, Path: start}, path)
}

// shown returns a path as short as the model can pass back.
func (c call) shown(path string) string {
	if rel, err := filepath.Rel(c.box.Dir, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}

// find returns the files under start that match the pattern, in order. It
// follows no links, since they may lead out of what was authorized.
func (c call) find(ctx context.Context, start, pattern string) (paths []string, err error) {
	if !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("%q is not a valid glob", pattern)
	}
	root, err := c.reach(ctx, start)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(root)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{root}, nil
	}
	var inherited []gitignore.Pattern
	for _, parent := range slices.Backward(config.ProjectDirs(root)[1:]) {
		inherited = withIgnores(inherited, parent)
	}
	if gitignore.NewMatcher(inherited).Match(segments(root), true) {
		inherited = nil // an ignored folder that is asked for by name is searched
	}
	var descend func(dir, rel string, ignores []gitignore.Pattern)
	descend = func(dir, rel string, ignores []gitignore.Pattern) {
		ignores = withIgnores(ignores, dir)
		entries, _ := os.ReadDir(dir) // a folder that cannot be read has no matches
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			rel := rel + entry.Name()
			switch {
			case ctx.Err() != nil, entry.Name() == ".git", gitignore.NewMatcher(ignores).Match(segments(path), entry.IsDir()):
			case entry.IsDir():
				if strings.Contains(pattern, "**") || strings.Count(rel, "/") < strings.Count(pattern, "/") {
					descend(path, rel+"/", ignores)
				}
			case entry.Type()&fs.ModeType == 0 && doublestar.MatchUnvalidated(pattern, rel):
				paths = append(paths, path)
			}
		}
	}
	descend(root, "", inherited)
	return paths, ctx.Err()
}

// withIgnores adds the rules of a folder's .gitignore.
func withIgnores(ignores []gitignore.Pattern, dir string) []gitignore.Pattern {
	text, _ := readText(filepath.Join(dir, ".gitignore"))
	ignores = slices.Clip(ignores)
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if line != "" && line[0] != '#' {
			ignores = append(ignores, gitignore.ParsePattern(line, segments(dir)))
		}
	}
	return ignores
}

func segments(path string) []string { return strings.Split(filepath.ToSlash(path), "/") }
