package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate"
	"github.com/skillgate/skillgate/internal/agent"
	"github.com/skillgate/skillgate/internal/agent/llm"
	"github.com/skillgate/skillgate/skill"
)

// maxPiped is the most that run reads from standard input.
const maxPiped = 16 << 20

func agentCommands(a *app) []*cobra.Command {
	return []*cobra.Command{runCommand(a), chatCommand(a)}
}

// agentFlags are the flags that run and chat share.
type agentFlags struct {
	yes   bool
	model string
}

func (f *agentFlags) addTo(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "approve whatever would be asked; deny rules and restrictions still hold")
	cmd.Flags().StringVar(&f.model, "model", "", "use this model `id` or alias")
	return cmd
}

func runCommand(a *app) *cobra.Command {
	var flags agentFlags
	return flags.addTo(&cobra.Command{
		Use:   "run PROMPT",
		Short: "Have the agent work on one prompt, asking nothing",
		Example: `  skillgate run "what does this project do?"
  git diff | skillgate run "/rust-expert review this change"
  skillgate run --yes --json "fix the failing test"`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			prompt, input, err := a.readPrompt(args)
			if err != nil {
				return err
			}
			ctx, stop := untilSignal(cmd.Context())
			defer stop()
			out := &transcript{app: a}
			return a.withAgent(flags, agent.Options{Emit: out.show, Confirm: refuseUnasked, Unattended: true}, func(ag *agent.Agent, _ *skillgate.Gateway) error {
				return ag.Run(ctx, prompt, input)
			})
		},
	})
}

// readPrompt returns the prompt and the input piped beside it. Without a prompt
// among the arguments, the input is the prompt.
func (a *app) readPrompt(args []string) (prompt, input string, err error) {
	if !isTerminal(a.stdin) {
		waiting := time.AfterFunc(3*time.Second, func() { a.notef("Waiting for standard input to end; if there is none, add </dev/null.") })
		piped, err := io.ReadAll(io.LimitReader(a.stdin, maxPiped+1))
		waiting.Stop()
		if err != nil {
			return "", "", err
		}
		if len(piped) > maxPiped {
			return "", "", fmt.Errorf("the input is larger than the limit of %d MiB; save it to a file and name that", maxPiped>>20)
		}
		input = string(piped)
	}
	prompt = strings.TrimSpace(strings.Join(args, " "))
	if prompt == "" || prompt == "-" {
		prompt = strings.TrimSpace(input)
		input = ""
	}
	if prompt == "" {
		return "", "", usagef("give a prompt, as an argument or on standard input")
	}
	return prompt, input, nil
}

// withAgent opens the gateway and an agent on it for the length of use.
func (a *app) withAgent(flags agentFlags, options agent.Options, use func(*agent.Agent, *skillgate.Gateway) error) error {
	gatewayOptions := a.libraryOptions()
	gatewayOptions.Withhold = llm.KeyVariables()
	gw, err := skillgate.Open(gatewayOptions)
	if err != nil {
		return err
	}
	defer gw.Close()

	options.Model = flags.model
	if flags.yes {
		options.Confirm = approve
		options.Unattended = true
	}
	ag, err := agent.New(gw, options)
	if err != nil {
		return err
	}
	defer ag.Close()
	a.noteLeftOut(gw)
	return use(ag, gw)
}

// noteLeftOut says what the agent goes without: a project that is not trusted, and whatever is broken.
func (a *app) noteLeftOut(gw *skillgate.Gateway) {
	var broken []skill.Problem
	for _, problem := range gw.Check() {
		if problem.Severity == skill.Error {
			broken = append(broken, problem)
		} else if strings.Contains(problem.Remedy, "skillgate trust") {
			a.notef("%s; %s", problem, problem.Remedy)
		}
	}
	if len(broken) > 0 {
		a.notef("%s (%d left out in all; see `skillgate status`)", broken[0], len(broken))
	}
}

func approve(context.Context, skillgate.Question, agent.Event) (skillgate.Answer, error) {
	return skillgate.Once, nil
}

func refuseUnasked(_ context.Context, q skillgate.Question, _ agent.Event) (skillgate.Answer, error) {
	return skillgate.No, fmt.Errorf("%s needs approval and nobody can be asked: the user can pass --yes, or allow it under permissions in the configuration", cmp.Or(q.Skill, q.Tool))
}
