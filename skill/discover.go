package skill

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/internal/format/plugin"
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
// Of two different skills with one name, the later is renamed "<parent folder>:<name>",
// unless the earlier is an example or a copy. A folder in root that is a plugin
// gives its skills their Plugin, and their names are its own.
//
// If visit is not nil, it is told in turn of every folder and file whose change
// could alter the result. Its info has links followed, and was taken after
// Discover was called; it is nil for a missing root or a dangling link.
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
	problems = append(problems, joinPlugins(root, skills, visit)...)
	return distinguish(root, skills, problems), problems
}

// joinPlugins marks the skills of each plugin that lies directly in root.
func joinPlugins(root string, skills []*Skill, visit func(string, fs.FileInfo)) (problems []Problem) {
	plugins := map[string]*plugin.Plugin{}
	for _, s := range skills {
		folders := foldersOf(root, s)
		if len(folders) < 2 {
			continue
		}
		p, read := plugins[folders[0]]
		if !read {
			dir := filepath.Join(root, folders[0])
			var err error
			p, err = readPlugin(dir, visit)
			if err != nil {
				problems = append(problems, unreadable(dir, Warning, err))
			}
			plugins[folders[0]] = p
		}
		if p.Manifest != "" {
			s.Plugin, s.PluginRoot = p.Name, p.Dir
		}
	}
	return problems
}

func readPlugin(dir string, visit func(string, fs.FileInfo)) (*plugin.Plugin, error) {
	p, err := plugin.Read(dir)
	if visit != nil {
		// The first stamp is the folder's, which has been visited.
		for _, manifest := range p.Stamps[1:] {
			info, _ := os.Stat(manifest.Path())
			visit(manifest.Path(), info)
		}
	}
	return p, err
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
