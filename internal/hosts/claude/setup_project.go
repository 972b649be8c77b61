package claude

import (
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/setup"
)

// offList is where Claude Code lists the servers that the user has turned off in a project, as /mcp does.
const offList = "disabledMcpServers"

// projectKey returns the key under which Claude Code keeps what it knows of the project that holds dir.
func projectKey(dir string) string { return filepath.ToSlash(host.MainCheckout(dir)) }

// A projectSwitch turns a server off in some projects, for the gateway to run it there.
type projectSwitch struct {
	server   *setup.Server
	name     string // as Claude Code knows it
	projects []string
}

// sharedServers returns those of .mcp.json. Other people and other hosts read that
// file, so for one user it is left as it is, and the gateway follows it.
func (a *adapter) sharedServers(format setup.Format) []*setup.Server {
	var servers []*setup.Server
	for _, f := range a.ProjectFiles(nil, projectServers) {
		for _, s := range a.ReadServers(f, edit.Path{"mcpServers"}, format) {
			s.Vetted = readRules(a.Dir).approves(s.Name)
			if !a.Sharing {
				a.follow(s, s.Name, []string{projectKey(a.Dir)})
			}
			if !s.Vetted {
				s.Behind = false
				s.Distrust("it is not approved in Claude Code")
			}
			servers = append(servers, s)
		}
	}
	return servers
}

// follow plans to switch a server off in projects, of which the first is the one that it is judged in.
func (a *adapter) follow(s *setup.Server, name string, projects []string) {
	off := a.offIn(projects[0])
	s.Followed = true
	s.SwitchOff = func() {} // all are made at once
	if off[name] {
		s.Behind = off[followMark+name] || a.Has(s.Project, s.Name)
		s.Off("it is switched off")
	}
	a.switches = append(a.switches, projectSwitch{s, name, projects})
}

func (a *adapter) makeSwitches() {
	names := map[string][]string{}
	var projects setup.Settings
	for _, sw := range a.switches {
		if !sw.server.IsMoving() {
			continue
		}
		for _, project := range sw.projects {
			if names[project] == nil {
				projects = append(projects, setup.Setting{Key: project, Value: struct{}{}})
			}
			names[project] = append(names[project], sw.name)
		}
	}
	a.state.Add(edit.Path{"projects"}, projects)
	a.state.Together(func() {
		for _, project := range projects {
			a.switchOff(project.Key, names[project.Key])
		}
	})
}

func (a *adapter) switchOff(project string, names []string) {
	off := a.offIn(project)
	for _, name := range names {
		// One that the user has switched off there gets no mark, and so stays off.
		if !off[name] {
			a.state.Add(edit.Path{"projects", project, offList}, []string{name, followMark + name})
		}
	}
}

// offIn returns what was in a project's list before this plan.
func (a *adapter) offIn(project string) map[string]bool {
	if a.off[project] == nil {
		a.off[project] = setOf(a.state.List("projects", project, offList))
	}
	return a.off[project]
}

// followOldCopies has the gateway follow the servers that the first release copied.
func (a *adapter) followOldCopies() {
	a.Part("follow .mcp.json in place of the copies of its servers", "", func() {
		for _, c := range a.OldChanges(a.state) {
			if c.Path[len(c.Path)-1] != offList {
				continue
			}
			for _, name := range a.state.List(c.Path...) {
				project := filepath.FromSlash(c.Path[1])
				if strings.Contains(string(c.New), string(wire.Quote(name))) && a.Has(project, name) {
					a.state.Add(c.Path, []string{followMark + name})
					a.RetractCopy(project, name)
				}
			}
		}
	})
}
