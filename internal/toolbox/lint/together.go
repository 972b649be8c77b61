package lint

import (
	"path/filepath"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/plugin"
	"github.com/skillgate/skillgate/internal/platform/parallel"
)

// checkTogether finds the problems that lie between skills.
func checkTogether(files []*file) {
	first := make(map[fullName]*file, len(files))
	var routed []*file
	isRouted := map[string]bool{} // plugins often carry copies of one another's skills
	for _, f := range files {
		if f.skill == nil {
			continue
		}
		name := fullName{f.pluginFolder(), f.skill.Name}
		other := first[name]
		switch {
		case other == nil:
			first[name] = f
			if f.skill.ModelInvocable && !isRouted[f.skill.Name] {
				isRouted[f.skill.Name] = true
				routed = append(routed, f)
			}
		case other.doc.Text != f.doc.Text:
			f.warnf("duplicate-name", f.lineOf("name"), "%s has this name too, and only one can answer to it; rename one of them", f.pathTo(other))
		}
	}
	checkSimilar(lookAlikes(routed))
}

// A fullName has to be unique. Each plugin has names of its own.
type fullName struct{ plugin, name string }

// pluginFolder returns the plugin in whose skills folder the skill lies, or "".
func (f *file) pluginFolder() string {
	dir := filepath.Dir(filepath.Dir(filepath.Dir(f.path)))
	if f.folders.has(dir, filepath.Dir(plugin.Manifest)) || f.folders.has(dir, "plugin.json") {
		return dir
	}
	return ""
}

func (f *file) pathTo(other *file) string {
	rel, err := filepath.Rel(filepath.Dir(f.path), other.path)
	if err != nil {
		return other.path
	}
	return rel
}

// checkSimilar gives the router each skill's own description as a prompt, and reports the skills that it then fails to single out.
func checkSimilar(pairs []lookAlike) {
	if len(pairs) == 0 {
		return
	}
	docs := make([]route.Doc, len(pairs))
	for i, f := range pairs {
		docs[i] = catalog.Entry{Kind: route.Skill, Name: f.skill.Name, Description: f.skill.Description, Skill: f.skill}.Doc()
	}
	index, err := route.Open(route.Build(docs))
	if err != nil {
		panic("lint: cannot read its own index: " + err.Error())
	}
	decisions := parallel.Map(pairs, func(l lookAlike) route.Decision { return index.Route(route.Prompt{Text: l.prompt()}) })
	reported := map[[2]int]bool{}
	for i, d := range decisions {
		var rivals []string
		for _, rival := range rivalsOf(i, d) {
			if !reported[[2]int{rival, i}] {
				rivals = append(rivals, docs[rival].Name)
				reported[[2]int{i, rival}] = true
			}
		}
		if f := pairs[i]; len(rivals) > 0 {
			f.warnf("similar", f.lineOf("description"),
				"the router cannot tell this skill from %s; say in description or when_to_use what only this one does", few(rivals))
		}
	}
}

// rivalsOf returns the skills that kept one from being the clear match. A hint for some other part of the prompt is no rival.
func rivalsOf(doc int, d route.Decision) (rivals []int) {
	if len(d.Matches) == 0 || d.Outcome != route.Hint && d.Matches[0].Doc == doc {
		return nil
	}
	for _, m := range d.Matches {
		if m.Doc != doc && m.Score >= d.Matches[0].Score/2 {
			rivals = append(rivals, m.Doc)
		}
	}
	return rivals
}

func purpose(f *file) string { return f.skill.Description + "\n" + f.skill.WhenToUse }
