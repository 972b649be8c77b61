package conversation

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// Call runs a model's call in the run that it belongs to, with the mode and
// the approval that its hook noted. The arguments are as the host sent them.
func (t *Tracker) Call(ctx context.Context, call gateway.Call, caller gateway.Caller) (json.RawMessage, error) {
	meta := wire.ParseObject(call.Meta)
	note, noted := takeNote(t.host, call.Name, call.Arguments, host.Text(meta, t.host.CallIDKey), t.process)
	caller.Dir = note.Dir
	caller.Mode = note.Mode
	if t.host.ModeOfCall != nil {
		caller.Mode = t.host.ModeOfCall(meta, note.Mode)
	}
	caller.Approved = note.Asked || !noted && t.hostAsksAnyway(call)
	if t.host.MaySkipQuestion != nil {
		asSent := call
		caller.Doubt = func(ruling policy.Ruling) string { return t.host.MaySkipQuestion(ruling, t.outer(asSent)) }
	}
	call.Arguments = t.host.OwnArguments(call.Arguments)

	th := t.threadOf(meta, note)
	result, err := th.run.Call(ctx, call, caller)
	if call.Name == gateway.SkillShow && th.id != "" {
		shareSkills(th)
	}
	return result, err
}

// hostAsksAnyway reports whether the host's files make it ask about a call even without a hook.
func (t *Tracker) hostAsksAnyway(call gateway.Call) bool {
	asksByItself := t.host.AsksByName || t.host.Settle != nil && !t.host.Elicits
	if !asksByItself || t.host.Rules == nil || gateway.IsCapability(call.Name) {
		return false
	}
	return t.outer(call).Verdict == policy.Ask
}

// outer returns what the host's files say of a call as the host sees it.
func (t *Tracker) outer(call gateway.Call) policy.Ruling {
	use := host.GatewayUse(call.Name)
	use.Arguments = call.Arguments
	return t.host.Rules(t.g.Config().Dir).Judge(use)
}

// shareSkills lets the hook hold the host's own tools to the skills that the model has loaded.
func shareSkills(th *thread) {
	for _, s := range th.run.Skills() {
		if !s.ByUser {
			_ = th.owner.AddSkill(th.id, s) // the gateway enforces it on its own tools all the same
		}
	}
}

// Run returns the run of a request that is no call of a tool.
func (t *Tracker) Run(meta json.RawMessage) *gateway.Run {
	return t.threadOf(wire.ParseObject(meta), Note{}).run
}

func (t *Tracker) threadOf(meta wire.Object, note Note) (th *thread) {
	id, turn := t.identifyCall(meta)
	owner := id
	if id == "" {
		id = note.Conversation
		owner = note.Owner
	}
	t.update(func() (ended bool) {
		th = t.current
		if id != "" {
			th = t.thread(id, owner)
			th.named = true
		}
		// A new turn shows that the last run is over, even if no hook said so.
		ended = turn != "" && th.turn != "" && turn != th.turn
		if ended {
			th.run.End()
		}
		th.turn = cmp.Or(turn, th.turn)
		return ended
	})
	return th
}

// identifyCall returns the ids that a host sends with a call, if it sends any.
func (t *Tracker) identifyCall(meta wire.Object) (id ID, turn string) {
	for _, h := range t.all {
		if h.IdentifyCall == nil {
			continue
		}
		if conversation, turn := h.IdentifyCall(meta); conversation != "" {
			return Identify(h.Name, conversation), turn
		}
	}
	return "", ""
}
