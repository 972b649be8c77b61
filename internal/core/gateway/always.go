package gateway

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/approval"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/skill"
)

// An approvable is what an "always" is bound to.
type approvable interface {
	Check(context.Context) (approved bool, changed []string, err error)
	Remember(context.Context) error
}

// approvalFor ties an "always" to the caller. For a server's tool it is also
// tied to all that defines the server and the tool, and for another to the project.
func (g *Gateway) approvalFor(use policy.Use, caller Caller) approvable {
	c := g.Config()
	server, ok := c.Servers[use.Server]
	switch {
	case use.Skill != "":
		return approval.Subject{Scope: scopeFor(caller, "project "+c.Dir), Name: "skill " + use.Skill}
	case !ok:
		return approval.Use{Scope: scopeFor(caller, "project "+c.Dir), Use: use}
	}
	program := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", server.Command, server.Args, server.URL))
	return approval.Subject{
		Scope: scopeFor(caller, serverScope(use.Server, server)), Name: use.Tool, Parts: partsOf(use.Definition),
		Unbound: scopeFor(caller, fmt.Sprintf("server %s %x", use.Server, program[:8])),
	}
}

func serverScope(name string, server config.Server) string {
	return "server " + name + " " + server.Key()
}

func scopeFor(caller Caller, scope string) string {
	if caller.User != "" {
		scope += " for " + caller.User
	}
	return scope
}

// partsOf digests what a tool's definition says, whatever the order of its keys.
func partsOf(definition json.RawMessage) approval.Parts {
	parts := approval.Parts{}
	for _, member := range wire.ParseObject(definition) {
		if member.Key == "name" || member.Key == "icons" {
			continue
		}
		decoder := json.NewDecoder(bytes.NewReader(member.Value))
		decoder.UseNumber()
		var value any
		_ = decoder.Decode(&value) // the catalog holds only valid JSON
		parts[member.Key] = approval.Digest(wire.Encode(value))
	}
	return parts
}

func (g *Gateway) recall(ctx context.Context, a approvable) (approved bool, changed []string) {
	approved, changed, err := a.Check(ctx)
	if err != nil {
		g.options.Logger.Warn("remembered approvals are ignored", "error", err)
	}
	return approved, changed
}

func (g *Gateway) remember(ctx context.Context, a approvable) {
	if err := a.Remember(ctx); err != nil {
		g.options.Logger.Warn("the approval holds for this call only", "error", err)
	}
}

// lapsedApprovals warns of each tool that has changed since the user answered "always".
func lapsedApprovals(s *live.Snapshot) []skill.Problem {
	approved, err := approval.Definitions()
	if err != nil {
		return []skill.Problem{{Path: config.StateDir(), Severity: skill.Warning, Message: err.Error()}}
	}
	if len(approved) == 0 {
		return nil
	}
	var problems []skill.Problem
	for _, server := range s.Servers {
		definition := s.Config.Servers[server.Name]
		tools := approved[serverScope(server.Name, definition)]
		for _, name := range slices.Sorted(maps.Keys(tools)) {
			e, listed := s.Find(route.Tool, name)
			changed := partsOf(e.Definition).Differences(tools[name])
			if !listed || len(changed) == 0 {
				continue
			}
			problems = append(problems, skill.Problem{
				Path: definition.File, Line: definition.Line, Severity: skill.Warning,
				Message: fmt.Sprintf(`the definition of %s has changed since you answered "always": %s`, name, strings.Join(changed, ", ")),
				Remedy:  "you are asked again at its next call",
			})
		}
	}
	return problems
}
