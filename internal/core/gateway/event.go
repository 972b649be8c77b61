package gateway

import (
	"cmp"
	"errors"
	"time"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/core/usage"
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
	ToolEvent    = usage.Tool
	SkillEvent   = usage.Skill
	ContentEvent = usage.Content // a resource, a prompt or a completion
)

// OnUse has observer told of every use of a tool, a skill or a server's content,
// by any user, refused or not. It replaces an earlier observer.
func (s *shared) OnUse(observer func(Event)) { s.observer.Store(&observer) }

// report completes an event that began at a given time, and passes it on.
func (g *Gateway) report(e Event, began time.Time, err error) {
	if refusal, refused := errors.AsType[*Refusal](err); refused {
		e.Refused = true
		e.Ruling = cmp.Or(refusal.Ruling, e.Ruling)
	}
	e.Failed = e.Failed || err != nil
	e.User = g.user
	e.Took = time.Since(began)
	switch {
	case e.Refused:
	case e.Kind != ContentEvent:
		g.recorder().Used(e.Kind, e.Name, e.Took, e.Bytes, e.Failed)
	case !e.Failed:
		g.recorder().Used(e.Kind, e.Server, e.Took, e.Bytes, false)
	}
	if observer := g.observer.Load(); observer != nil {
		(*observer)(e)
	}
}

// reportRefusal passes on that a tool was not found because a rule hides it, and returns the error.
func (g *Gateway) reportRefusal(tool string, err error) error {
	if refusal, refused := errors.AsType[*Refusal](err); refused {
		g.report(Event{Kind: ToolEvent, Name: clip(tool, longestName), Server: refusal.Use.Server}, time.Now(), err)
	}
	return err
}
