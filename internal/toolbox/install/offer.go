package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/skill"
)

// relative returns a path in the checkout as a Source has it.
func (c checkout) relative(path string) string {
	return strings.TrimPrefix(filepath.ToSlash(path[len(c.dir):]), "/")
}

// bounds returns the test of whether a real path is the source's to give.
func (p *Plan) bounds(from checkout) func(string) bool {
	target, _ := filepath.EvalSymlinks(p.target)
	return func(path string) bool {
		return isUnder(from.dir, path) && !slices.Contains(strings.Split(from.relative(path), "/"), ".git") &&
			(target == "" || !isUnder(target, path) && path != LockPath(target))
	}
}

// offered returns the skills of a source that are to be installed.
func (p *Plan) offered(from checkout, source Source, only []string) ([]*skill.Skill, error) {
	within := p.bounds(from)
	inBounds := func(path string) bool {
		resolved, err := filepath.EvalSymlinks(path)
		return err == nil && within(resolved)
	}
	root := filepath.Join(from.dir, source.Path)
	if !inBounds(root) {
		return nil, fmt.Errorf("%s does not exist, or lies outside the source or inside %s", source, p.target)
	}
	skills, problems := discover(root)
	skills = slices.DeleteFunc(skills, func(s *skill.Skill) bool {
		if inBounds(s.Path) {
			return false
		}
		p.Notes = append(p.Notes, fmt.Sprintf("left out %s: it is not the source's own file", from.relative(s.Path)))
		return true
	})
	for _, problem := range problems {
		if problem.Severity == skill.Error && inBounds(problem.Path) && len(only) == 0 {
			problem.Path = from.relative(problem.Path)
			p.Notes = append(p.Notes, "left out "+problem.String())
		}
	}
	if len(skills) == 0 {
		return nil, fmt.Errorf("%s holds no skill that loads", source)
	}
	if len(only) > 0 {
		return pick(skills, only)
	}
	return outermost(skills), nil
}

// discover finds the skills at a path, with the single files in the folders where a repository keeps its skills.
func discover(root string) ([]*skill.Skill, []skill.Problem) {
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		s, problems := skill.Load(root)
		if s == nil {
			return nil, problems
		}
		return []*skill.Skill{s}, problems
	}
	skills, problems := skill.Discover(root, nil)
	for _, folder := range []string{"skills", ".sage/skills"} {
		more, _ := skill.Discover(filepath.Join(root, folder), nil)
		skills = append(skills, slices.DeleteFunc(more, func(s *skill.Skill) bool { return s.Dir != "" })...)
	}
	return skills, problems
}

func pick(skills []*skill.Skill, names []string) (picked []*skill.Skill, err error) {
	for _, name := range names {
		i := slices.IndexFunc(skills, func(s *skill.Skill) bool { return s.Name == name })
		if i < 0 {
			i = slices.IndexFunc(skills, func(s *skill.Skill) bool { return s.Alias == name })
		}
		if i < 0 {
			var all []string
			for _, s := range skills {
				all = append(all, s.Name)
			}
			return nil, fmt.Errorf("the source has no skill %q; it has %s", name, listed(all))
		}
		if !slices.Contains(picked, skills[i]) {
			picked = append(picked, skills[i])
		}
	}
	return picked, nil
}

// outermost drops the skills that lie in another's folder, and so are installed with it.
func outermost(skills []*skill.Skill) []*skill.Skill {
	folders := map[string]bool{}
	for _, s := range skills {
		folders[s.Dir] = true
	}
	return slices.DeleteFunc(skills, func(s *skill.Skill) bool {
		for dir := cmp.Or(s.Dir, s.Path); dir != filepath.Dir(dir); {
			if dir = filepath.Dir(dir); folders[dir] {
				return true
			}
		}
		return false
	})
}

// take proposes the source's present version of a skill, if that differs from what is pinned.
func (p *Plan) take(ctx context.Context, name string, source Source, from checkout) error {
	c, err := p.change(name)
	if err != nil {
		return err
	}
	if err := p.read(&c, source, from); err != nil {
		return err
	}
	old := p.pins[name]
	if c.old != nil && old.Ref == source.Ref && old.sameOrigin(source) && maps.Equal(old.Files, c.pin.Files) && (!p.force || len(c.Discards) == 0) {
		return nil
	}
	// A folder that is a repository is pinned to its commit too, if that holds the same.
	if source.Folder != "" && exists(filepath.Join(source.Folder, ".git")) {
		if head, err := p.open(ctx, source, "HEAD"); err == nil {
			if files, _, err := p.collect(source, head); err == nil && maps.Equal(files.digests(), c.pin.Files) {
				c.pin.Commit = head.commit
			}
		}
	}
	return p.propose(c)
}

// collect returns the files of the skill at source.Path. A single file becomes the SKILL.md of a folder.
func (p *Plan) collect(source Source, from checkout) (files contents, skipped []string, err error) {
	at, name := filepath.Join(from.dir, source.Path), ""
	if info, err := os.Stat(at); err != nil {
		return nil, nil, fmt.Errorf("it is no longer at %s; remove it, or add it from where it is now", source)
	} else if !info.IsDir() {
		name = skillfile.Name
	}
	c := collector{within: p.bounds(from), files: contents{}}
	err = c.add(name, at, nil)
	return c.files, c.skipped, err
}

// read fills in what the change would install.
func (p *Plan) read(c *Change, source Source, from checkout) error {
	files, skipped, err := p.collect(source, from)
	if err != nil {
		return err
	}
	c.new, c.pin, c.Skipped = files, pin{source, from.commit, files.digests()}, skipped
	for _, name := range files.names() {
		if files[name].executable || skillfile.IsScript(name) && !isData(name) {
			c.Scripts = append(c.Scripts, name)
		}
		if !skillfile.InFolder(name) {
			continue
		}
		data, err := skillfile.Stat(files[name].path).Read()
		if err != nil {
			return err
		}
		s, problems := skill.Parse(c.Name+"/"+name, data)
		isOwn := !strings.Contains(name, "/")
		switch {
		case s == nil && isOwn:
			return fmt.Errorf("it does not load: %s", problems[len(problems)-1])
		case isOwn:
			c.Skills = slices.Insert(c.Skills, 0, s)
		case s != nil:
			c.Skills = append(c.Skills, s)
		}
	}
	if len(c.Skills) == 0 || strings.Count(c.Skills[0].Path, "/") > 1 {
		return errors.New("it has no SKILL.md of its own")
	}
	return nil
}

// isData reports whether a file is of a kind that scripts only read. Listing those would bury the scripts.
func isData(name string) bool {
	return slices.Contains([]string{".csv", ".json", ".md", ".png", ".txt", ".xml", ".xsd", ".yaml", ".yml"}, filepath.Ext(name))
}
