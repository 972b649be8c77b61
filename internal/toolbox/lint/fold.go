package lint

import (
	"slices"

	"github.com/skillgate/skillgate/skill"
)

// Advice is one rule's warnings, said once.
type Advice struct {
	Rule    string
	Message string
	Places  []Problem
}

// summaries say what a rule's warnings have in common. Those that differ in
// more than their place stay apart for longer, and hidden characters always do.
var summaries = []struct {
	rule    string
	from    int // warnings
	message string
}{
	{"description-length", 2, "the description has 200 characters or more; move the rest to when_to_use or the body"},
	{"when-to-use", 2, "nothing says clearly when to use the skill; add when_to_use, in the words that a user would type"},
	{"least-privilege", 2, "any command or tool is allowed; name those that the skill needs, as in Bash(git status:*)"},
	{"instructions", 2, "the instructions say next to nothing; give the steps to take"},
	{"arguments", 2, "arguments are promised and never used; write $ARGUMENTS where they belong"},
	{"metadata", 2, `metadata is not a mapping; write indented "key: value" lines under it`},
	{"file-name", 2, "not every host finds skill.md; rename it to SKILL.md"},
	{"missing-file", 6, "a file that the instructions need is missing; add it, or correct the path"},
	{"script", 6, "a script that is run directly is not executable; run chmod +x on it"},
	{"tool", 6, "a tool is unknown or misspelt; correct its name"},
	{"yaml", 6, "other hosts take a # for a comment; put the value in double quotes"},
	{"duplicate-name", 6, "another skill has the same name; rename one of them"},
	{"similar", 6, "the router cannot tell the skill from another; say what only this one does"},
}

// Fold takes the warnings that a rule repeats out of the problems.
func Fold(problems []Problem) (rest []Problem, folded []Advice) {
	warnings := map[string][]Problem{}
	for _, p := range problems {
		if p.Severity == skill.Warning {
			warnings[p.Rule] = append(warnings[p.Rule], p)
		}
	}
	isFolded := map[string]bool{}
	for _, s := range summaries {
		if len(warnings[s.rule]) >= s.from {
			folded = append(folded, Advice{s.rule, s.message, warnings[s.rule]})
			isFolded[s.rule] = true
		}
	}
	rest = slices.DeleteFunc(slices.Clone(problems), func(p Problem) bool { return p.Severity == skill.Warning && isFolded[p.Rule] })
	return rest, folded
}
