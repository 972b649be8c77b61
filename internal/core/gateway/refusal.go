package gateway

import (
	"fmt"

	"github.com/skillgate/skillgate/internal/core/policy"
)

// A Refusal is the error for a use that the rules or the user stopped.
type Refusal struct {
	Reason string // worded for the model, which can pass the remedy on
	Use    policy.Use
	Ruling policy.Ruling // set if a rule denies the use
}

func (r *Refusal) Error() string { return r.Reason }

func refusef(format string, args ...any) error { return &Refusal{Reason: fmt.Sprintf(format, args...)} }

// Whose rules deny a use.
const (
	ownRules  = "Skillgate permissions"
	hostRules = "permissions"
)

func denied(use policy.Use, ruling policy.Ruling, whose string) error {
	reason := fmt.Sprintf("%s is denied by the user's %s. Do not try to get round that.", subject(use), whose)
	return &Refusal{reason, use, ruling}
}

// subject names a use in a message.
func subject(use policy.Use) string {
	switch {
	case use.Skill != "":
		return "The skill " + use.Skill
	case use.Server != "" && use.ServerTool == "":
		return "The server " + use.Server
	}
	return use.Tool
}
