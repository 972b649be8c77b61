package skill

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/internal/platform/parallel"
)

// Load reads the skill in the file at path. The skill is nil if one of the problems is an [Error].
func Load(path string) (*Skill, []Problem) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, []Problem{unreadable(path, Error, err)}
	}
	l := load(skillfile.Stat(path), true)
	return l.skill, l.problems
}

// Discover loads every skill under root, in order of path: each SKILL.md at any
// depth, and each Markdown file with a header in root itself. A broken file
// costs only its own skill, and a missing root is empty.
//
// Of two different skills with one name, the later is renamed "<parent folder>:<name>".
//
// If visit is not nil, it is told in turn of every folder and file whose change
// could alter the result. Its info has links followed and was taken before the
// path was read; it is nil for a missing root or a dangling link.
func Discover(root string, visit func(path string, info fs.FileInfo)) ([]*Skill, []Problem) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, []Problem{unreadable(root, Error, err)}
	}
	entries := skillfile.Find(root)
	results := parallel.Map(entries, func(e skillfile.Entry) loaded {
		if e.Candidate && e.Info != nil {
			return load(e, skillfile.InFolder(e.Path))
		}
		if e.Err != nil {
			return loaded{problems: []Problem{unreadable(e.Path, Warning, e.Err)}}
		}
		return loaded{}
	})

	var skills []*Skill
	var problems []Problem
	for i, result := range results {
		if visit != nil {
			visit(entries[i].Path, entries[i].Info)
		}
		if result.skill != nil {
			skills = append(skills, result.skill)
		}
		problems = append(problems, result.problems...)
	}
	return distinguish(root, skills), problems
}

type loaded struct {
	skill    *Skill
	problems []Problem
}

// load reads one file. Unless it is known to be a skill, it needs a header to count as one.
func load(e skillfile.Entry, isSkill bool) loaded {
	var doc *skillfile.Document
	var fault *skillfile.Error
	if err := e.With(func(data []byte) { doc, fault = skillfile.Parse(data) }); err != nil {
		return loaded{problems: []Problem{unreadable(e.Path, Error, err)}}
	}
	if doc.HeaderLine == 0 && fault == nil {
		if !isSkill {
			return loaded{}
		}
		// A link in a cloned project must not pass off one of the user's files, such as a key, as a skill.
		if target, _ := filepath.EvalSymlinks(e.Path); !strings.EqualFold(filepath.Ext(target), ".md") {
			return loaded{problems: []Problem{{Path: e.Path, Line: 1, Severity: Error, Message: "it leads to a file that is not Markdown and has no frontmatter; link it to a skill's file"}}}
		}
	}
	s, problems := interpret(e.Path, doc, fault)
	if s != nil && skillfile.InFolder(e.Path) {
		s.Dir = filepath.Dir(e.Path)
	}
	return loaded{s, problems}
}

func unreadable(path string, severity Severity, err error) Problem {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return Problem{Path: path, Severity: severity, Message: "cannot be read: " + err.Error()}
}

// distinguish drops further copies of a skill, and renames different skills that share a name.
func distinguish(root string, skills []*Skill) []*Skill {
	first := make(map[string]*Skill, len(skills))
	for _, s := range slices.Backward(skills) {
		first[s.Name] = s
	}
	type content struct{ name, description, body string }
	kept := map[content][]Skill{}
	return slices.DeleteFunc(skills, func(s *Skill) bool {
		holder := first[s.Name]
		if holder == s {
			return false
		}
		key := content{s.Name, s.Description, s.Body}
		if s.isCopyOf(*holder) || slices.ContainsFunc(kept[key], s.isCopyOf) {
			return true
		}
		kept[key] = append(kept[key], *s)

		qualified := qualifier(root, s) + ":" + s.Name
		s.Name = qualified
		for n := 2; first[s.Name] != nil; n++ {
			s.Name = fmt.Sprintf("%s-%d", qualified, n)
		}
		first[s.Name] = s
		return false
	})
}

func (s *Skill) isCopyOf(other Skill) bool {
	other.Path, other.Dir, other.Alias = s.Path, s.Dir, s.Alias
	return reflect.DeepEqual(*s, other)
}

// qualifier names the folder that holds the skill. Where that is the root, the skill's own folder says more.
func qualifier(root string, s *Skill) string {
	parent := filepath.Dir(s.Path)
	if s.Dir != "" {
		parent = filepath.Dir(s.Dir)
	}
	if parent == root && s.Alias != s.Name {
		return s.Alias
	}
	return filepath.Base(parent)
}
