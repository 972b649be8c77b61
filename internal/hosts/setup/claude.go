package setup

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// claude is the adapter for Claude Code.
type claude struct {
	state    *file    // .claude.json: the user's servers, and what is known of each project
	known    []string // the projects in it
	settings *file
	managed  *file   // the administrator's settings
	layers   []*file // the settings of the administrator, the user and every known project
}

func claudeStateFile() string {
	return filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), config.Home()), ".claude.json")
}

func claudeManagedFolder() string {
	return systemPath("/etc/claude-code", "/Library/Application Support/ClaudeCode", `C:\Program Files\ClaudeCode`)
}

func (*claude) signs(h host.Host) (paths, programs []string) {
	// Its skills folder is no sign: other hosts read that too.
	return []string{claudeStateFile(), h.Path("settings.json"), h.Path("projects")}, []string{"claude"}
}

func (c *claude) survey(p *planner) []*server {
	c.state, c.settings = p.open(claudeStateFile()), p.open(p.host.Path("settings.json"))
	c.managed = p.peek("", filepath.Join(claudeManagedFolder(), "managed-settings.json"))
	c.known = c.state.Keys("projects")
	c.layers = append([]*file{c.managed, c.settings}, p.projectFiles(c.known, ".claude/settings.json", ".claude/settings.local.json")...)
	p.findGateway(c.state, edit.Path{"mcpServers"})
	c.readDefaults(p)

	servers := c.readServers(p)
	names := func(s *server) []string {
		return []string{"mcp__" + plain.SafeName(s.name), "mcp__.", "mcp__(", "mcp__["}
	}
	for _, f := range c.layers {
		keepMentioned(servers, "a hook in "+tilde(f.path), f.Get("hooks"), names)
		c.checkGateway(p, f, servers)
	}
	keepUsedByAgents(servers, under(p.host.Path("agents"), append(p.projects(), c.known...), ".claude/agents"), names)
	for _, s := range servers {
		c.readRules(p, s)
	}
	return servers
}

func (c *claude) readServers(p *planner) []*server {
	read := func(s *server) {
		s.take("alwaysLoad", &s.alwaysOn)
		s.takeDuration("timeout", time.Millisecond, &s.entry.Timeout)
	}
	dialect := bracedDialect()
	servers := p.servers(c.state, edit.Path{"mcpServers"}, dialect, read)
	for _, project := range c.known {
		for _, s := range p.servers(c.state, edit.Path{"projects", project, "mcpServers"}, dialect, read) {
			if s.project = project; c.enclosesOthers(project) {
				s.stay("it is for %s alone, and the gateway would offer it in the projects below too", tilde(project))
			}
			servers = append(servers, s)
		}
	}
	for _, f := range p.projectFiles(c.known, ".mcp.json") {
		for _, s := range p.servers(f, edit.Path{"mcpServers"}, dialect, read) {
			if c.hasCopy(p, s.project, s.name) {
				c.checkCopy(p, s)
				continue
			}
			if s.vetted = c.approves(s); !s.vetted {
				s.stay("it is not approved in Claude Code")
			}
			servers = append(servers, s)
			c.spareSharedFile(p, s)
		}
	}
	for s, other := range namesakes(servers) {
		if s.project == other.project {
			s.stay("%s defines it for the same project", tilde(other.file.path))
		}
	}
	return servers
}

func (c *claude) readDefaults(p *planner) {
	verdictOf := func(f *file) policy.Verdict {
		switch f.text("permissions", "defaultMode") {
		case "":
			return ""
		case "bypassPermissions":
			return policy.Allow
		case "dontAsk":
			return policy.Deny
		}
		return policy.Ask
	}
	p.defaults = defaults{verdict: cmp.Or(verdictOf(c.managed), verdictOf(c.settings), policy.Ask), byProject: map[string]policy.Verdict{}}
	for _, f := range c.layers {
		if verdict := verdictOf(f); f.project != "" && strictness(verdict) > strictness(p.defaults.verdict) {
			p.defaults.byProject[f.project] = stricter(p.defaults.byProject[f.project], verdict)
		}
	}
}

// checkGateway looks for settings that would stand in the gateway's way.
func (c *claude) checkGateway(p *planner, f *file, servers []*server) {
	if f.project != "" {
		return
	}
	covers := func(glob string) bool { return matches(glob, p.host.ToolPrefix+gateway.CallTool) }
	if slices.ContainsFunc(f.list("permissions", "deny"), covers) || f.Get("allowedMcpServers") != nil || f.Get("deniedMcpServers") != nil ||
		exists(filepath.Join(claudeManagedFolder(), "managed-mcp.json")) {
		p.fail(fmt.Errorf("%s limits which MCP servers may run, and a gateway would get round that", tilde(f.path)))
	}
	for _, s := range servers {
		if slices.ContainsFunc(f.list("permissions", "ask"), covers) {
			s.stay("%s asks before every MCP call, so the gateway would ask a second time", tilde(f.path))
		}
	}
}

// readRules gathers the rules for a server from each scope in which it runs.
// As in the gateway, the strictest rule of any scope decides.
func (c *claude) readRules(p *planner, s *server) {
	whole := "mcp__" + plain.SafeName(s.name)
	add := func(project string, verdict policy.Verdict, globs []string) {
		if s.project != "" && project != "" && !within(s.project, project) {
			return
		}
		if verdict == policy.Ask && p.defaults.verdict == policy.Deny {
			verdict = policy.Deny
		}
		for _, glob := range globs {
			glob, _, conditional := strings.Cut(glob, "(")
			if glob == whole {
				glob += "__*"
			}
			switch anchored := strings.HasPrefix(glob, whole+"__"); {
			case conditional && anchored:
				s.stay("a rule for %s depends on its arguments", glob)
			case !conditional && (anchored || verdict != policy.Allow):
				s.addRule(project, glob, whole+"__", verdict)
			}
		}
	}
	for _, project := range c.known {
		if slices.Contains(c.state.list(switchedOff(project)...), s.name) && !c.hasCopy(p, project, s.name) {
			if project == s.project || holdsHome(project) {
				s.stay("it is switched off in %s", tilde(project))
			}
			add(project, policy.Deny, []string{whole})
		}
	}
	for _, verdict := range []policy.Verdict{policy.Deny, policy.Ask, policy.Allow} {
		for _, f := range c.layers {
			if globs := f.list("permissions", string(verdict)); len(globs) > 0 && (verdict != policy.Allow || c.trusts(f)) {
				add(f.project, verdict, globs)
			}
		}
	}
}

func (c *claude) follow(p *planner, s *server) { c.readRules(p, s) }

func (c *claude) install(p *planner, _ []*server) {
	p.register(c.state, edit.Path{"mcpServers"}, slices.Concat(settings{{"type", "stdio"}}, p.command(), settings{{"alwaysLoad", true}}))
	p.preapprove(func() { c.settings.Add(edit.Path{"permissions", "allow"}, []string{p.host.ToolPrefix + "*"}) })
	c.hideSkills(p)
	p.hooks(c.settings, p.groupedHook())
	if c.settings.is("true", "disableAllHooks") {
		p.todo("remove disableAllHooks from %s, or prompts are not routed", tilde(c.settings.path))
	}
}
