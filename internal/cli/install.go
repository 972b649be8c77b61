package cli

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/toolbox/install"
	"github.com/skillgate/skillgate/skill"
)

// installFlags are those that add, update and remove share.
type installFlags struct{ user, yes, force bool }

func (f *installFlags) addTo(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&f.user, "user", false, "work on your own skills, not the project's")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&f.force, "force", false, "discard local edits")
	return cmd
}

func addCommand(a *app) *cobra.Command {
	var flags installFlags
	var ref, subfolder string
	var only []string
	cmd := &cobra.Command{
		Use:   "add [SOURCE]",
		Short: "Install skills from a repository or a folder, or restore them from the lock file",
		Example: `  skillgate add anthropics/skills --only pdf
  skillgate add git@example.com:team/skills.git//review#v2
  skillgate add ../my-skill
  skillgate add`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && (ref+subfolder != "" || len(only) > 0) {
				return usagef("--ref, --path and --only need a source")
			}
			return a.install(cmd.Context(), flags, func(ctx context.Context, plan *install.Plan) error {
				if len(args) == 0 {
					return plan.Restore(ctx)
				}
				source, err := install.ParseSource(a.absPath("."), args[0], ref, subfolder)
				if err != nil {
					return err
				}
				return plan.Add(ctx, source, only)
			})
		},
	}
	cmd.Flags().StringVar(&ref, "ref", "", "take this branch, tag or `commit`")
	cmd.Flags().StringVar(&subfolder, "path", "", "look in this `subfolder` of the source")
	cmd.Flags().StringSliceVar(&only, "only", nil, "install just the skills with these `names`")
	return flags.addTo(cmd)
}

func updateCommand(a *app) *cobra.Command {
	var flags installFlags
	return flags.addTo(&cobra.Command{
		Use:   "update [NAME...]",
		Short: "Show what has changed at the source of installed skills, and take it",
		RunE: func(cmd *cobra.Command, names []string) error {
			return a.install(cmd.Context(), flags, func(ctx context.Context, plan *install.Plan) error { return plan.Update(ctx, names) })
		},
	})
}

func removeCommand(a *app) *cobra.Command {
	var flags installFlags
	return flags.addTo(&cobra.Command{
		Use:   "remove NAME...",
		Short: "Delete installed skills",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			return a.install(cmd.Context(), flags, func(_ context.Context, plan *install.Plan) error { return plan.Remove(names) })
		},
	})
}

// install makes a plan, shows it, asks, and applies it.
func (a *app) install(ctx context.Context, flags installFlags, fill func(context.Context, *install.Plan) error) error {
	target, err := a.skillFolder(flags.user)
	if err != nil {
		return err
	}
	plan, err := install.NewPlan(ctx, target, flags.force)
	if err != nil {
		return err
	}
	defer plan.Close()
	ctx, stop := untilSignal(ctx)
	defer stop()

	// Not a spinner, which would write over git's request for a password.
	waiting := time.AfterFunc(time.Second, func() { a.notef("Fetching…") })
	err = fill(ctx, plan)
	waiting.Stop()
	for _, note := range plan.Notes {
		a.notef("%s", note)
	}
	if err != nil {
		return err
	}
	for _, failure := range plan.Failed {
		a.notef("skillgate: %v", failure)
	}
	if err := a.review(ctx, plan, flags.yes, shortPath(target)); err != nil {
		return err
	}
	if a.json {
		err = a.printJSON(planJSON(plan))
	}
	if len(plan.Failed) > 0 {
		return errReported
	}
	return err
}

func (a *app) review(ctx context.Context, plan *install.Plan, yes bool, target string) error {
	if len(plan.Changes) == 0 {
		if len(plan.Failed) == 0 {
			a.notef("%s is up to date.", target)
		}
		return nil
	}
	out := a.stdout
	if a.json {
		out = a.stderr
	}
	for _, c := range plan.Changes {
		fmt.Fprintln(out, describeChange(c, paletteFor(out)))
	}

	// Asked aside, so that Ctrl-C at the question still deletes what was downloaded.
	answer := make(chan error, 1)
	go func() {
		answer <- a.confirm(yes, fmt.Sprintf("Make %s in %s?", plain.Count(len(plan.Changes), "change"), target))
	}()
	select {
	case <-ctx.Done():
		return errDeclined
	case err := <-answer:
		if err != nil {
			return err
		}
	}
	if err := plan.Apply(ctx); err != nil {
		return err
	}
	a.notef("Made %s in %s, and recorded in %s.", plain.Count(len(plan.Changes), "change"), target, install.LockPath(target))
	return nil
}

func describeChange(c install.Change, style palette) string {
	var text strings.Builder
	verb := map[install.Action]string{install.Added: "add", install.Updated: "update", install.Removed: "remove"}[c.Action]
	text.WriteString(style.bold(verb+" "+cell(c.Name)) + "\n")
	row := func(label string, values ...string) {
		if value := cell(revealed(strings.Join(values, ", "))); value != "" {
			fmt.Fprintf(&text, "  %s %s\n", style.dim(fmt.Sprintf("%-15s", label)), value)
		}
	}
	if source, commit := c.Origin(); commit != "" {
		row("from", fmt.Sprintf("%s at %.12s", source, commit))
	} else {
		row("from", source.String())
	}
	for i, s := range c.Skills {
		if i > 0 || s.Name != c.Name {
			row("skill", s.Name)
		}
		row("description", s.Description)
		row("tools", toolLimit(s))
		row("runs unasked", s.Preapproved...)
		row("withholds", s.Disallowed...)
		row("host features", s.NeedsHost...)
	}
	row("scripts", c.Scripts...)
	row("links left out", c.Skipped...)
	row("discards edits", c.Discards...)
	if c.Action == install.Updated {
		text.WriteString("\n" + colorDiff(revealed(c.Diff()), style))
	}
	return text.String()
}

func toolLimit(s *skill.Skill) string {
	switch {
	case s.AllowedTools == nil:
		return "any"
	case len(s.AllowedTools) == 0:
		return "none"
	}
	return "only " + strings.Join(s.AllowedTools, ", ")
}

// revealed spells out the characters that would hide something from a review.
func revealed(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if unicode.IsGraphic(r) || r == '\n' || r == '\t' {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "<%U>", r)
		}
	}
	return out.String()
}

func colorDiff(diff string, style palette) string {
	lines := strings.Split(diff, "\n")
	for i, line := range lines {
		if strings.HasPrefix(line, "+") {
			lines[i] = style.good(line)
		} else if strings.HasPrefix(line, "-") {
			lines[i] = style.bad(line)
		}
	}
	return strings.Join(lines, "\n")
}

func planJSON(plan *install.Plan) any {
	type change struct {
		Name    string         `json:"name"`
		Action  install.Action `json:"action"`
		Source  string         `json:"source,omitempty"`
		Commit  string         `json:"commit,omitempty"`
		Scripts []string       `json:"scripts,omitempty"`
	}
	changes, failures := []change{}, []string{}
	for _, c := range plan.Changes {
		source, commit := c.Origin()
		changes = append(changes, change{c.Name, c.Action, source.String(), commit, c.Scripts})
	}
	for _, err := range plan.Failed {
		failures = append(failures, err.Error())
	}
	return map[string]any{"changes": changes, "failures": failures}
}
