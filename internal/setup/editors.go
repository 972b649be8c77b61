package setup

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/edit"
	"github.com/skillgate/skillgate/internal/host"
	"github.com/skillgate/skillgate/internal/policy"
)

// Editors start the user's servers outside the project, so the gateway is told where that is.
func (p *planner) editorEntry() settings {
	env := references("${env:%s}", p.forwarded())
	return slices.Concat(settings{{"type", "stdio"}}, p.command("--dir", "${workspaceFolder}"), settings{{"env", env}})
}

func (p *planner) editorHooks(f *file, item any) {
	if f.Get("version") == nil {
		p.changedBy(func() { f.Set(edit.Path{"version"}, 1) })
	}
	p.hooks(f, item)
	p.inEffect(p.host.Title + " keeps its own skill index, and its hooks cannot add advice to a prompt")
}

func readEditorServer(s *server) {
	if s.take("envFile", &s.entry.EnvFile) && s.project == "" && filepath.IsLocal(s.entry.EnvFile) && !strings.HasPrefix(s.entry.EnvFile, "$") {
		s.stay("only the host knows where its envFile is")
	}
	// Where it was installed from.
	s.take("gallery", new(any))
	s.take("version", new(any))
}

// cursor is the adapter for Cursor.
type cursor struct{ config, permissions, hooks *file }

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
	cli := append([]*file{p.open(p.host.Path("cli-config.json"))}, p.projectFiles(nil, ".cursor/cli.json")...)
	allowlists := append([]*file{c.permissions}, p.projectFiles(nil, ".cursor/permissions.json")...)
	for _, s := range servers {
		c.readRules(s, cli, allowlists)
		for _, f := range append([]*file{c.hooks}, p.projectFiles(nil, ".cursor/hooks.json")...) {
			if f.Get("hooks", "beforeMCPExecution") != nil {
				s.stay("a hook in %s guards MCP tools, whose names would change", tilde(f.path))
			}
		}
	}
	return servers
}

// readRules reads rules of the form server:tool. Those of the command line are inside Mcp( ).
func (*cursor) readRules(s *server, cli, allowlists []*file) {
	add := func(f *file, glob string, verdict policy.Verdict) {
		project := max(f.project, s.project) // the narrower, as one path starts with the other
		rs := s.rules[project]
		rs.add(glob, s.name+":", verdict)
		s.rules[project] = rs
	}
	for _, f := range cli {
		for _, rule := range f.list("permissions", "deny") {
			if glob, ok := strings.CutPrefix(rule, "Mcp("); ok {
				add(f, strings.TrimSuffix(glob, ")"), policy.Deny)
			}
		}
	}
	for _, f := range allowlists {
		for _, glob := range f.list("mcpAllowlist") {
			add(f, glob, policy.Allow)
		}
	}
}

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

// vscode is the adapter for VS Code, whose two agent runtimes read different files.
type vscode struct{ copilot, profile *file }

func vscodeProfile() string {
	dir, _ := os.UserConfigDir() // fails only without a home
	return filepath.Join(dir, "Code", "User")
}

func (*vscode) signs(h host.Host) (paths, programs []string) {
	return []string{h.Path(), vscodeProfile()}, []string{"code"}
}

func (v *vscode) survey(p *planner) []*server {
	v.copilot, v.profile = p.open(p.host.Path("mcp-config.json")), p.open(filepath.Join(vscodeProfile(), "mcp.json"))
	p.findGateway(v.copilot, edit.Path{"mcpServers"})
	p.findGateway(v.profile, edit.Path{"servers"})
	p.defaults.verdict = policy.Ask

	servers := p.servers(v.copilot, edit.Path{"mcpServers"}, bracedDialect(), func(s *server) {
		s.takeDuration("timeout", time.Millisecond, &s.entry.Timeout)
		if s.take("tools", &s.entry.IncludeTools); slices.Contains(s.entry.IncludeTools, "*") {
			s.entry.IncludeTools = nil
		}
	})
	for _, f := range append([]*file{v.profile}, p.projectFiles(nil, ".vscode/mcp.json")...) {
		servers = append(servers, p.servers(f, edit.Path{"servers"}, editorDialect(), readEditorServer)...)
	}
	for s, other := range namesakes(servers) {
		if s.project == other.project && !edit.Equal(s.entry.json(), other.entry.json()) {
			s.stay("%s defines it differently", tilde(other.file.path))
		}
	}
	for _, f := range p.projectFiles(nil, ".mcp.json") {
		for _, s := range p.servers(f, edit.Path{"mcpServers"}, bracedDialect(), func(*server) {}) {
			s.stay("other hosts read it from the same file")
			servers = append(servers, s)
		}
	}
	return servers
}

func (v *vscode) install(p *planner, moved []*server) {
	env := references("${%s:-}", p.forwarded())
	p.register(v.copilot, edit.Path{"mcpServers"}, slices.Concat(settings{{"type", "stdio"}}, p.command(), settings{{"env", env}, {"tools", []string{"*"}}}))
	if exists(vscodeProfile()) || slices.ContainsFunc(moved, func(s *server) bool { return s.file != v.copilot }) {
		p.register(v.profile, edit.Path{"servers"}, p.editorEntry())
	}
	p.todo("when VS Code first asks about a tool of %s, allow all of them, since the gateway asks tool by tool", host.ServerName)

	p.editorHooks(p.open(p.host.Path("hooks", "skillgate.json")), settings{{"type", "command"}, {"command", p.hookCommand()}})
}
