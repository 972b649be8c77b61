package cursor

import (
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/setup"
)

func (installer) Signs() (paths, programs []string) {
	return []string{folder()}, []string{"cursor", "cursor-agent"}
}

// An adapter is Cursor's files, for one plan.
type adapter struct {
	*setup.Planner
	config, hooks *setup.File
}

const (
	projectConfig = ".cursor/mcp.json"
	projectHooks  = ".cursor/hooks.json"
)

func serversPath() edit.Path { return edit.Path{"mcpServers"} }

func (installer) Open(p *setup.Planner) setup.Adapter {
	a := &adapter{Planner: p, config: p.Open(p.Host.Path("mcp.json")), hooks: p.Open(p.Host.Path("hooks.json"))}
	p.FindGateway(a.config, serversPath())
	p.FindGateway(p.Peek(p.Root, projectConfig), serversPath())
	return a
}

func (a *adapter) Servers() []*setup.Server {
	format := setup.EditorFormat()
	read := format.Read
	format.Read = func(s *setup.Server) {
		read(s)
		s.TakeOAuth("auth")
	}
	finish := format.Finish
	format.Finish = func(s *setup.Server) {
		// Its links for installing a server put the whole line into the command.
		if e := &s.Entry; e.HasCommandLine() && !strings.ContainsAny(e.Command, `"'`) {
			words := strings.Fields(e.Command)
			e.Command = words[0]
			e.Args = append(words[1:], e.Args...)
		}
		finish(s)
	}
	var servers []*setup.Server
	for _, f := range append([]*setup.File{a.config}, a.ProjectFiles(nil, projectConfig)...) {
		servers = append(servers, a.ReadServers(f, serversPath(), format)...)
	}
	for _, f := range append([]*setup.File{a.hooks}, a.ProjectFiles(nil, projectHooks)...) {
		for _, s := range servers {
			if f.Get("hooks", "beforeMCPExecution") != nil {
				s.Stay("a hook in %s guards MCP tools, whose names would change", f.Name())
			}
		}
	}
	return servers
}

func (a *adapter) Install([]*setup.Server) {
	a.install(a.config, a.Open(a.Host.Path("permissions.json")), a.hooks)
	a.InEffect("Cursor keeps its own skill index, and its hooks cannot add advice to a prompt")
}

func (a *adapter) Share([]*setup.Server) {
	a.install(a.OpenIn(a.Root, projectConfig), a.OpenIn(a.Root, ".cursor/permissions.json"), a.OpenIn(a.Root, projectHooks))
}

func (a *adapter) install(servers, permissions, hooks *setup.File) {
	// Cursor starts the user's servers outside the project, so the gateway is told where that is.
	a.Register(servers, serversPath(), a.StdioCommand("--dir", "${workspaceFolder}").With("env", setup.References("${env:%s}", a.Forwarded())))

	// A list in the file replaces the one in the app, so setup starts none.
	everyTool := host.ServerName + ":*"
	if permissions.Get("mcpAllowlist") != nil {
		a.Approve(func() { permissions.Add(edit.Path{"mcpAllowlist"}, []string{everyTool}) })
	} else {
		a.ToDo("add %s to Cursor's MCP allowlist, or both Cursor and the gateway will ask", everyTool)
	}
	a.VersionedHooks(hooks, setup.Object("command", a.HookCommand(setup.PowerShell)))
}

func follow(c *config.Config) { setup.Follow(c).YieldTo(serversPath(), projectConfig) }
