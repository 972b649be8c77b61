package setup

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/skill"
)

// crush is the adapter for Crush, which has no hook for prompts or the end of a run.
type crush struct {
	config *file
	layers []*file
}

func (*crush) signs(h host.Host) (paths, programs []string) {
	return []string{h.Path()}, []string{"crush"}
}

func (c *crush) survey(p *planner) []*server {
	for _, script := range append(under(p.host.Path("crushrc"), p.projects(), "crushrc"), under("", p.projects(), ".crushrc")...) {
		if exists(script) {
			p.fail(fmt.Errorf("%s is a script that overrides crush.json, and setup neither runs nor edits scripts", tilde(script)))
		}
	}
	c.config = p.open(p.host.Path("crush.json"))
	c.layers = append([]*file{c.config}, p.projectFiles(nil, "crush.json", ".crush.json")...)
	p.findGateway(c.config, edit.Path{"mcp"})
	p.defaults.verdict = policy.Ask

	dialect := shellDialect()
	dialect.keepsUnset = false
	var servers []*server
	for _, f := range c.layers {
		servers = append(servers, p.servers(f, edit.Path{"mcp"}, dialect, c.readServer)...)
	}
	keepLayered(servers)
	for _, f := range c.layers {
		keepMentioned(servers, "a hook in "+tilde(f.path), f.Get("hooks"), func(s *server) []string { return []string{"mcp_" + s.name + "_"} })
	}
	return servers
}

func (c *crush) readServer(s *server) {
	s.takeDuration("timeout", time.Second, &s.entry.StartTimeout)
	s.take("disabled_tools", &s.entry.ExcludeTools)
	if s.take("enabled_tools", &s.entry.IncludeTools); len(s.entry.IncludeTools) == 0 {
		s.entry.IncludeTools = nil
	}
	var rs rules
	for _, f := range c.layers {
		for _, tool := range f.list("options", "disabled_tools") {
			rs.add(tool, "mcp_"+s.name+"_", policy.Deny)
		}
	}
	rs.add("*", "", policy.Ask) // the exceptions are the host's to make
	s.rules[s.project] = rs
}

func (c *crush) follow(_ *planner, s *server) {
	for _, f := range c.layers {
		for _, tool := range f.list("options", "disabled_tools") {
			s.addRule(f.project, tool, "mcp_"+s.name+"_", policy.Deny)
		}
	}
}

func (c *crush) install(p *planner, moved []*server) {
	p.register(c.config, edit.Path{"mcp"}, append(settings{{"type", "stdio"}}, p.command()...))
	allowed := edit.Path{"permissions", "allowed_tools"}
	p.preapprove(func() {
		for _, tool := range lookupTools() {
			c.config.Add(allowed, []string{p.host.ToolPrefix + tool})
		}
		for _, s := range moved {
			for _, f := range c.layers {
				for _, rule := range f.list(allowed...) {
					if tool, ok := strings.CutPrefix(rule, "mcp_"+s.name+"_"); ok {
						tool, _, _ = strings.Cut(tool, ":")
						f.Add(allowed, []string{p.host.ToolPrefix + catalog.ToolName(s.name, tool)})
					}
				}
			}
		}
	})
	c.hideSkills(p)
	p.inEffect("Crush has no hook for prompts or the end of a run: activations lapse when idle, and restrictions are only stated")
}

func (c *crush) hideSkills(p *planner) {
	disabled := edit.Path{"options", "disabled_skills"}
	folders := []string{p.host.Path("skills"), filepath.Join(config.UserConfigDir(), "agents", "skills")}
	for _, project := range p.projects() {
		folders = append(folders, filepath.Join(project, ".crush", "skills"), filepath.Join(project, ".cursor", "skills"))
	}
	var names []string
	before := c.config.list(disabled...)
	skills := p.skillsIn(folders, ".agents/skills", ".claude/skills")
	skills = slices.DeleteFunc(skills, func(s *skill.Skill) bool { return slices.Contains(before, s.Name) })
	for _, s := range skills {
		names = append(names, s.Name)
	}
	p.hideIndex(skills, func() {
		for _, f := range c.layers {
			chosen := slices.DeleteFunc(f.list(disabled...), func(name string) bool { return !p.userChose(f, disabled, name) })
			p.disableSkills(f.project, chosen...)
		}
		c.config.Add(disabled, names)
	})
}
