package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/setup"
)

func hostCommands(a *app) []*cobra.Command { return []*cobra.Command{setupCommand(a), hookCommand(a)} }

type setupOptions struct {
	hosts             []host.Host // none means all that there are
	dryRun, undo, yes bool
}

func setupCommand(a *app) *cobra.Command {
	var o setupOptions
	cmd := &cobra.Command{
		Use:   "setup [HOST...]",
		Short: "Put Skillgate into the coding agents that you use",
		Long: "Move each host's MCP servers behind the gateway with their permissions, replace its skill index\n" +
			"with the guide, and install the hooks. Setup shows its plan and asks first.\n\n" +
			"Hosts: " + strings.Join(hosts.Names(), ", ") + ". With none named, all that are installed.",
		Example:   "  skillgate setup --dry-run\n  skillgate setup claude codex\n  skillgate setup --undo",
		ValidArgs: hosts.Names(),
		RunE: func(cmd *cobra.Command, names []string) error {
			if a.configFile != "" || len(a.skillDirs) > 0 {
				return usagef("setup works on your own configuration and skills, so it takes no --config or --skills")
			}
			if a.host != "" {
				names = append(names, a.host)
			}
			for _, name := range names {
				h, ok := host.Named(strings.ToLower(name))
				if !ok {
					return usagef("unknown host %q: use one of %s", name, strings.Join(hosts.Names(), ", "))
				}
				if !slices.ContainsFunc(o.hosts, func(other host.Host) bool { return other.Name == h.Name }) {
					o.hosts = append(o.hosts, h)
				}
			}
			ctx, stop := untilSignal(cmd.Context())
			defer stop()
			plan, err := a.planSetup(ctx, o)
			if stop(); err != nil { // from here on an interruption loses nothing, so it may be abrupt
				return err
			}
			return a.runSetup(cmd.Context(), plan, o)
		},
	}
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "show the plan and change nothing")
	cmd.Flags().BoolVar(&o.undo, "undo", false, "take out what setup put in, and give the hosts their servers back")
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "do not ask")
	return cmd
}

func (a *app) planSetup(ctx context.Context, o setupOptions) (*setup.Plan, error) {
	if o.undo {
		return setup.Undo(o.hosts)
	}
	if len(o.hosts) == 0 {
		if o.hosts = setup.Installed(); len(o.hosts) == 0 {
			return nil, fmt.Errorf("found no coding agent; name one to set it up anyway: %s", strings.Join(hosts.Names(), ", "))
		}
	}
	defer a.spin(func() string { return "Asking the hosts' servers for their tools" })()
	return setup.Install(ctx, o.hosts, a.dir)
}

func (a *app) runSetup(ctx context.Context, plan *setup.Plan, o setupOptions) error {
	if !a.json {
		a.printHosts(plan.Reports)
	}
	applied := !plan.Empty() && !o.dryRun
	if applied {
		if err := a.confirm(o.yes, "Make these changes?"); err != nil {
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

	switch {
	case plan.Empty():
		a.notef("Nothing to change.")
	case o.dryRun:
		a.notef("Nothing was changed.")
	case o.undo:
		a.notef("Undone. Restart the hosts that are running.")
	default:
		a.notef("Done. Restart the hosts that are running. `skillgate setup --undo` takes it all back.\n" +
			"To match by meaning as well as by words, run `skillgate model pull`.")
	}
	if slices.ContainsFunc(plan.Reports, func(r setup.Report) bool { return r.Error != "" }) {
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
			if saving := describeSaving(r); saving != "" {
				a.printf("  %s\n", saving)
			}
		}
		a.printf("\n")
	}
}

func describeSaving(r setup.Report) string {
	const bytesPerToken = 4
	s := r.Saving
	if s == (setup.Saving{}) {
		return ""
	}
	moved := fmt.Sprintf("%s and %s go behind the gateway", plain.Count(s.Tools, "tool"), plain.Count(s.Skills, "skill"))
	text := fmt.Sprintf("Saves about %d tokens a request: %s.", s.Bytes/bytesPerToken, moved)
	if s.Bytes < 0 {
		text = fmt.Sprintf("Saves nothing at this size: %s, at a net cost of up to %d tokens a request.", moved, -s.Bytes/bytesPerToken)
	}
	if s.ToolsDeferred {
		text += fmt.Sprintf(" %s keeps tools out of requests by itself, so only skills count.", r.Title)
	}
	return text
}
