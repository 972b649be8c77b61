// Package lint checks skills strictly, and repairs what can be repaired safely.
//
// An error breaks loading or the Agent Skills standard. A warning is a lapse
// that makes a skill less safe, harder to find or harder to follow.
package lint

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/internal/platform/parallel"
	"github.com/skillgate/skillgate/skill"
)

// A Problem is one finding. Its message ends with the remedy.
type Problem struct {
	skill.Problem
	Rule    string `json:"rule"`
	Fixable bool   `json:"fixable,omitempty"`

	edit edit   // repairs the skill file
	mode string // or: the script to make executable
}

// A Report is the result of a run.
type Report struct {
	Skills   int       `json:"skills"`
	Problems []Problem `json:"problems"` // by path and line
	Fixed    []Problem `json:"fixed,omitempty"`
}

// Run checks the skills at the given absolute paths: skill files, or folders to search.
// With fix, it first makes the safe repairs.
func Run(paths []string, fix bool) (Report, error) {
	entries, err := find(paths)
	if err != nil {
		return Report{}, err
	}
	folders := new(folderCache)
	files := parallel.Map(entries, func(e entry) *file { return check(e, folders, fix) })
	files = slices.DeleteFunc(files, func(f *file) bool { return f == nil })
	checkTogether(files)

	report := Report{Skills: len(files), Problems: []Problem{}}
	for _, f := range files {
		slices.SortStableFunc(f.problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
		report.Problems = append(report.Problems, f.problems...)
		report.Fixed = append(report.Fixed, f.fixed...)
	}
	return report, nil
}

type entry struct {
	skillfile.Entry
	named bool // by the user, so it is meant as a skill even without a header
}

func find(paths []string) ([]entry, error) {
	var entries []entry
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			named := entry{skillfile.Stat(path), true}
			named.Siblings, err = os.ReadDir(filepath.Dir(path))
			if err != nil {
				return nil, err
			}
			entries = append(entries, named)
			continue
		}
		for _, e := range skillfile.Find(path) {
			if e.Candidate || e.Err != nil {
				entries = append(entries, entry{Entry: e})
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(entries, func(a, b entry) bool { return a.Path == b.Path }), nil
}

// A place is where a skill file lies.
type place struct {
	path     string
	siblings []fs.DirEntry
	folders  *folderCache
}

// A file is one skill file under inspection. Its skill is nil if it does not load.
type file struct {
	place
	doc             *skillfile.Document
	skill           *skill.Skill
	problems, fixed []Problem
}

// check returns nil for a file that turns out not to be a skill.
func check(e entry, folders *folderCache, fix bool) (f *file) {
	err := e.With(func(data []byte) {
		f = inspect(place{e.Path, e.Siblings, folders}, data)
		switch {
		case f.doc.HeaderLine == 0 && !e.named && !skillfile.InFolder(e.Path):
			f = nil
		case fix:
			f = f.repair(data)
		default:
			for i, p := range f.problems {
				f.problems[i].Fixable = p.mode != "" || f.edited(data, p) != nil
			}
		}
	})
	if err != nil {
		f = &file{place: place{path: e.Path}}
		f.errorf("load", 1, "it cannot be read (%v); repair or delete it", cmp.Or(errors.Unwrap(err), err))
	}
	return f
}

func inspect(at place, data []byte) *file {
	f := &file{place: at}
	f.load(data)
	if f.skill == nil {
		return f
	}
	if f.checkHeader(data) {
		f.checkYAML()
		f.checkKeys()
		f.checkName()
		f.checkDescription()
		f.checkOptional()
		f.checkWhenToUse()
		f.checkTools()
		f.checkArguments()
	}
	f.checkInstructions()
	f.checkReferences()
	f.checkScripts()
	f.checkHidden()
	return f
}

// load reads the file as a document and as a skill. The checks take the body from
// the document, so the skill is given it only if it has to stand in for the description.
func (f *file) load(data []byte) {
	var fault *skillfile.Error
	f.doc, fault = skillfile.Parse(data)
	if field := f.doc.Field("description"); fault == nil && field != nil && len(strings.TrimSpace(field.Text)) > len("null") {
		if key, _ := f.doc.StrayGuard(); key == "" {
			data = []byte(f.doc.Head)
		}
	}
	var problems []skill.Problem
	f.skill, problems = skill.Parse(f.path, data)
	for _, p := range problems {
		f.add(p.Severity, "load", p.Line, p.Message)
	}
	if f.skill != nil {
		f.skill.Body = strings.TrimSpace(f.doc.Body)
		if skillfile.InFolder(f.path) {
			f.skill.Dir = filepath.Dir(f.path)
		}
	}
}

// add records a problem. The result is for attaching a repair at once.
func (f *file) add(severity skill.Severity, rule string, line int, message string) *Problem {
	found := skill.Problem{Path: f.path, Line: max(line, 1), Severity: severity, Message: message}
	f.problems = append(f.problems, Problem{Problem: found, Rule: rule})
	return &f.problems[len(f.problems)-1]
}

func (f *file) errorf(rule string, line int, format string, args ...any) *Problem {
	return f.add(skill.Error, rule, line, fmt.Sprintf(format, args...))
}

func (f *file) warnf(rule string, line int, format string, args ...any) *Problem {
	return f.add(skill.Warning, rule, line, fmt.Sprintf(format, args...))
}

// hasSibling reports whether the skill's folder has a file or folder of this name.
func (f *file) hasSibling(name string) bool { return hasEntry(f.siblings, name) }

// lineOf returns the line of a field or, without it, that of the header.
func (f *file) lineOf(key string) int {
	if field := f.doc.Field(key); field != nil {
		return field.Line
	}
	return f.doc.HeaderLine
}

// lineAt returns the line of an offset in the body.
func (f *file) lineAt(offset int) int {
	return f.doc.BodyLine + strings.Count(f.doc.Body[:offset], "\n")
}

// few joins the first few names.
func few(names []string) string { return plain.Few(names, 4) }
