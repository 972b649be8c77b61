package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/history"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/usage"
)

func statsCommand(a *app) *cobra.Command {
	var days int
	var forget bool
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Show what was used, what never was, and what to do about it",
		Long: "Show each tool and skill that was used, what never was, the searches that led\n" +
			"nowhere and the context saved. The record stays on this machine, and holds no\n" +
			"arguments, results or prompts.",
		Example: "  skillgate stats\n  skillgate stats --days 7\n  skillgate stats --forget",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case forget:
				return a.forgetUse(cmd.Context())
			case days < 1:
				return usagef("--days must be 1 or more")
			}
			report, err := a.gatherStats(cmd.Context(), days)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(report)
			}
			a.printStats(report)
			return nil
		},
	}
	cmd.Flags().IntVar(&days, "days", 30, "the period, as this `number` of days up to today")
	cmd.Flags().BoolVar(&forget, "forget", false, "delete the record, and all that the router has learnt from use")
	return cmd
}

func (a *app) forgetUse(ctx context.Context) error {
	record := usage.Record{Dir: config.UsageDir()}
	if err := errors.Join(record.Forget(ctx), history.Forget(ctx, config.HistoryDir())); err != nil {
		return err
	}
	if a.json {
		return a.printJSON(map[string]bool{"forgotten": true})
	}
	a.notef("The record of use is deleted, and so is what the router had learnt from it.")
	return nil
}

func (a *app) gatherStats(ctx context.Context, days int) (usage.Report, error) {
	period, err := usage.Record{Dir: config.UsageDir()}.Last(days)
	if err != nil {
		return usage.Report{}, err
	}
	var offered []usage.Offer
	m := manager{app: a}
	for i, view := range m.views() {
		err := m.inspect(ctx, view, live.Settled, func(_ *gateway.Gateway, s *live.Snapshot) error {
			if i == 0 && !s.Config.RecordUsage {
				a.notef(`Nothing new is recorded, since "recordUsage" is false.`)
			}
			for e := range s.All("") {
				offered = append(offered, usage.Offer{
					Kind: string(e.Kind), Name: e.Name, Server: e.Server,
					AlwaysOn: e.NamedBy(s.Config.AlwaysOn), Builtin: e.Source == config.Builtin || e.Skill == nil && e.Server == "",
				})
			}
			return nil
		})
		if err != nil {
			return usage.Report{}, err
		}
	}
	return period.Report(offered), nil
}
