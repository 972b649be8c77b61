package claude

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/setup"
)

func (installer) Signs() (paths, programs []string) {
	// Its skills folder is no sign: other hosts read that too.
	return []string{stateFile(), filepath.Join(folder(), "settings.json"), filepath.Join(folder(), "projects")}, []string{"claude"}
}

func (installer) FolderVariable() string { return "CLAUDE_CONFIG_DIR" }

// An adapter is Claude Code's files, for one plan.
type adapter struct {
	*setup.Planner
	state    *setup.File // the user's servers, and what is known of each project
	known    []string    // the projects in it
	settings *setup.File
	switches []projectSwitch // still to be made

	off map[string]map[string]bool // the servers that are switched off, by project
}

func (installer) Open(p *setup.Planner) setup.Adapter {
	a := &adapter{Planner: p, state: p.Open(stateFile()), settings: p.Open(p.Host.Path("settings.json"))}
	a.off = map[string]map[string]bool{}
	a.known = a.state.Keys("projects")
	p.FindGateway(a.state, edit.Path{"mcpServers"})
	p.FindGateway(p.Peek(p.Root, projectServers), edit.Path{"mcpServers"})
	return a
}

const projectServers = ".mcp.json"

func serverFormat() setup.Format {
	return setup.Format{Dialect: setup.BracedDialect(), Read: func(s *setup.Server) {
		s.Take("alwaysLoad", &s.AlwaysOn)
		s.TakeDuration("timeout", time.Millisecond, &s.Entry.Timeout)
	}}
}

func (a *adapter) Servers() []*setup.Server {
	format := serverFormat()
	servers := slices.Concat(a.ReadServers(a.state, edit.Path{"mcpServers"}, format), a.localServers(format), a.sharedServers(format))
	for wider, narrower := range setup.Namesakes(servers) {
		if wider.Project == narrower.Project {
			narrower.Stay("%s defines it for the same project", wider.File.Name())
		}
	}
	plugins, mentions := a.pluginServers()
	servers = append(servers, plugins...)
	setup.KeepMentioned(servers, append(mentions, a.mentions()...), func(server string) []string {
		return []string{"mcp__" + plain.SafeName(server), "mcp__.", "mcp__(", "mcp__["}
	})
	return servers
}

// localServers returns those that the user has for one project alone.
func (a *adapter) localServers(format setup.Format) []*setup.Server {
	above := map[string]bool{}
	for _, project := range a.known {
		for dir := filepath.Dir(project); !above[dir]; dir = filepath.Dir(dir) {
			above[dir] = true
		}
	}
	var servers []*setup.Server
	for _, key := range a.known {
		project := filepath.FromSlash(key)
		for _, s := range a.ReadServers(a.state, edit.Path{"projects", key, "mcpServers"}, format) {
			s.Project = project
			if setup.HoldsHome(project) || above[project] && !setup.Exists(filepath.Join(project, ".git")) {
				s.Stay("it is for %s alone, and the gateway would offer it in the projects below too", config.Tilde(project))
			}
			servers = append(servers, s)
		}
	}
	return servers
}

// mentions returns the hooks, the subagents and the lists of forbidden tools, which all go by tools' names.
func (a *adapter) mentions() []setup.Mention {
	layers := append(a.ProjectFiles(a.known, ".claude/settings.json", ".claude/settings.local.json"),
		a.settings, a.Peek("", filepath.Join(managedFolder(), "managed-settings.json")))
	mentions := setup.HooksIn(layers...)
	mentions = append(mentions, setup.HeadersIn(a.Host.Path("agents"), append(a.Projects(), a.known...), ".claude/agents")...)

	// What a command or a skill only calls, it still reaches by the old name.
	for _, command := range setup.HeadersIn(a.Host.Path("commands"), a.Projects(), ".claude/commands") {
		if strings.Contains(command.Text, "disallowed-tools") {
			mentions = append(mentions, command)
		}
	}
	for _, s := range a.Skills() {
		if slices.Contains(s.NeedsHost, "hooks") {
			mentions = append(mentions, setup.HeaderOf("", s.Path))
		} else if len(s.Disallowed) > 0 {
			mentions = append(mentions, setup.Mention{Where: config.Tilde(s.Path), Text: strings.Join(s.Disallowed, " ")})
		}
	}
	return mentions
}

func (a *adapter) Install([]*setup.Server) {
	a.Register(a.state, edit.Path{"mcpServers"}, a.gateway())
	a.followOldCopies()
	a.approve(a.settings)
	a.shortenIndex()
	a.Hooks(a.settings, a.GroupedHook(setup.Bash))
	if a.settings.Is("true", "disableAllHooks") {
		a.ToDo("remove disableAllHooks from %s, or prompts are not routed", a.settings.Name())
	}
	a.Edit(a.makeSwitches)
}

func (a *adapter) Share([]*setup.Server) {
	a.Register(a.OpenIn(a.Root, projectServers), edit.Path{"mcpServers"}, a.gateway())
	settings := a.OpenIn(a.Root, ".claude/settings.json")
	a.approve(settings)
	a.Hooks(settings, a.GroupedHook(setup.Bash))
	// The gateway runs nothing of the project's before `skillgate trust`, so one question is enough.
	a.Edit(func() { settings.Add(edit.Path{"enabledMcpjsonServers"}, []string{host.ServerName}) })
}

func (a *adapter) gateway() setup.Settings { return a.StdioCommand().With("alwaysLoad", true) }

// approve allows the tools that call nothing. For the others the hook answers, tool by tool.
func (a *adapter) approve(settings *setup.File) {
	allow := edit.Path{"permissions", "allow"}
	a.Approve(func() {
		a.Retract(settings, func(c edit.Change) bool { return slices.Equal(c.Path, allow) })
		settings.Add(allow, setup.LookupTools(a.Host.ToolPrefix))
	})
}
