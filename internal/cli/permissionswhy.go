package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/wire"
)

func whyCommand(m *manager) *cobra.Command {
	var caller gateway.Caller
	cmd := &cobra.Command{
		Use:   "why NAME [JSON]",
		Short: "Say which rule decides about a tool or skill",
		Long:  "Say which rule decides about a tool or skill, with its file and line. The host's rules count too.\nNothing is run.",
		Example: `  skillgate permissions why files__write_file
  skillgate permissions why 'Read(.env)'
  skillgate permissions why db__query --user intern`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: m.completeNames("tool"),
		RunE: func(cmd *cobra.Command, args []string) error {
			call, err := m.parseCall(args)
			if err != nil {
				return err
			}
			return m.explain(cmd.Context(), call, caller)
		},
	}
	cmd.Flags().StringVar(&caller.Mode, "mode", "", "the host's permission `mode`, in its own word")
	return cmd
}

// An explanation is the ruling on a use under one host.
type explanation struct {
	Name string `json:"name"`
	Host string `json:"host,omitempty"`
	policy.Ruling
}

// explain prints one line for each host that knows the name.
func (m *manager) explain(ctx context.Context, call gateway.Call, caller gateway.Caller) error {
	var found []explanation
	var missing error
	for _, view := range m.views() {
		err := m.inspect(ctx, view, live.Recent, func(g *gateway.Gateway, s *live.Snapshot) error {
			ruling, err := rulingOn(ctx, g, s, call, caller)
			if ruling.Verdict == "" {
				missing = err
			} else {
				found = append(found, explanation{call.Name, view.Host, ruling})
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if len(found) == 0 {
		return missing
	}

	for _, e := range found {
		line := e.Name + " " + describeRuling(e.Ruling)
		if e.Host != "" {
			line = "In " + e.Host + ", " + line
		}
		if !m.json {
			m.printText(line + ".")
		} else if err := m.printJSON(e); err != nil {
			return err
		}
	}
	return nil
}

// rulingOn judges a built-in tool's use, a skill or a tool. With no verdict comes the reason.
func rulingOn(ctx context.Context, g *gateway.Gateway, s *live.Snapshot, call gateway.Call, caller gateway.Caller) (policy.Ruling, error) {
	run := g.NewRun()
	if use, ok := builtinUse(call.Name); ok {
		use.Dir = s.Config.Dir
		return run.Authorize(ctx, use, g.BuiltinDefault(use, nil), caller) // with nobody to ask, it only rules
	}
	if _, isSkill := s.Find(route.Skill, call.Name); isSkill {
		call = gateway.Call{Name: gateway.SkillShow, Arguments: wire.Encode(map[string]string{"name": call.Name})}
	}
	_, ruling, err := run.Preview(ctx, call, caller)
	if _, notFound := errors.AsType[*gateway.NotFoundError](err); notFound && slices.Contains(serverNames(s.Config), call.Name) {
		err = fmt.Errorf("%s is a server; name one of its tools, as %[1]s__TOOL", call.Name)
	}
	return ruling, err
}

// builtinUse reads a use of an agent's own tool, such as Bash(git push) or Read(.env).
func builtinUse(typed string) (use policy.Use, ok bool) {
	tool, subject, _ := strings.Cut(typed, "(")
	subject = strings.TrimSuffix(subject, ")")
	use.Tool = tool
	switch tool {
	case "Bash":
		use.Command = subject
	case "Read", "Grep", "Glob", "Edit", "Write":
		use.Path = subject
	case "WebFetch", "WebSearch":
		use.URL = strings.Replace(subject, "domain:", "https://", 1)
	default:
		return use, false
	}
	return use, true
}

// describeRuling words a ruling to follow a name.
func describeRuling(ruling policy.Ruling) string {
	text := map[policy.Verdict]string{policy.Allow: "is allowed", policy.Ask: "is asked about", policy.Deny: "is denied"}[ruling.Verdict]
	switch {
	case ruling.Rule == "":
		text += ": no rule names it"
	case ruling.ByDefault:
		text += " by " + ruling.Rule + ", since no rule names it"
	default:
		text += " by " + ruling.Rule
	}
	if ruling.File != "" {
		text += " (" + config.Origin{File: ruling.File, Line: ruling.Line}.String() + ")"
	}
	return text
}
