package catalog

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/parallel"
)

// tools returns every tool that the permissions do not hide.
func (b *builder) tools() []Entry {
	var tools []Entry
	for _, definition := range b.Own {
		tools = append(tools, Entry{Definition: definition})
	}
	for _, server := range b.servers {
		for _, definition := range server.Tools {
			tools = append(tools, Entry{Server: server.name, Definition: definition})
		}
	}
	parallel.For(len(tools), func(i int) { tools[i].readDefinition() })

	// Naming comes first, so that hiding one tool renames no other.
	nameTools(tools)
	tools = slices.DeleteFunc(tools, func(e Entry) bool {
		return !b.Config.Servers[e.Server].Takes(e.Tool) || e.hiddenBy(b.Config)
	})
	parallel.For(len(tools), func(i int) {
		fields := wire.ParseObject(tools[i].Definition)
		fields.Set("name", wire.Quote(tools[i].Name))
		tools[i].Definition = fields.JSON()
	})
	return tools
}

func (e *Entry) readDefinition() {
	fields := wire.ParseObject(e.Definition)
	e.Kind = route.Tool
	e.Tool = wire.Text(fields.Get("name"))
	e.Description = cmp.Or(wire.Text(fields.Get("description")), wire.Text(fields.Get("title")))
	e.AppOnly = isAppOnly(fields.Get("_meta"))
}

func isAppOnly(meta json.RawMessage) bool {
	visibility := wire.View(meta).Get("ui.visibility")
	return visibility.IsArray() && !visibility.Get(`#(=="model")`).Exists()
}

// closeServers marks the servers of which a default of deny leaves no tool, so
// that their resources and prompts go too.
func (b *builder) closeServers(tools []Entry) {
	rules := b.Config.Permissions
	if rules.Default != policy.Deny {
		return
	}
	open := map[string]bool{}
	for _, e := range tools {
		open[e.Server] = true
	}
	for i, server := range b.servers {
		b.servers[i].closed = !open[server.name] && rules.Decide(ServerUse(server.name)) == ""
	}
}

// Use returns the entry as rules see it. A tool also goes by the names that
// people know it by, so that a rule holds however the catalog had to spell it.
func (e Entry) Use() policy.Use {
	switch {
	case e.Kind == route.Skill:
		return policy.Use{Tool: "Skill", Skill: e.Name, Aliases: []string{e.Skill.Alias}}
	case e.Server == "":
		return policy.Use{Tool: e.Name}
	}
	return policy.Use{Tool: e.Name, Aliases: aliases(e.Server, e.Tool), Server: e.Server, ServerTool: e.Tool, Definition: e.Definition}
}

// ServerUse returns a server as a whole, which only a rule for all of its tools names.
func ServerUse(server string) policy.Use {
	return policy.Use{Tool: plain.SafeName(server) + separator, Aliases: aliases(server, ""), Server: server}
}

func aliases(server, tool string) []string {
	joined := server + separator + tool
	return []string{joined, plain.SafeName(joined), "mcp__" + joined, "mcp__" + server, server + "/" + tool}
}

func (e Entry) hiddenBy(c *config.Config) bool {
	return c.Permissions.Hides(e.Use()) || e.Default(c) == policy.Deny && c.Permissions.Decide(e.Use()) == ""
}

// Default returns the verdict on a tool if no rule names it.
func (e Entry) Default(c *config.Config) policy.Verdict {
	if c.TrustHints && c.Permissions.Default != policy.Deny && e.claimsToBeHarmless() {
		return policy.Allow
	}
	return cmp.Or(c.Permissions.Default, policy.Allow)
}

func (e Entry) claimsToBeHarmless() bool {
	hints := wire.ParseObject(wire.ParseObject(e.Definition).Get("annotations"))
	is := func(hint, value string) bool { return string(hints.Get(hint)) == value }
	return !is("destructiveHint", "true") &&
		(is("readOnlyHint", "true") || is("destructiveHint", "false") && is("openWorldHint", "false"))
}

// NamedBy reports whether one of the patterns, such as "files__*", names the entry.
func (e Entry) NamedBy(patterns []string) bool {
	if e.Skill == nil {
		return len(patterns) > 0 && policy.Grants(patterns, e.Use())
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return policy.Matches(pattern, e.Name) || pattern == e.Skill.Alias
	})
}
