package install

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/skillfile"
)

// The most that one skill or plugin may hold.
const (
	maxEntries = 10_000
	maxBytes   = 256 << 20
)

// Why something in a source does not arrive as its author has it.
const (
	strayLink    = "a link that leads out of the source, or nowhere"
	submodule    = "a submodule, which is not fetched"
	lfsPointer   = "kept in Git LFS, so only a pointer is installed"
	dependencies = "installed dependencies; install them again"
	otherSkills  = "not among the plugin's skills"
	caseTwin     = "another file has this name in other letter case, so macOS and Windows cannot hold both"
	plainLink    = "a link that git has made a text file here; set core.symlinks"
)

// A collector gathers a skill's files. A link becomes a copy of what it leads to, if that is within bounds.
type collector struct {
	from    checkout
	within  func(realPath string) bool
	foreign func(name string, children []os.DirEntry) bool // nil for a skill

	files   contents
	flaws   map[string][]string // names, by what is wrong with them
	entries int
	bytes   int64
}

// collect returns the files of a skill or plugin. A single file becomes the SKILL.md of a folder.
func (p *Plan) collect(o origin) (*collector, error) {
	info, err := os.Stat(o.at())
	if err != nil {
		return nil, fmt.Errorf("it is no longer at %s; remove it, or add it from where it is now", o.Source)
	}
	c := &collector{from: o.from, within: p.bounds(o.from), files: contents{}, flaws: map[string][]string{}}
	switch {
	case !info.IsDir():
		return c, c.add(skillfile.Name, o.at(), nil)
	case o.plugin == nil:
		return c, c.add("", o.at(), nil)
	}
	c.foreign = foreignTo(o.plugin)
	if err := c.add("", o.at(), nil); err != nil {
		return c, fmt.Errorf("%w; --only takes single skills", err)
	}
	return c, p.addManifest(c.files, o.plugin)
}

func (c *collector) flag(name, flaw string) { c.flaws[flaw] = append(c.flaws[flaw], name) }

// add takes in the file or folder at a path, which lies under the real folders in parents.
func (c *collector) add(name, at string, parents []string) error {
	c.entries++
	if c.entries > maxEntries {
		return fmt.Errorf("it has more than %d files", maxEntries)
	}
	at, err := filepath.EvalSymlinks(at)
	if err != nil || !c.within(at) || slices.ContainsFunc(parents, func(parent string) bool { return isUnder(at, parent) }) {
		c.flag(name, strayLink)
		return nil
	}
	info, err := os.Stat(at)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return c.addFolder(name, at, parents)
	case !info.Mode().IsRegular():
		c.flag(name, "not a regular file")
		return nil
	}
	return c.addFile(name, at, info)
}

func (c *collector) addFile(name, at string, info os.FileInfo) error {
	c.bytes += info.Size()
	if c.bytes > maxBytes {
		return errors.New("it is larger than 256 MiB")
	}
	data, err := os.ReadFile(at)
	mode := c.from.modes[c.from.relative(at)]
	switch {
	case bytes.HasPrefix(data, []byte("version https://git-lfs.github.com/spec/")):
		c.flag(name, lfsPointer)
	case mode == linkMode:
		c.flag(name, plainLink)
	}
	c.files[name] = file{at, digestOf(data), mode == executableMode || info.Mode()&0o100 != 0}
	return err
}

func (c *collector) addFolder(name, at string, parents []string) error {
	children, err := os.ReadDir(at)
	switch {
	case err != nil:
		return err
	case c.from.isSubmodule(at):
		c.flag(name, submodule)
	case c.foreign != nil && c.foreign(name, children):
		c.flag(name, otherSkills)
		return nil
	}
	seen := map[string]bool{}
	for _, child := range children {
		childName, folded := path.Join(name, child.Name()), strings.ToLower(child.Name())
		if folded == "node_modules" || folded == ".venv" {
			c.flag(childName, dependencies)
		}
		if isByproduct(child.Name()) || skillfile.IsIgnored(folded) {
			continue
		}
		if seen[folded] {
			c.flag(childName, caseTwin)
		}
		seen[folded] = true
		if err := c.add(childName, filepath.Join(at, child.Name()), append(parents, at)); err != nil {
			return err
		}
	}
	return nil
}
