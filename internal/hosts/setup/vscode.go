package setup

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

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
