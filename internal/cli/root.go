// Package cli is the skillgate command. Each command parses its flags, calls
// the package that does the work, and prints.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/platform/version"
)

// The exit statuses.
const (
	exitOK      = 0
	exitFailure = 1
	exitUsage   = 2
)

// errReported ends a command with exitFailure once it has said why.
var errReported = errors.New("already reported")

// A usageError ends a command with exitUsage.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs the command line and returns the exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	root := rootCommand(a)
	root.SetArgs(args)

	// Whatever fails before a command starts is a flag, an argument or a name.
	started := false
	root.PersistentPreRun = func(cmd *cobra.Command, _ []string) {
		started = true
		tuneProcess(cmd.Context(), cmd.Name())
	}

	cmd, err := root.ExecuteContextC(context.Background())
	_, misused := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errReported):
		return exitFailure
	case misused || !started:
		a.notef("skillgate: %s\nRun '%s --help' for usage.", strings.TrimSpace(err.Error()), cmd.CommandPath())
		return exitUsage
	}
	a.notef("skillgate: %v", err)
	return exitFailure
}

func rootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "skillgate",
		Short: "Keep tools and skills out of the model's context, and find the right one when it is needed",
		Example: `  skillgate route "fix the borrow checker error in src/main.rs"
  skillgate setup
  skillgate status`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetHelpFunc(a.printHelp)

	flags := root.PersistentFlags()
	flags.StringVar(&a.configFile, "config", "", "use this configuration `file` alone")
	flags.StringArrayVar(&a.skillDirs, "skills", nil, "take skills from this `folder` alone (repeatable)")
	flags.StringVar(&a.dir, "dir", "", "take the project and its settings from this `folder`")
	flags.Var(oneOf(&a.host, hosts.Names()...), "host", "add this host's scope")
	flags.BoolVar(&a.json, "json", false, "print JSON for programs")
	flags.BoolVar(&a.noGateway, "no-gateway", false, "list every tool and skill, as if there were no gateway")
	_ = root.RegisterFlagCompletionFunc("host", cobra.FixedCompletions(hosts.Names(), cobra.ShellCompDirectiveNoFileComp))

	group := func(title string, commands ...[]*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range slices.Concat(commands...) {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Find and use", catalogCommands(a))
	group("Connect agents and servers", hostCommands(a), serveCommands(a), loginCommands(a), modelCommands(a))
	group("Manage", manageCommands(a))
	group("Run the built-in agent", agentCommands(a))
	group("Write and install skills", authorCommands(a))
	return root
}

// A choice is a flag that takes one of a few words.
type choice struct {
	value *string
	words []string
}

func oneOf(value *string, words ...string) choice { return choice{value, words} }

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return "name" }

func (c choice) Set(typed string) error {
	typed = strings.ToLower(typed)
	if !slices.Contains(c.words, typed) {
		return fmt.Errorf("use one of %s", strings.Join(c.words, ", "))
	}
	*c.value = typed
	return nil
}
