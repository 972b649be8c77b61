package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate"
	"github.com/skillgate/skillgate/internal/agent"
	"github.com/skillgate/skillgate/internal/agent/form"
	"github.com/skillgate/skillgate/internal/agent/lineedit"
	"github.com/skillgate/skillgate/internal/core/policy"
)

const chatHelp = `/ then Tab lists the skills. A line that ends in \ goes on.
Ctrl-C stops a run; /clear starts afresh; /exit or Ctrl-D leaves.`

func chatCommand(a *app) *cobra.Command {
	var flags agentFlags
	return flags.addTo(&cobra.Command{
		Use:   "chat",
		Short: "Talk with the agent",
		Long:  "Talk with the agent.\n\n" + chatHelp,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !isTerminal(a.stdin) || !isTerminal(a.stdout) {
				return usagef("chat needs a terminal; in a script, use `skillgate run`")
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			c := &chat{transcript: transcript{app: a}}
			options := agent.Options{Emit: c.show, Confirm: c.confirm, Elicit: c.elicit}
			return a.withAgent(flags, options, func(ag *agent.Agent, gw *skillgate.Gateway) error {
				editor, err := lineedit.Open(func() []lineedit.Command { return chatCommands(gw) })
				if err != nil {
					return err
				}
				defer editor.Close()
				c.agent = ag
				c.editor = editor
				return c.converse(ctx)
			})
		},
	})
}

func chatCommands(gw *skillgate.Gateway) []lineedit.Command {
	commands := []lineedit.Command{{Name: "clear", Description: "Forget the conversation"}, {Name: "exit", Description: "Leave"}}
	for _, s := range gw.Skills() {
		if s.UserInvocable {
			commands = append(commands, lineedit.Command{Name: printable(s.Name), Hint: printable(s.ArgumentHint), Description: printable(s.Description)})
		}
	}
	return commands
}

type chat struct {
	transcript
	agent     *agent.Agent
	editor    *lineedit.Editor
	interrupt context.CancelFunc // ends the current run
}

func (c *chat) converse(ctx context.Context) error {
	// Between runs, Ctrl-C must not end the program either.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	defer signal.Reset(os.Interrupt)

	c.notef("Talking with %s. %s", c.agent.Model(), chatHelp)
	for {
		c.printf("\n")
		prompt, err := c.editor.Prompt(ctx)
		switch {
		case errors.Is(err, lineedit.ErrAborted):
		case errors.Is(err, io.EOF), ctx.Err() != nil, prompt == "/exit":
			c.printf("\n")
			return nil
		case err != nil:
			return err
		case prompt == "/clear":
			c.agent.Clear()
		case prompt != "":
			c.run(ctx, prompt)
		}
	}
}

func (c *chat) run(ctx context.Context, prompt string) {
	ctx, c.interrupt = signal.NotifyContext(ctx, os.Interrupt)
	defer c.interrupt()
	if err := c.agent.Run(ctx, prompt, ""); err != nil {
		c.aside(paletteFor(c.stderr).bad, err.Error())
	}
}

func (c *chat) confirm(ctx context.Context, q skillgate.Question, call agent.Event) (skillgate.Answer, error) {
	colors := paletteFor(c.stderr)
	c.aside(colors.bold, fmt.Sprintf("%s needs your approval: %s", q.Tool, visible(cmp.Or(q.Skill, q.Command, q.Path, q.URL, string(q.Arguments), call.Text))))
	if q.Tool == "Edit" || q.Tool == "Write" {
		c.showChange(call)
	}
	if q.Note != "" {
		c.aside(colors.warn, q.Note)
	}
	use := policy.Use{Tool: q.Tool, Command: q.Command, Path: q.Path, URL: q.URL, Dir: c.agent.Dir()}
	prompt := "Allow? [y]es, [a]lways, [N]o: "
	if q.EveryTime {
		prompt = "Allow? [y]es, [N]o: "
	} else if rule := policy.RuleFor(use); rule != "" && q.Skill == "" {
		c.aside(colors.dim, "always remembers "+brief(rule))
	}
	answer, err := c.Ask(ctx, prompt)
	if err != nil {
		return skillgate.No, agent.ErrInterrupted
	}
	c.startWaiting()
	switch strings.ToLower(strings.TrimSpace(answer)) {
	case "y", "yes":
		return skillgate.Once, nil
	case "a", "always":
		return skillgate.Always, nil
	}
	return skillgate.No, nil
}

func (c *chat) elicit(ctx context.Context, server string, params json.RawMessage) (json.RawMessage, error) {
	defer c.startWaiting()
	return form.Put(ctx, c, server, params)
}

// Say and Ask make the chat a [form.Terminal].
func (c *chat) Say(text string) { c.aside(paletteFor(c.stderr).bold, text) }

// Ask stops the run if the user leaves the question.
func (c *chat) Ask(ctx context.Context, prompt string) (string, error) {
	answer, err := c.editor.Ask(ctx, prompt)
	if ctx.Err() != nil {
		c.printf("\n")
	} else if err != nil {
		c.interrupt()
	}
	return answer, err
}

// visible spells out the characters that could hide part of what is approved.
func visible(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' && r != '\t' }) {
		return strconv.Quote(text)
	}
	return text
}
