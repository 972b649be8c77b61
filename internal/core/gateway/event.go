package gateway

import (
	"errors"
	"time"

	"github.com/skillgate/skillgate/internal/core/policy"
)

// An Event is one use, after it has ended. It holds no arguments and no content.
type Event struct {
	User   string
	Kind   string // one of the kinds below
	Name   string // in the catalog; for a server's content, the method
	Server string

	Ruling  policy.Ruling
	Refused bool
	Failed  bool // for any reason, a refusal included
	Took    time.Duration
	Bytes   int // of the result
}

// The kinds of an [Event].
const (
	ToolEvent    = "tool"
	SkillEvent   = "skill"
	ContentEvent = "content" // a resource, a prompt or a completion
)

// report completes an event that began at a given time, and passes it on.
func (g *Gateway) report(e Event, began time.Time, err error) {
	_, e.Refused = errors.AsType[*Refusal](err)
	e.Failed = e.Failed || err != nil
	e.User = g.user
	e.Took = time.Since(began)
	if g.options.Observe != nil {
		g.options.Observe(e)
	}
}
