package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
)

func callCommand(a *app) *cobra.Command {
	var yes bool
	var call gateway.Call
	cmd := &cobra.Command{
		Use:   "call NAME [JSON]",
		Short: "Call one tool",
		Long:  "Call one tool by its catalog name. With - in place of the JSON, read the arguments from standard input.",
		Example: `  skillgate call files__list_directory '{"path": "."}'
  skillgate call --json memory__read_graph`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: a.completeNames(skillgate.ToolKind),
		PreRunE: func(_ *cobra.Command, args []string) (err error) {
			call, err = a.parseCall(args)
			return err
		},
		RunE: a.withLibrary(func(ctx context.Context, g *skillgate.Gateway, _ []string) error {
			stop := a.spinWhile(g.Starting, "Calling "+call.Name)
			result, err := g.Call(ctx, call.Name, call.Arguments, func(ctx context.Context, q skillgate.Question) (skillgate.Answer, error) {
				stop()
				return a.confirmCall(ctx, q, yes)
			})
			stop()
			if _, missing := errors.AsType[*gateway.NotFoundError](err); missing {
				a.noteHosts(g)
			}

			switch {
			case err != nil:
				return err
			case a.json:
				err = a.printJSON(result.Raw)
			case result.IsError:
				a.notef("skillgate: %s failed: %s", call.Name, result.Text)
			default:
				a.printText(result.Text)
			}
			if result.IsError {
				return errReported
			}
			return err
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "approve the call if the permissions ask about it")
	return cmd
}

func (a *app) parseCall(args []string) (call gateway.Call, err error) {
	var typed []byte
	if len(args) > 1 {
		typed = []byte(args[1])
	}
	if string(typed) == "-" {
		if typed, err = io.ReadAll(io.LimitReader(a.stdin, wire.MaxMessage+1)); err != nil {
			return call, err
		} else if len(typed) > wire.MaxMessage {
			return call, wire.ErrTooLarge
		}
	}
	call.Name = args[0]
	if call.Arguments, err = gateway.ParseArguments(typed); err != nil {
		return call, usageError{err}
	}
	return call, nil
}

func (a *app) confirmCall(ctx context.Context, q skillgate.Question, yes bool) (skillgate.Answer, error) {
	switch {
	case yes:
		return skillgate.Once, nil
	case !isTerminal(a.stdin):
		return skillgate.No, fmt.Errorf("%s needs approval, and there is no terminal to ask on: pass --yes", q.Tool)
	}
	if q.Note != "" {
		a.notef("%s", q.Note)
	}
	answer := make(chan string, 1)
	go func() { answer <- a.ask(fmt.Sprintf("Run %s? [y/N/always]", q.Tool)) }()
	select {
	case <-ctx.Done():
		return skillgate.No, context.Cause(ctx)
	case typed := <-answer:
		return map[string]skillgate.Answer{"y": skillgate.Once, "yes": skillgate.Once, "a": skillgate.Always, "always": skillgate.Always}[typed], nil
	}
}
