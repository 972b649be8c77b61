package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/setup"
)

func hostCommands(a *app) []*cobra.Command { return []*cobra.Command{setupCommand(a), hookCommand(a)} }

type setupFlags struct {
	dryRun, undo, yes, project, login bool
}

func setupCommand(a *app) *cobra.Command {
	var flags setupFlags
	cmd := &cobra.Command{
		Use:   "setup [HOST...]",
		Short: "Put Skillgate into the coding agents that you use",
		Long: "Move each host's MCP servers behind the gateway, shorten its index of skills, and install the hooks.\n" +
			"The host's own rules keep deciding what may run. Setup shows its plan and asks first.\n\n" +
			"Hosts: " + strings.Join(hosts.Names(), ", ") + ". With none named, all that are installed.",
		Example:   "  skillgate setup --dry-run\n  skillgate setup " + hosts.Names()[0] + "\n  skillgate setup --project\n  skillgate setup --undo",
		ValidArgs: hosts.Names(),
		RunE: func(cmd *cobra.Command, names []string) error {
			options, err := a.setupOptions(names, flags)
			if err != nil {
				return err
			}
			ctx, stop := untilSignal(cmd.Context())
			plan, err := a.planSetup(ctx, options, flags)
			stop() // from here on an interruption loses nothing, so it may be abrupt
			if err != nil {
				return err
			}
			return a.runSetup(cmd.Context(), plan, flags)
		},
	}
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "show the plan and change nothing")
	cmd.Flags().BoolVar(&flags.undo, "undo", false, "take out what setup put in, and give the hosts their servers back")
	cmd.Flags().BoolVar(&flags.project, "project", false, "move this project's servers for the whole team, as a change to commit")
	cmd.Flags().BoolVar(&flags.login, "login", false, "sign in to the servers that need it, even without a terminal")
	cmd.Flags().BoolVarP(&flags.yes, "yes", "y", false, "do not ask")
	return cmd
}

// machine returns the options that name no host.
func (a *app) machine() setup.Options {
	return setup.Options{Dir: a.dir, Known: hosts.All(), Load: hosts.Load, ForCore: hosts.ForCore}
}

func (a *app) setupOptions(names []string, flags setupFlags) (setup.Options, error) {
	options := a.machine()
	options.Sharing = flags.project
	if a.configFile != "" || len(a.skillDirs) > 0 {
		return options, usagef("setup works on your own configuration and skills, so it takes no --config or --skills")
	}
	if a.host != "" {
		names = append(names, a.host)
	}
	for _, name := range names {
		h, ok := hosts.Named(strings.ToLower(name))
		if !ok {
			return options, usagef("unknown host %q: use one of %s", name, strings.Join(hosts.Names(), ", "))
		}
		if !slices.ContainsFunc(options.Hosts, func(other host.Host) bool { return other.Name == h.Name }) {
			options.Hosts = append(options.Hosts, h)
		}
	}
	return options, nil
}

func (a *app) planSetup(ctx context.Context, options setup.Options, flags setupFlags) (*setup.Plan, error) {
	if flags.undo {
		return setup.Undo(ctx, options)
	}
	stopSpinning := a.spin(func() string { return "Asking the hosts' servers for their tools" })
	plan, err := setup.Install(ctx, options)
	stopSpinning()
	if err != nil || flags.dryRun || !a.offerSignIns(ctx, plan.SignIns, flags) {
		return plan, err
	}
	return plan.AfterSignIn(ctx)
}

// offerSignIns reports whether the user has signed in to any of the servers.
func (a *app) offerSignIns(ctx context.Context, servers []config.Server, flags setupFlags) (signedIn bool) {
	for _, server := range servers {
		if ctx.Err() != nil || !a.wantsSignIn(server, flags) {
			continue
		}
		if err := a.signIn(ctx, server); err != nil {
			a.notef("skillgate: %v", err)
			continue
		}
		signedIn = true
	}
	return signedIn
}

func (a *app) wantsSignIn(server config.Server, flags setupFlags) bool {
	if flags.login || !isTerminal(a.stdin) {
		return flags.login
	}
	return a.confirm(flags.yes, entryLabel(server)+" can move once you sign in to it. Sign in now?") == nil
}

func (a *app) runSetup(ctx context.Context, plan *setup.Plan, flags setupFlags) error {
	if !a.json {
		a.printHosts(plan.Reports)
	}
	applied := !plan.Empty() && !flags.dryRun
	if applied {
		if err := a.confirm(flags.yes, "Make these changes?"); err != nil {
			return err
		}
		if err := plan.Apply(ctx); err != nil {
			return err
		}
	}
	if a.json {
		if err := a.printJSON(map[string]any{"hosts": append([]setup.Report{}, plan.Reports...), "applied": applied}); err != nil {
			return err
		}
	}

	failed := slices.ContainsFunc(plan.Reports, func(r setup.Report) bool { return r.Error != "" || r.Incomplete })
	switch {
	case plan.Empty() && failed:
		a.notef("Nothing was changed.")
	case plan.Empty():
		a.notef("Nothing to change.")
	case flags.dryRun:
		a.notef("Nothing was changed.")
	case flags.undo:
		a.notef("Undone. Restart the hosts that are running.")
	case flags.project:
		a.notef("Done. Commit these files; a teammate then needs only `skillgate trust`.\n`skillgate setup --project --undo` takes it all back.")
	default:
		a.notef("Done. Restart the hosts that are running. `skillgate setup --undo` takes it all back.\n" +
			"To match by meaning as well as by words, run `skillgate model pull`.")
	}
	if failed {
		return errReported
	}
	return nil
}

// printHosts shows the reports of setup or status.
func (a *app) printHosts(reports []setup.Report) {
	colors := paletteFor(a.stdout)
	line := func(sign, text string) { a.printf("  %s %s\n", sign, cell(text)) }
	for _, r := range reports {
		a.printf("%s\n", colors.bold(r.Title))
		if r.Error != "" {
			line(colors.bad("✗"), "left alone: "+r.Error)
		}
		for _, text := range r.InEffect {
			line(colors.good("✓"), text)
		}
		for _, text := range r.Changes {
			line(colors.good("+"), text)
		}
		for _, stay := range r.Stays {
			line(colors.dim("="), stay.Server+" stays in the host: "+stay.Reason)
		}
		for _, text := range r.ToDo {
			line(colors.warn("!"), "left for you: "+text)
		}
		if len(r.Files) > 0 {
			a.printf("  %s\n", colors.dim("Files: "+cell(strings.Join(r.Files, ", "))))
		}
		if r.Saving != (setup.Saving{}) {
			a.printf("  %s\n", describeSaving(r))
		}
		a.printf("\n")
	}
}

func describeSaving(r setup.Report) string {
	s := r.Saving
	if s.Uncounted > 0 && s.Bytes <= 0 {
		return "`skillgate status` will have the saving, once it knows the servers' tools."
	}
	text := fmt.Sprintf("With %s and %s: %s.", plain.Count(s.Tools, "tool"), plain.Count(s.Skills, "skill"), describeSizes(s.Without, s.With))
	if s.Uncounted > 0 {
		text += fmt.Sprintf(" That leaves out %s that setup could not list.", plain.Count(s.Uncounted, "server"))
	}
	if s.ToolsDeferred && s.Tools > 0 {
		text += fmt.Sprintf(" %s keeps tools' definitions out of requests by itself.", r.Title)
	}
	return text
}

// describeSizes words what the catalog adds to a request, without the gateway and with it.
func describeSizes(without, with int) string {
	const bytesPerToken = 4
	text := fmt.Sprintf("%d bytes in place of %d", with, without)
	if with >= without {
		return text + fmt.Sprintf(", which costs about %d tokens a request", (with-without)/bytesPerToken)
	}
	return text + fmt.Sprintf(", which saves about %d tokens a request", (without-with)/bytesPerToken)
}
