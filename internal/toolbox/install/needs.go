package install

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/skillfile"
)

// findNeeds records the files that a skill's body names, that its source has, and that will not be installed with it.
// The skill is in the given folder of the change.
func (c *Change) findNeeds(body, folder string, o origin) {
	for word := range strings.FieldsFuncSeq(body, func(r rune) bool { return strings.ContainsRune(" \t\n\"'`()[]<>=|;*", r) }) {
		if !strings.Contains(word, "/") {
			continue
		}
		if name := c.needIn(word, folder, o); name != "" && !slices.Contains(c.Needs, name) {
			c.Needs = append(c.Needs, name)
		}
	}
}

func (c *Change) needIn(word, folder string, o origin) string {
	if _, rest, ok := strings.Cut(word, "PLUGIN_ROOT}/"); ok {
		name := path.Clean(skillfile.PathAt(rest))
		inOwnFolder := o.plugin == nil && c.new.has(path.Clean("./"+strings.TrimPrefix(name, "skills/"+c.Name)))
		if c.new.has(name) || inOwnFolder || !existsAbove(o.at(), name) {
			return ""
		}
		return name
	}
	for _, variable := range []string{"${CLAUDE_SKILL_DIR}/", "{baseDir}/", "./", "@"} {
		word = strings.TrimPrefix(word, variable)
	}
	typed := skillfile.PathAt(word)
	name := path.Join(folder, typed)
	first, _, _ := strings.Cut(typed, "/")
	switch {
	case first == "..":
		if path.Base(name) != ".." && !c.new.has(name) && exists(filepath.Join(o.at(), name)) {
			return name
		}
	case slices.Contains([]string{"scripts", "references", "assets", "templates", "shared"}, first) && path.Ext(typed) != "":
		// Written for use from the top of the repository.
		if o.plugin == nil && !c.new.has(name) && exists(filepath.Join(o.from.dir, typed)) {
			return typed
		}
	}
	return ""
}

// existsAbove reports whether a skill's folder, or one of those that may be its plugin's, has a file.
func existsAbove(dir, name string) bool {
	const levels = 4
	for range levels {
		if exists(filepath.Join(dir, name)) {
			return true
		}
		dir = filepath.Dir(dir)
	}
	return false
}

// dropSatisfiedNeeds forgets the needs that lie in other skills, which are installed alongside.
func (p *Plan) dropSatisfiedNeeds() {
	arriving := map[string]contents{}
	for _, c := range p.Changes {
		arriving[c.Name] = c.new
	}
	for i, c := range p.Changes {
		p.Changes[i].Needs = slices.DeleteFunc(c.Needs, func(name string) bool {
			name, isSibling := strings.CutPrefix(name, "../")
			sibling, rest, _ := strings.Cut(name, "/")
			if files, ok := arriving[sibling]; ok {
				return isSibling && files.has(path.Clean(rest))
			}
			return isSibling && exists(filepath.Join(p.target, name))
		})
	}
}
