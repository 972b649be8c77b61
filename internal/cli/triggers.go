package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/toolbox/author"
)

func testCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Check that skills trigger on the prompts in their evals/triggers.json",
		Long: "Check that skills trigger on the prompts in their evals/triggers.json, among all your other skills and tools.\n\n" +
			"A path is a skill's file, a folder to search, or a skill's name. Without one, the project's skills are tested.",
		Example: `  skillgate test
  skillgate test skills/release-notes
  skillgate test rust-expert`,
		RunE: func(_ *cobra.Command, args []string) error {
			report, err := a.testTriggers(args)
			if err != nil {
				return err
			}
			if report.Passed+len(report.Failures) == 0 {
				return errors.New(`no skill here has trigger tests; write evals/triggers.json in its folder, as [{"query": "…", "should_trigger": true}]`)
			}
			if err := a.printTests(report); err != nil || len(report.Failures) == 0 {
				return err
			}
			return errReported
		},
	}
}

func (a *app) testTriggers(args []string) (report author.Report, err error) {
	var paths, names []string
	for _, arg := range args {
		if _, err := os.Stat(a.absPath(arg)); err == nil {
			paths = append(paths, a.absPath(arg))
		} else {
			names = append(names, arg)
		}
	}
	if len(args) == 0 {
		paths, err = a.ownSkills()
		if err != nil {
			return report, err
		}
	}
	report, err = author.Test(a.libraryOptions(), paths, names)
	if err == nil && report.Skills == 0 && len(report.Failures) == 0 {
		err = errNoSkills(paths)
	}
	return report, err
}

func (a *app) printTests(report author.Report) error {
	problems := orEmpty(report.Failures)
	if a.json {
		return a.printJSON(map[string]any{"problems": problems, "passed": report.Passed, "untested": orEmpty(report.Untested)})
	}
	for _, p := range problems {
		a.printf("%s", paletteFor(a.stdout).finding(p.Problem))
		a.printMatches("  ", p.Matches)
	}
	summary := fmt.Sprintf("%d passed, %d failed", report.Passed, len(problems))
	if len(report.Untested) > 0 {
		summary += fmt.Sprintf("; %s without tests", plain.Count(len(report.Untested), "skill"))
	}
	a.notef("%s", summary)
	return nil
}
