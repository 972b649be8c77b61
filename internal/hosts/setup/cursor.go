package setup

import (
	"strings"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// cursor is the adapter for Cursor.
type cursor struct {
	config, permissions, hooks *file
	cli, allowlists            []*file // the rules of its command line, and of the editor
}

func (*cursor) signs(h host.Host) (paths, programs []string) {
	return []string{h.Path()}, []string{"cursor", "cursor-agent"}
}

func (c *cursor) survey(p *planner) []*server {
	c.config, c.hooks = p.open(p.host.Path("mcp.json")), p.open(p.host.Path("hooks.json"))
	c.permissions = p.open(p.host.Path("permissions.json"))
	p.findGateway(c.config, edit.Path{"mcpServers"})
	p.defaults.verdict = policy.Ask

	var servers []*server
	for _, f := range append([]*file{c.config}, p.projectFiles(nil, ".cursor/mcp.json")...) {
		servers = append(servers, p.servers(f, edit.Path{"mcpServers"}, editorDialect(), readEditorServer)...)
	}
	c.cli = append([]*file{p.open(p.host.Path("cli-config.json"))}, p.projectFiles(nil, ".cursor/cli.json")...)
	c.allowlists = append([]*file{c.permissions}, p.projectFiles(nil, ".cursor/permissions.json")...)
	for _, s := range servers {
		c.readRules(s)
		for _, f := range append([]*file{c.hooks}, p.projectFiles(nil, ".cursor/hooks.json")...) {
			if f.Get("hooks", "beforeMCPExecution") != nil {
				s.stay("a hook in %s guards MCP tools, whose names would change", tilde(f.path))
			}
		}
	}
	return servers
}

// readRules reads rules of the form server:tool. Those of the command line are inside Mcp( ).
func (c *cursor) readRules(s *server) {
	for _, f := range c.cli {
		for _, rule := range f.list("permissions", "deny") {
			if glob, ok := strings.CutPrefix(rule, "Mcp("); ok {
				s.addRule(f.project, strings.TrimSuffix(glob, ")"), s.name+":", policy.Deny)
			}
		}
	}
	for _, f := range c.allowlists {
		for _, glob := range f.list("mcpAllowlist") {
			s.addRule(f.project, glob, s.name+":", policy.Allow)
		}
	}
}

func (c *cursor) follow(_ *planner, s *server) { c.readRules(s) }

func (c *cursor) install(p *planner, _ []*server) {
	p.register(c.config, edit.Path{"mcpServers"}, p.editorEntry())
	// A list in the file replaces the one in the app, so setup starts none.
	if everyTool := host.ServerName + ":*"; c.permissions.Get("mcpAllowlist") != nil {
		p.preapprove(func() { c.permissions.Add(edit.Path{"mcpAllowlist"}, []string{everyTool}) })
	} else {
		p.todo("add %s to Cursor's MCP allowlist, or both Cursor and the gateway will ask", everyTool)
	}
	p.editorHooks(c.hooks, settings{{"command", p.hookCommand()}})
}
