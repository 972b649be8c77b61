package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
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

// sentence words the explanation, after an opening if there is one.
func (e explanation) sentence(opening string) string {
	switch {
	case e.Host != "" && opening != "":
		opening += "in " + e.Host + ", "
	case e.Host != "":
		opening = "In " + e.Host + ", "
	}
	return opening + e.Name + " " + describeRuling(e.Ruling) + "."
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
		if !m.json {
			m.printText(e.sentence(""))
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
	if _, notFound := errors.AsType[*gateway.NotFoundError](err); !notFound {
		return ruling, err
	}
	for _, server := range serverNames(s.Config) {
		switch definition := s.Config.Definitions[server]; {
		case server != call.Name && !catalog.MayOwn(server, call.Name):
		case definition.Disabled:
			return policy.Ruling{Verdict: policy.Deny, Rule: `"disabled" on its server`, File: definition.File, Line: definition.Line}, nil
		case definition.Err != nil:
			return ruling, fmt.Errorf("%s: server %q: %w", definition.Origin, server, definition.Err)
		case server == call.Name:
			return ruling, fmt.Errorf("%s is a server; name one of its tools, as %[1]s__TOOL", server)
		case s.Pool.Get(server) == nil:
			return policy.Ruling{Verdict: policy.Deny, Rule: `"onlyServers" leaves its server out`}, nil
		}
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
		text += " by default"
	case !ruling.ByDefault && ruling.File == "":
		text += ": " + ruling.Rule
	case ruling.ByDefault:
		text += " by default"
		if ruling.Rule != config.DefaultRuleName {
			text += ": " + ruling.Rule
		}
	default:
		text += " by " + ruling.Rule
	}
	if ruling.File != "" {
		text += " (" + config.Origin{File: ruling.File, Line: ruling.Line}.String() + ")"
	}
	return text
}
