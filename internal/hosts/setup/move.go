package setup

import (
	"slices"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/plugin"
)

// adopt writes the servers into Skillgate's configuration.
func (p *Planner) adopt(moved []*Server) {
	adopted := slices.DeleteFunc(slices.Clone(moved), func(s *Server) bool { return s.Followed && !s.AlwaysOn })
	if len(adopted) == 0 {
		return
	}
	byProject := map[string][]*Server{}
	for _, s := range adopted {
		project := s.Project
		if p.Sharing {
			project = ""
		}
		byProject[project] = append(byProject[project], s)
	}

	p.own.Add(edit.Path{"hosts"}, Settings{{p.Host.Name, struct{}{}}})
	p.fillScopes([]string{""}, byProject)
	delete(byProject, "")
	projects := sortedKeys(byProject)
	var empty Settings
	for _, project := range projects {
		empty = append(empty, Setting{plugin.Literal(project), struct{}{}})
	}
	p.own.Add(p.scope("", "projects"), empty)
	p.fillScopes(projects, byProject)
}

func (p *Planner) fillScopes(projects []string, servers map[string][]*Server) {
	p.own.Together(func() {
		for _, project := range projects {
			scope := p.scope(project)
			if value := p.own.Get(scope...); len(value) == 0 || value[0] != '{' {
				p.Refuse("%s: %q must be an object", p.own.Name(), scope[len(scope)-1])
			}
			for _, s := range servers[project] {
				if !s.Followed {
					p.own.Set(scope.To("mcpServers", s.Name), s.Entry)
				}
				if s.AlwaysOn {
					p.own.Add(scope.To("alwaysOn"), []string{s.Name + "__*"})
				}
			}
		}
	})
}

// leave takes the servers out of the host.
func leave(moved []*Server) {
	for _, s := range moved {
		if s.SwitchOff != nil {
			s.SwitchOff()
		} else {
			s.File.Remove(s.path)
		}
	}
}

// behind returns the names of the servers that the gateway has for this host in the working folder.
func (p *Planner) behind() []string {
	var names []string
	for _, project := range append(p.Projects(), "") {
		at := p.scope(project, "mcpServers")
		for _, name := range p.own.Keys(at...) {
			if !p.own.Is("true", at.To(name, "disabled")...) {
				names = append(names, name)
			}
		}
	}
	for _, s := range p.servers {
		if s.Behind && !s.carried {
			names = append(names, s.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ProjectsWithServers returns the projects for which the user's configuration has servers of this host.
func (p *Planner) ProjectsWithServers() []string {
	return slices.DeleteFunc(p.own.Keys(p.scope("", "projects")...), func(project string) bool {
		return len(p.own.Keys(p.scope("", "projects", project, "mcpServers")...)) == 0
	})
}

// Has reports whether the gateway has a copy of a server of the user's, or of a project's.
func (p *Planner) Has(project, name string) bool {
	entry := p.own.Get(p.scope(project, "mcpServers", name)...)
	if entry == nil && project != "" {
		entry = p.Peek(project, config.ProjectFileName).Get("hosts", p.Host.Name, "mcpServers", name)
	}
	return entry != nil
}

// SwitchOffInPlace is for a host that has rules inside its servers' entries, and
// merges the entries of one name. Each stays in its file, with a setting that switches it off.
func (p *Planner) SwitchOffInPlace(servers []*Server, key string, off bool) {
	for _, s := range servers {
		s.SwitchOff = func() { s.File.Set(s.path.To(key), off) }
		s.Behind = s.off && p.Has(s.Project, s.Name)
	}
	// A project can switch the server on in the host again.
	SwitchTogether(servers, func(s *Server) bool { return s.off || s.File.Get(s.path.To(key)...) == nil })
}

// Allow adds a rule to the project's configuration, for one that leaves the host together with a server's entry.
func (p *Planner) Allow(pattern string) {
	p.own.Add(p.scope("", "permissions", "allow"), []string{pattern})
}
