package gateway

import (
	"slices"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/core/route"
)

// State is all of a run that can be handed to another process.
type State struct {
	Message string        `json:"message,omitempty"` // the user's prompt
	Files   []string      `json:"files,omitempty"`   // given with it, or touched since
	Tools   []string      `json:"tools,omitempty"`   // active, by catalog name
	Hinted  []string      `json:"hinted,omitempty"`  // the entries that the model was told of with the prompt
	Skills  []ActiveSkill `json:"skills,omitempty"`

	// Conversation is the host's id for the conversation in which the user talks, if it has one.
	Conversation string `json:"conversation,omitempty"`
	// Prompts holds the conversation's last few, this run's among them, as hashes.
	Prompts []route.Wording `json:"prompts,omitempty"`
	// FollowsUp is set if the prompt carries on from the one before it.
	FollowsUp bool `json:"followsUp,omitempty"`
	// Wording is the prompt's, if it stands by itself. What the run goes on to use is learned under it.
	Wording route.Wording `json:"wording,omitempty"`

	// Dir and Mode are the host's working folder and permission mode, as its hook last reported them.
	Dir  string `json:"dir,omitempty"`
	Mode string `json:"mode,omitempty"`
	// EndReported is set if a hook will say when the run is over.
	EndReported bool `json:"endReported,omitempty"`
}

func (s State) clone() State {
	s.Files = slices.Clone(s.Files)
	s.Tools = slices.Clone(s.Tools)
	s.Skills = slices.Clone(s.Skills)
	return s
}

// After returns the state once a prompt has been decided on.
func (s State) After(d Decision) State {
	s.FollowsUp = d.followsUp
	if !d.followsUp && len(d.Invoked) == 0 {
		s.Wording = d.wording
	}
	if len(d.wording) > 0 {
		kept := s.Prompts[max(0, len(s.Prompts)+1-route.MaxEarlier):]
		s.Prompts = append(slices.Clone(kept), d.wording)
	}
	return s
}

// Ended returns what outlives the run.
func (s State) Ended() State { return State{Conversation: s.Conversation, Prompts: s.Prompts} }

// Limits returns the restrictions of the active skills.
func (s State) Limits() policy.Limits {
	var limits policy.Limits
	for _, active := range s.Skills {
		limits = limits.With(active.Name, active.Allowed, active.Disallowed)
	}
	return limits
}
