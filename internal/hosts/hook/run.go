package hook

import (
	"context"
	"errors"
	"slices"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/hosts/conversation"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// beginRun ends the last run, even if the prompt cannot be routed, and begins the next.
func beginRun(ctx context.Context, e event, o gateway.Options) (r host.Reply, err error) {
	if e.isRelayed() {
		// Only the user's words invoke or begin anything.
		return host.Reply{}, nil
	}
	last, _ := e.conversation().Load()
	record := after(e, last)
	record.Running = true
	record.Turn = e.Turn
	record.Run.Conversation = string(e.root())
	record.Run.Dir = e.RulesDir
	record.Run.EndReported = len(e.host.EndEvents) > 0
	record.Held = stillHeld(e.conversation(), last)
	if last.Running && !last.Run.Limits().Empty() {
		_ = save(e, record) // so that a restriction is lifted even if routing stalls; the next save reports a failure
	}
	defer func() { err = errors.Join(err, save(e, record)) }()

	if e.Agent != "" {
		// The model wrote this prompt, so it invokes nothing. The restriction of its own run still holds.
		root, _ := e.root().Load()
		record.Run.Skills = skillsOf(e.root(), root)
		return host.Reply{}, nil
	}
	g, err := e.open(o)
	if err != nil {
		return host.Reply{}, err
	}
	defer g.Close()
	return host.Reply{Context: route(ctx, g, e, &record)}, nil
}

// endRun ends the run, unless tasks that it began are still at work.
func endRun(e event) error {
	if len(e.Background) > 0 {
		var agents []conversation.ID
		for _, task := range e.Background {
			agents = append(agents, conversation.Identify(e.host.Name, task))
		}
		return e.conversation().SetBackground(agents)
	}
	last, _ := e.conversation().Load()
	return save(e, after(e, last))
}

// after returns what outlives a run.
func after(e event, last conversation.Record) conversation.Record {
	if e.Session == "" { // nothing shows that the last prompt was in this conversation
		return conversation.Record{}
	}
	return conversation.Record{Said: last.Said, Run: last.Run.Ended()}
}

// stillHeld returns the skills that go on holding for the subagents which outlast a run.
func stillHeld(id conversation.ID, last conversation.Record) map[conversation.ID][]gateway.ActiveSkill {
	agents, noted := id.Background()
	if !noted {
		return last.Held
	}
	held := map[conversation.ID][]gateway.ActiveSkill{}
	for _, agent := range agents {
		skills, isOlder := last.Held[agent]
		if !isOlder {
			skills = skillsOf(id, last)
		}
		held[agent] = slices.Concat(skills, id.LoadedSkills(agent))
	}
	return held
}

// skillsOf returns those that the user has invoked in a conversation's run, and those that the model has loaded.
func skillsOf(id conversation.ID, record conversation.Record) []gateway.ActiveSkill {
	return slices.Concat(record.Run.Skills, id.LoadedSkills(id))
}

func save(e event, record conversation.Record) error {
	err := e.conversation().Save(record)
	if e.Agent != "" {
		return err
	}
	return errors.Join(err, e.conversation().Announce())
}

// A place is the run that a tool event is in.
type place struct {
	owner conversation.ID // whose record describes it
	state gateway.State
}

func placeOf(e event) place {
	root, _ := e.root().Load()
	p := place{owner: e.root(), state: root.Run}
	p.state.Skills = skillsOf(e.root(), root)
	if e.Agent == "" {
		return p
	}

	agent := e.conversation()
	if held, ok := root.Held[agent]; ok {
		p.state.Skills = held
	}
	// Some hosts report a subagent's prompt, and it then has a record of its own.
	if own, ok := agent.Load(); ok {
		p.owner = agent
		p.state.Skills = slices.Concat(p.state.Skills, own.Run.Skills)
	}
	p.state.Skills = slices.Concat(p.state.Skills, p.owner.LoadedSkills(agent))
	return p
}
