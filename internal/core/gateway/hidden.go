package gateway

import (
	"errors"
	"slices"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/servers/pool"
)

// whyHidden returns the [Refusal] for a tool that the rules keep out of the
// catalog, or nil if the name is of no such tool.
func (j judge) whyHidden(s *live.Snapshot, name string) error {
	for _, server := range s.Withheld {
		if catalog.MayOwn(server, name) {
			return j.server(server)
		}
	}
	if e, ok := listedTool(s, name); ok {
		_, err := j.rule(e.Use(), e.Default(j.config))
		return err
	}
	if use := (policy.Use{Tool: name}); j.config.Permissions.Hides(use) {
		return denied(use, j.config.Ruling(use), ownRules)
	}
	return nil
}

// refuseHidden is like whyHidden, but only for a rule that names the tool. Of
// one that a default hides, the model does not even learn that it exists.
func (j judge) refuseHidden(s *live.Snapshot, name string) error {
	if refusal, ok := errors.AsType[*Refusal](j.whyHidden(s, name)); ok && !refusal.Ruling.ByDefault {
		return refusal
	}
	return nil
}

// listedTool looks for a tool in the servers' own lists.
func listedTool(s *live.Snapshot, name string) (catalog.Entry, bool) {
	for _, server := range s.Pool.All() {
		if !catalog.MayOwn(server.Name, name) {
			continue
		}
		tools, _ := toolsOf(server)
		for _, e := range tools {
			if e.Name == name || slices.Contains(e.Use().Aliases, name) {
				return e, true
			}
		}
	}
	return catalog.Entry{}, false
}

// toolsOf returns all the tools that a server lists, whatever the rules say.
func toolsOf(server *pool.Server) (tools []catalog.Entry, listed bool) {
	listing, listed := server.Listing()
	for _, definition := range listing.Tools {
		name := wire.View(definition).Get("name").Str
		tools = append(tools, catalog.Entry{
			Kind: route.Tool, Name: catalog.ToolName(server.Name, name), Server: server.Name, Tool: name, Definition: definition,
		})
	}
	return tools, listed
}
