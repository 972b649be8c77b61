package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/hosts/conversation"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/skill"
)

// checkTool answers the event before a call. Most are of the host's own tools,
// and for those it reads only the run's record.
func checkTool(ctx context.Context, e event, o gateway.Options) (host.Reply, error) {
	at := placeOf(e)
	note := conversation.Note{Conversation: e.conversation(), Owner: at.owner, CallID: e.CallID, Dir: e.rulesDir(), Mode: e.Mode}
	tool, isGateways := e.host.GatewayTool(e.Call.Tool)
	if isGateways {
		reply, err := settle(ctx, e, tool, at, o)
		if reply.Verdict == policy.Deny {
			return reply, err
		}
		note.Asked = reply.Asks
		return reply, errors.Join(err, note.Leave(e.host, tool, e.Call.Input))
	}

	if err := e.host.Check(e.Call, at.state.Limits()); err != nil {
		return deny(err), nil
	}
	switch {
	case e.Call.Skill() != "" && at.state.EndReported:
		return host.Reply{}, holdToSkill(ctx, e, at, o)
	case e.host.ToolPrefix == "" && strings.Contains(tool, "__"):
		// The host does not say whose tool this is, and it has the form of the gateway's.
		return host.Reply{}, note.Leave(e.host, tool, e.Call.Input)
	}
	return host.Reply{}, nil
}

func deny(why error) host.Reply { return host.Reply{Verdict: policy.Deny, Reason: why.Error()} }

// holdToSkill puts in force the restriction of a skill that the host is about to load by itself.
func holdToSkill(ctx context.Context, e event, at place, o gateway.Options) error {
	g, err := e.open(o)
	if err != nil {
		return err
	}
	defer g.Close()
	entry, err := g.FindSkill(ctx, e.Call.Skill())
	if err != nil || entry.Source == config.Builtin || entry.Server != "" || !entry.Skill.ModelInvocable {
		return nil //nolint:nilerr // the host has skills of its own, which restrict nothing
	}
	run := g.NewRun()
	defer run.End()
	run.Restore(at.state)
	run.NoteLoaded(entry)

	s := entry.Skill
	return at.owner.AddSkill(e.conversation(), gateway.ActiveSkill{
		Name:       entry.Name,
		Allowed:    policy.InSkill(s.AllowedTools, s.Dir),
		Disallowed: policy.InSkill(s.Disallowed, s.Dir),
	})
}

// settle rules on a call of one of the gateway's tools, in a host that can act on that.
func settle(ctx context.Context, e event, tool string, at place, o gateway.Options) (host.Reply, error) {
	if e.host.Settle == nil {
		return host.Reply{}, nil
	}
	p := host.Pending{Event: e.Event, Tool: tool, Ruling: policy.Ruling{Verdict: policy.Allow}}
	p.Outer = func(arguments json.RawMessage) policy.Ruling {
		use := host.GatewayUse(tool)
		use.Arguments = arguments
		use.Mode = e.Mode
		return e.host.Rules(cmp.Or(e.rulesDir(), ".")).Judge(use)
	}
	if tool == gateway.Catalog || tool == gateway.Discover {
		return e.host.Settle(p), nil
	}

	g, err := e.open(o)
	if err != nil {
		return host.Reply{}, err
	}
	defer g.Close()
	run := g.NewRun()
	defer run.End()
	run.Restore(at.state)

	call := gateway.Call{Name: tool, Arguments: e.host.OwnArguments(e.Call.Input)}
	question, ruling, err := run.Preview(ctx, call, gateway.Caller{Dir: e.rulesDir(), Mode: e.Mode})
	if ruling.Verdict == policy.Deny {
		return deny(err), nil
	}
	// Any other error is the server's to report, with the nearest names or the schema.
	p.Use = question.Use
	if ruling.Verdict == "" && tool == gateway.CallTool {
		p.Use = guessUse(host.Value(call.Arguments).Get("name").Text())
	}
	p.Ruling = ruling
	if ruling.Verdict == policy.Ask {
		p.Question = describe(question, ruling)
	}
	return e.host.Settle(p), unreadable(g.Config())
}

// guessUse returns the use of a tool whose server has yet to be listed, by its
// name alone. The rules of the agent at work reach only the hook, and must hold then too.
func guessUse(name string) policy.Use {
	name = strings.TrimPrefix(name, "mcp__")
	server, tool, ok := strings.Cut(name, "__")
	if !ok {
		return policy.Use{}
	}
	return policy.Use{Tool: name, Server: server, ServerTool: tool}
}

// unreadable returns the configuration's errors, since they may be why the user is asked.
func unreadable(c *config.Config) error {
	var errs []error
	for _, problem := range c.Problems {
		if problem.Severity == skill.Error {
			errs = append(errs, fmt.Errorf("%s: %s", problem.Where(), problem.Message))
		}
	}
	return errors.Join(errs...)
}

// describe puts a question in words for the host's dialog, which shows the arguments itself.
func describe(q gateway.Question, why policy.Ruling) string {
	text := fmt.Sprintf("Run %s, the tool %s of the server %s?", q.Tool, q.ServerTool, q.Server)
	switch {
	case q.Skill != "":
		text = fmt.Sprintf("Load the skill %s?", q.Skill)
	case q.Path != "":
		text = fmt.Sprintf("Read %s?", q.Path)
	}
	text += " " + q.Note()
	switch {
	case why.Yields:
		text += fmt.Sprintf(" To be asked no more, run: skillgate permissions allow %s", q.Tool)
	case why.File != "":
		text += fmt.Sprintf(" Asked because of %s, in %s.", why.Rule, why.File)
	}
	return plain.OneLine(text)
}
