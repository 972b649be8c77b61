package author

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate"

	"github.com/skillgate/skillgate/internal/platform/parallel"
	"github.com/skillgate/skillgate/internal/platform/paths"
	"github.com/skillgate/skillgate/internal/toolbox/lint"
	"github.com/skillgate/skillgate/skill"
)

// A Report is the result of testing some skills.
type Report struct {
	Skills   int
	Passed   int
	Failures []Failure
	Untested []string // skills without tests
}

// A Failure is a test that failed, or something that kept tests from running.
type Failure struct {
	lint.Problem                   // its rule is "trigger", "tests" or "load"
	Matches      []skillgate.Match `json:"matches,omitempty"` // what won and why, then the skill itself if it lost
}

func failed(rule, path string, line int, message string) Failure {
	problem := skill.Problem{Path: path, Line: max(line, 1), Severity: skill.Error, Message: message}
	return Failure{Problem: lint.Problem{Problem: problem, Rule: rule}}
}

// Test routes the test prompts of some skills through the user's whole catalog.
// The skills are those at the absolute paths, and those of the catalog with the given names.
func Test(o skillgate.Options, paths, names []string) (report Report, err error) {
	var skills []*skill.Skill
	for _, path := range paths {
		root, found, problems := load(path)
		o.ExtraSkillDirs = append(o.ExtraSkillDirs, root)
		skills = append(skills, found...)
		for _, p := range problems {
			if p.Severity == skill.Error {
				report.Failures = append(report.Failures, failed("load", p.Path, p.Line, p.Message))
			}
		}
	}
	o.Offline, o.Untracked = true, true // so that the result is the same for everybody
	g, err := skillgate.Open(o)
	if err != nil {
		return report, err
	}
	defer g.Close()
	for _, name := range names {
		entry, ok := g.Find(skillgate.SkillKind, name)
		if !ok || entry.Server != "" {
			return report, fmt.Errorf("%s is neither a path nor the name of a local skill", name)
		}
		skills = append(skills, entry.Skill)
	}
	report.run(g, skills)
	return report, nil
}

// load returns the skills at a path, and the folder that puts them in a catalog.
func load(path string) (root string, skills []*skill.Skill, problems []skill.Problem) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		skills, problems = skill.Discover(path, nil)
		return path, skills, problems
	}
	s, problems := skill.Load(path)
	if s != nil {
		skills = append(skills, s)
	}
	return filepath.Dir(path), skills, problems
}

func (report *Report) run(g *skillgate.Gateway, skills []*skill.Skill) {
	report.Skills = len(skills)
	namesByPath := sync.OnceValue(func() map[string]string {
		names := map[string]string{}
		for _, e := range g.Entries(skillgate.SkillKind) {
			names[paths.Resolve("", e.Skill.Path)] = e.Name
		}
		return names
	})
	for _, r := range parallel.Map(skills, func(s *skill.Skill) Report {
		if e, ok := g.Find(skillgate.SkillKind, s.Name); ok && e.Skill.Path == s.Path {
			return trial{g, s, e.Name}.runAll()
		}
		return trial{g, s, namesByPath()[paths.Resolve("", s.Path)]}.runAll() // renamed, reached by a link, or hidden
	}) {
		report.Passed += r.Passed
		report.Failures = append(report.Failures, r.Failures...)
		report.Untested = append(report.Untested, r.Untested...)
	}
}

// A trial is one skill under test, as the catalog knows it.
type trial struct {
	gateway *skillgate.Gateway
	skill   *skill.Skill
	name    string // empty if it is not in the catalog
}

func (t trial) runAll() (r Report) {
	s := t.skill
	cases, fault := readCases(s)
	switch {
	case fault != nil:
		r.Failures = []Failure{failed("tests", testsPath(s.Path), fault.Line, fault.Message+`; write it as [{"query": "…", "should_trigger": true}]`)}
	case cases == nil:
		r.Untested = []string{s.Name}
	case t.name == "":
		message := "the skill is disabled in the configuration, so it cannot trigger; enable it"
		if winner, ok := t.gateway.Find(skillgate.SkillKind, s.Name); ok {
			message = fmt.Sprintf("%s has the same name and hides this skill; rename one of them", winner.Skill.Path)
		}
		r.Failures = []Failure{failed("load", s.Path, 1, message)}
	default:
		for _, c := range cases {
			if failure := t.run(c); failure != nil {
				r.Failures = append(r.Failures, *failure)
			} else {
				r.Passed++
			}
		}
	}
	return r
}

func (t trial) is(m skillgate.Match) bool { return m.Kind == skillgate.SkillKind && m.Name == t.name }

// run returns nil if the case passes. To trigger is to be recommended or invoked: a hint is not enough.
func (t trial) run(c Case) *Failure {
	d, _ := t.gateway.Route(context.Background(), skillgate.Prompt{Text: c.Query, Explain: true}) // only its context can fail it
	triggered := d.Outcome == skillgate.Recommend && t.is(d.Matches[0]) || slices.Contains(d.Expanded, t.name)
	if triggered == c.ShouldTrigger {
		return nil
	}
	failure := new(failed("trigger", testsPath(t.skill.Path), c.Line, ""))
	failure.Matches = d.Matches
	if triggered {
		failure.Message = fmt.Sprintf(`%q should not trigger %s, but does; narrow the words that matched, or add "Do not use for …" to the description`, c.Query, t.name)
		return failure
	}
	failure.Message = fmt.Sprintf("%q should trigger %s, but %s", c.Query, t.name, t.instead(d))
	if !slices.ContainsFunc(d.Matches, t.is) {
		found, _ := t.gateway.Search(context.Background(), skillgate.Query{Text: c.Query, Limit: 50, Explain: true})
		ranked := found.Matches
		if len(d.Matches) == 0 && len(ranked) > 0 && !t.is(ranked[0]) {
			failure.Matches = ranked[:1:1]
		}
		if i := slices.IndexFunc(ranked, t.is); i >= 0 {
			failure.Matches = append(failure.Matches, ranked[i])
		}
	}
	return failure
}

// instead says what happened to a prompt that should have triggered the skill, and the remedy.
func (t trial) instead(d skillgate.Decision) string {
	const remedy = "; add what marks this request to when_to_use or triggers"
	var names []string
	for _, m := range d.Matches {
		names = append(names, m.Name)
	}
	switch {
	case !t.skill.ModelInvocable:
		return "only the user can invoke it; delete disable-model-invocation, or start the query with /" + t.name
	case d.Outcome == skillgate.None:
		return "nothing matches it well enough" + remedy
	case d.Outcome == skillgate.Hint:
		return "it gets only a hint of " + strings.Join(names, ", ") + remedy
	}
	return names[0] + " wins" + remedy
}
