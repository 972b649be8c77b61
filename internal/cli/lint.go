package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/platform/paths"
	"github.com/skillgate/skillgate/internal/toolbox/lint"
	"github.com/skillgate/skillgate/skill"
)

func lintCommand(a *app) *cobra.Command {
	var fix, strict, all bool
	format := "text"
	cmd := &cobra.Command{
		Use:   "lint [PATH...]",
		Short: "Check skills against the Agent Skills standard and a checklist",
		Long:  "Check skills against the Agent Skills standard and a checklist.\n\nA path is a skill's file or a folder to search. Without one, the project's skills are checked.",
		Example: `  skillgate lint
  skillgate lint --fix skills/
  skillgate lint --strict --format github`,
		RunE: func(_ *cobra.Command, args []string) error {
			report, err := a.lint(args, fix)
			if err != nil {
				return err
			}
			failed := false
			for _, p := range report.Problems {
				failed = failed || strict || p.Severity == skill.Error
			}
			if a.json || format == "json" {
				err = a.printJSON(report)
			} else {
				a.printLint(report, format == "github", all || strict)
			}
			if failed {
				return errReported
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "make the repairs that cannot change what a skill means")
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	cmd.Flags().BoolVar(&all, "all", false, "give every warning a line of its own")
	cmd.Flags().Var(oneOf(&format, "text", "json", "github"), "format", "text, json, or github for annotations in GitHub Actions")
	return cmd
}

func (a *app) lint(args []string, fix bool) (report lint.Report, err error) {
	var places []string
	for _, arg := range args {
		places = append(places, a.absPath(arg))
	}
	if len(places) == 0 {
		places, err = a.ownSkills()
		if err != nil {
			return report, err
		}
	}
	defer a.spin(func() string { return "Checking" })()
	report, err = lint.Run(places, fix)
	if err == nil && report.Skills == 0 {
		err = errNoSkills(places)
	}
	return report, err
}

func (a *app) printLint(report lint.Report, github, unfolded bool) {
	for _, p := range report.Fixed {
		a.notef("fixed %s:%d: %s", shortPath(p.Path), p.Line, p.Rule)
	}
	single := report.Problems
	var folded []lint.Advice
	if !github && !unfolded {
		single, folded = lint.Fold(single)
	}
	var out strings.Builder
	style := paletteFor(a.stdout)
	for _, p := range single {
		if github {
			out.WriteString(annotation(p))
		} else {
			out.WriteString(style.finding(p))
		}
	}
	for _, advice := range folded {
		out.WriteString(style.advice(advice))
	}

	var errs, fixable int
	for _, p := range report.Problems {
		if p.Severity == skill.Error {
			errs++
		}
		if p.Fixable {
			fixable++
		}
	}
	a.printf("%s", out.String())
	summary := fmt.Sprintf("%s: %s, %s", plain.Count(report.Skills, "skill"), plain.Count(errs, "error"), plain.Count(len(report.Problems)-errs, "warning"))
	if fixable > 0 {
		summary += fmt.Sprintf("; --fix repairs %d", fixable)
	}
	if len(folded) > 0 {
		summary += "; --all lists each"
	}
	a.notef("%s", summary)
}

// advice words a rule's warnings as one line, which opens with the first place, as a finding does.
func (p palette) advice(a lint.Advice) string {
	var others []string
	for _, place := range a.Places[1:] {
		others = append(others, fmt.Sprintf("%s:%d", shortPath(place.Path), place.Line))
	}
	first := a.Places[0]
	first.Message = fmt.Sprintf("%s; also at %s", a.Message, plain.Few(others, 3))
	return p.finding(first)
}

// finding words a problem as "path:line: rule: message", on one line.
func (p palette) finding(problem lint.Problem) string {
	var suffix string
	rule := p.bad(problem.Rule)
	if problem.Severity == skill.Warning {
		rule = p.warn(problem.Rule)
		suffix = p.dim(" (warning)")
	}
	oneLine := func(text string) string { return strings.ReplaceAll(printable(text), "\n", " ") }
	return fmt.Sprintf("%s:%d: %s: %s%s\n", oneLine(shortPath(problem.Path)), problem.Line, rule, oneLine(problem.Message), suffix)
}

// annotation words a problem as a GitHub Actions workflow command, whose paths start at the workspace.
func annotation(p lint.Problem) string {
	path := shortPath(p.Path)
	if rel, under := paths.Under(os.Getenv("GITHUB_WORKSPACE"), p.Path); under {
		path = rel
	}
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer(":", "%3A", ",", "%2C")
	return fmt.Sprintf("::%s file=%s,line=%d,title=%s::%s\n",
		p.Severity, property.Replace(data.Replace(filepath.ToSlash(path))), p.Line, p.Rule, data.Replace(p.Message))
}
