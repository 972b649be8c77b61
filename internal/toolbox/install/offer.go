package install

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/internal/platform/paths"
	"github.com/skillgate/skillgate/skill"
)

// An offer is the skills in a part of a source.
type offer struct {
	top     origin
	skills  []*skill.Skill
	broken  []skill.Problem     // with paths from the top of the source
	leftOut map[string][]string // paths, by the reason
}

// gives reports whether a path leads to something that is the source's to give.
func (p *Plan) gives(from checkout, path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	return err == nil && p.bounds(from)(resolved)
}

// bounds returns the same test, for paths without links.
func (p *Plan) bounds(from checkout) func(string) bool {
	target, _ := filepath.EvalSymlinks(p.target)
	return func(path string) bool {
		if !isUnder(from.dir, path) || slices.Contains(strings.Split(from.relative(path), "/"), ".git") {
			return false
		}
		return target == "" || !isUnder(target, path) && path != LockPath(target)
	}
}

func (p *Plan) offerAt(top origin) *offer {
	if known := p.offers[top.at()]; known != nil {
		return known
	}
	o := &offer{top: top, leftOut: map[string][]string{}}
	p.offers[top.at()] = o
	skills, problems := o.discover()
	for _, s := range skills {
		if p.gives(top.from, s.Path) {
			o.skills = append(o.skills, s)
		} else {
			o.leaveOut(s.Path, "not the source's own file")
		}
	}
	// Where plugins have skills of one name, the source's own comes first.
	slices.SortStableFunc(o.skills, func(a, b *skill.Skill) int { return min(len(a.Plugin), 1) - min(len(b.Plugin), 1) })
	for _, problem := range problems {
		if problem.Severity == skill.Error && p.gives(top.from, problem.Path) {
			problem.Path = top.from.relative(problem.Path)
			o.broken = append(o.broken, problem)
		}
	}
	return o
}

func (o *offer) leaveOut(path, reason string) {
	o.leftOut[reason] = append(o.leftOut[reason], o.top.from.relative(path))
}

// notes says what is left out, and why.
func (o *offer) notes() (notes []string) {
	for _, problem := range o.broken {
		notes = append(notes, "left out "+problem.String())
	}
	for _, reason := range slices.Sorted(maps.Keys(o.leftOut)) {
		notes = append(notes, fmt.Sprintf("left out %s: %s", listed(o.leftOut[reason]), reason))
	}
	return notes
}

// discover finds the skills, with the single files in the folders where a repository keeps its skills.
func (o *offer) discover() ([]*skill.Skill, []skill.Problem) {
	root := o.top.at()
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		s, problems := skill.Load(root)
		if s == nil {
			return nil, problems
		}
		return []*skill.Skill{s}, problems
	}
	skills, problems := skill.Discover(root, func(path string, info fs.FileInfo) {
		switch {
		case info == nil && exists(path):
			o.leaveOut(path, "a link that leads nowhere")
		case info != nil && info.IsDir() && o.top.from.isSubmodule(path):
			o.leaveOut(path, "a submodule; add its own repository")
		}
	})
	for _, folder := range []string{"skills", ".sage/skills"} {
		more, faults := skill.Discover(filepath.Join(root, folder), nil)
		skills = append(skills, slices.DeleteFunc(more, func(s *skill.Skill) bool { return s.Dir != "" })...)
		problems = append(problems, slices.DeleteFunc(faults, func(p skill.Problem) bool { return skillfile.InFolder(p.Path) })...)
	}
	return skills, problems
}

// pick returns the skill with a name, or else the one whose folder has it. An example is the last choice, and none if the real one is broken.
func (o *offer) pick(name string) (*skill.Skill, error) {
	isNamed := func(s *skill.Skill) bool { return s.Name == name || s.Plugin+":"+s.Name == name }
	if i := slices.IndexFunc(o.skills, isNamed); i >= 0 && !o.standsIn(o.skills[i]) {
		return o.skills[i], nil
	}
	for _, problem := range o.broken {
		if filepath.Base(filepath.Dir(problem.Path)) == name || filepath.Base(problem.Path) == name+".md" {
			return nil, fmt.Errorf("%s does not load: %s", name, problem)
		}
	}
	var names []string
	var found *skill.Skill
	for _, s := range o.skills {
		matches := isNamed(s) || strings.EqualFold(s.Name, name) || strings.EqualFold(s.Alias, name)
		if matches && (found == nil || o.standsIn(found) && !o.standsIn(s)) {
			found = s
		}
		names = append(names, s.Name)
	}
	if found == nil {
		return nil, fmt.Errorf("the source has no skill %q; it has %s", name, cmp.Or(listed(names), "none"))
	}
	return found, nil
}

// all returns the skills to install when none is named. One that lies in another's folder comes with that.
func (o *offer) all() (chosen []*skill.Skill) {
	folders := map[string]bool{}
	for _, s := range o.skills {
		folders[s.Dir] = true
	}
	for _, s := range o.skills {
		switch {
		case hasParent(folders, cmp.Or(s.Dir, s.Path)):
		case o.standsIn(s) && declaredName(s) != s.Name:
			o.leaveOut(s.Path, "an example or a copy of another skill; --path takes it")
		default:
			chosen = append(chosen, s)
		}
	}
	return chosen
}

func hasParent(folders map[string]bool, path string) bool {
	for path != filepath.Dir(path) {
		path = filepath.Dir(path)
		if folders[path] {
			return true
		}
	}
	return false
}

// standsIn reports whether a skill lies where a source keeps examples, or copies of its skills.
func (o *offer) standsIn(s *skill.Skill) bool {
	folder, _ := paths.Under(o.top.at(), filepath.Dir(s.Path))
	return s.Within != "" || folder != "." && slices.ContainsFunc(strings.Split(folder, "/"), skillfile.HoldsCopies)
}

// declaredName returns a skill's name as its file has it, before another skill took that.
func declaredName(s *skill.Skill) string {
	if strings.Contains(s.Name, ":") {
		if alone, _ := skill.Load(s.Path); alone != nil {
			return alone.Name
		}
	}
	return s.Name
}
