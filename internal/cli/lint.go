package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/toolbox/lint"
	"github.com/skillgate/skillgate/skill"
)

func lintCommand(a *app) *cobra.Command {
	var fix, strict bool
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
				a.printLint(report, format == "github")
			}
			if failed {
				return errReported
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "make the repairs that cannot change what a skill means")
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	cmd.Flags().Var(oneOf(&format, "text", "json", "github"), "format", "text, json, or github for annotations in GitHub Actions")
	return cmd
}

func (a *app) lint(args []string, fix bool) (report lint.Report, err error) {
	var paths []string
	for _, arg := range args {
		paths = append(paths, a.absPath(arg))
	}
	if len(paths) == 0 {
		if paths, err = a.ownSkills(); err != nil {
			return report, err
		}
	}
	defer a.spin(func() string { return "Checking" })()
	if report, err = lint.Run(paths, fix); err == nil && report.Skills == 0 {
		err = errNoSkills(paths)
	}
	return report, err
}

func (a *app) printLint(report lint.Report, github bool) {
	for _, p := range report.Fixed {
		a.notef("fixed %s:%d: %s", shortPath(p.Path), p.Line, p.Rule)
	}
	var out strings.Builder
	var errs, fixable int
	style := paletteFor(a.stdout)
	for _, p := range report.Problems {
		if github {
			out.WriteString(annotation(p))
		} else {
			out.WriteString(style.finding(p))
		}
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
	a.notef("%s", summary)
}

// finding words a problem as "path:line: rule: message", on one line.
func (p palette) finding(problem lint.Problem) string {
	rule, suffix := p.bad(problem.Rule), ""
	if problem.Severity == skill.Warning {
		rule, suffix = p.warn(problem.Rule), p.dim(" (warning)")
	}
	oneLine := func(text string) string { return strings.ReplaceAll(printable(text), "\n", " ") }
	return fmt.Sprintf("%s:%d: %s: %s%s\n", oneLine(shortPath(problem.Path)), problem.Line, rule, oneLine(problem.Message), suffix)
}

// annotation words a problem as a GitHub Actions workflow command, whose paths start at the workspace.
func annotation(p lint.Problem) string {
	path := shortPath(p.Path)
	if rel, err := filepath.Rel(os.Getenv("GITHUB_WORKSPACE"), p.Path); err == nil && filepath.IsLocal(rel) {
		path = rel
	}
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer(":", "%3A", ",", "%2C")
	return fmt.Sprintf("::%s file=%s,line=%d,title=%s::%s\n",
		p.Severity, property.Replace(data.Replace(filepath.ToSlash(path))), p.Line, p.Rule, data.Replace(p.Message))
}
