package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/toolbox/install"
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
	var choice install.Choice
	cmd := &cobra.Command{
		Use:   "add [SOURCE]",
		Short: "Install skills or plugins, or restore them from the lock file",
		Example: `  skillgate add anthropics/skills --only pdf
  skillgate add anthropics/skills --plugin document-skills
  skillgate add git@example.com:team/skills.git//review#v2
  skillgate add ../my-skill
  skillgate add`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && (ref+subfolder != "" || len(choice.Only)+len(choice.Plugins) > 0) {
				return usagef("--ref, --path, --only and --plugin need a source")
			}
			return a.install(cmd.Context(), flags, func(ctx context.Context, plan *install.Plan) error {
				if len(args) == 0 {
					return plan.Restore(ctx)
				}
				source, err := install.ParseSource(a.absPath("."), args[0], ref, subfolder)
				if err != nil {
					return err
				}
				return plan.Add(ctx, source, choice)
			})
		},
	}
	cmd.Flags().StringVar(&ref, "ref", "", "take this branch, tag or `commit`")
	cmd.Flags().StringVar(&subfolder, "path", "", "look in this `subfolder` of the source")
	cmd.Flags().StringSliceVar(&choice.Only, "only", nil, "install just the skills with these `names`")
	cmd.Flags().StringSliceVar(&choice.Plugins, "plugin", nil, "install the marketplace's plugins with these `names`")
	return flags.addTo(cmd)
}

func updateCommand(a *app) *cobra.Command {
	var flags installFlags
	return flags.addTo(&cobra.Command{
		Use:   "update [NAME...]",
		Short: "Show what has changed at the source of installed skills and plugins, and take it",
		RunE: func(cmd *cobra.Command, names []string) error {
			return a.install(cmd.Context(), flags, func(ctx context.Context, plan *install.Plan) error { return plan.Update(ctx, names) })
		},
	})
}

func removeCommand(a *app) *cobra.Command {
	var flags installFlags
	return flags.addTo(&cobra.Command{
		Use:   "remove NAME...",
		Short: "Delete installed skills and plugins",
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
	options := install.Options{Target: target, Force: flags.force}
	options.Config = func() (*config.Config, error) { return hosts.Load(a.configOptions()) }
	if file := a.configOptions().File; file != "" {
		options.ConfigFile = a.absPath(file)
	}
	plan, err := install.NewPlan(ctx, options)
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
	switch file, untrusted := plan.ServerFile(); {
	case untrusted:
		a.notef("The servers in %s start once you have reviewed it with `skillgate trust`.", shortPath(file))
	case file != "":
		a.notef("Changed the servers in %s.", shortPath(file))
	}
	return nil
}
