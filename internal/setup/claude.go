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
	"github.com/skillgate/skillgate/internal/edit"
	"github.com/skillgate/skillgate/internal/gateway"
	"github.com/skillgate/skillgate/internal/host"
	"github.com/skillgate/skillgate/internal/policy"
	"github.com/skillgate/skillgate/skill"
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
	names := func(s *server) []string { return []string{"mcp__" + sanitize(s.name), "mcp__.", "mcp__(", "mcp__["} }
	for _, f := range c.layers {
		keepMentioned(servers, "a hook in "+tilde(f.path), f.Get("hooks"), names)
		c.checkGateway(p, f, servers)
	}
	keepUsedByAgents(servers, under(p.host.Path("agents"), append(p.projects(), c.known...), ".claude/agents"), names)
	for _, s := range servers {
		c.readRules(s, p.defaults.verdict != policy.Deny)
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
	vscode, _ := host.Named(host.VSCode)
	for _, f := range p.projectFiles(c.known, ".mcp.json") {
		for _, s := range p.servers(f, edit.Path{"mcpServers"}, dialect, read) {
			if s.vetted = c.approves(s); !s.vetted {
				s.stay("it is not approved in Claude Code")
			} else if exists(vscode.Path()) {
				s.stay("VS Code reads it from the same file")
			}
			servers = append(servers, s)
		}
	}
	for s, other := range namesakes(servers) {
		if s.project == other.project {
			s.stay("%s defines it for the same project", tilde(other.file.path))
		}
	}
	return servers
}

// trusts reports whether Claude Code lets a layer allow things. A repository cannot vouch for itself.
func (c *claude) trusts(f *file) bool {
	if f.project == "" {
		return true
	}
	local := filepath.Base(f.path) == "settings.local.json"
	accepted := c.state.is("true", "projects", filepath.ToSlash(f.project), "hasTrustDialogAccepted")
	return (accepted || local && !isCommitted(f.path)) && !c.enclosesOthers(f.project)
}

// enclosesOthers reports whether a folder is above other projects. What Claude
// Code has for that folder alone would hold in them too under the gateway.
func (c *claude) enclosesOthers(dir string) bool {
	return holdsHome(dir) || !exists(filepath.Join(dir, ".git")) && slices.ContainsFunc(c.known, func(other string) bool {
		return strings.HasPrefix(other, filepath.ToSlash(dir)+"/")
	})
}

// approves reports whether the user has approved a server of .mcp.json.
func (c *claude) approves(s *server) bool {
	approved, rejected := false, false
	look := func(f *file, at edit.Path, trusted bool) {
		rejected = rejected || slices.Contains(f.list(at.To("disabledMcpjsonServers")...), s.name)
		named := f.is("true", at.To("enableAllProjectMcpServers")...) || slices.Contains(f.list(at.To("enabledMcpjsonServers")...), s.name)
		approved = approved || named && trusted
	}
	look(c.state, edit.Path{"projects", filepath.ToSlash(s.project)}, true)
	for _, f := range c.layers {
		if f.project == "" || f.project == s.project {
			look(f, nil, c.trusts(f))
		}
	}
	return approved && !rejected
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
func (c *claude) readRules(s *server, asks bool) {
	whole := "mcp__" + sanitize(s.name)
	add := func(project string, verdict policy.Verdict, globs []string) {
		if s.project != "" && project != "" && !within(s.project, project) {
			return
		}
		if verdict == policy.Ask && !asks {
			verdict = policy.Deny
		}
		project = cmp.Or(project, s.project)
		rs := s.rules[project]
		for _, glob := range globs {
			glob, _, conditional := strings.Cut(glob, "(")
			if glob == whole {
				glob += "__*"
			}
			switch anchored := strings.HasPrefix(glob, whole+"__"); {
			case conditional && anchored:
				s.stay("a rule for %s depends on its arguments", glob)
			case !conditional && (anchored || verdict != policy.Allow):
				rs.add(glob, whole+"__", verdict)
			}
		}
		s.rules[project] = rs
	}
	for _, project := range c.known {
		if slices.Contains(c.state.list("projects", project, "disabledMcpServers"), s.name) {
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

func (c *claude) install(p *planner, _ []*server) {
	p.register(c.state, edit.Path{"mcpServers"}, slices.Concat(settings{{"type", "stdio"}}, p.command(), settings{{"alwaysLoad", true}}))
	p.preapprove(func() { c.settings.Add(edit.Path{"permissions", "allow"}, []string{p.host.ToolPrefix + "*"}) })
	c.hideSkills(p)
	p.hooks(c.settings, p.groupedHook())
	if c.settings.is("true", "disableAllHooks") {
		p.todo("remove disableAllHooks from %s, or prompts are not routed", tilde(c.settings.path))
	}
}

// hideSkills takes skills out of the index one by one, which keeps their slash commands.
func (c *claude) hideSkills(p *planner) {
	const hidden = "user-invocable-only"
	var skills []*skill.Skill
	var stay []string
	overrides := map[string]string{}
	for _, s := range p.skillsIn([]string{p.host.Path("skills")}, ".claude/skills") {
		switch {
		case len(s.NeedsHost) > 0:
			stay = append(stay, s.Name)
		case s.ModelInvocable && c.settings.Get("skillOverrides", s.Alias) == nil:
			skills, overrides[s.Alias], overrides[s.Name] = append(skills, s), hidden, hidden
		}
	}
	p.hideIndex(skills, func() {
		p.disableSkills("", stay...)
		for _, f := range c.layers {
			// Later runs cannot tell the user's overrides from ours.
			p.disableSkills(f.project, c.withheldSkills(f, f != c.settings || !p.known)...)
		}
		c.settings.Add(edit.Path{"skillOverrides"}, overrides)
	})
	if len(stay) > 0 {
		p.inEffect("these skills use Claude Code's own features and stay in its index: " + strings.Join(stay, ", "))
	}
}

// withheldSkills returns the skills that a layer keeps the model from loading freely.
func (*claude) withheldSkills(f *file, hiddenToo bool) []string {
	var names []string
	overrides := edit.Value[map[string]string](f.Doc, "skillOverrides")
	for _, name := range sortedKeys(overrides) {
		if overrides[name] == "off" || overrides[name] == "user-invocable-only" && hiddenToo {
			names = append(names, name)
		}
	}
	for _, rule := range append(f.list("permissions", "deny"), f.list("permissions", "ask")...) {
		if name, ok := strings.CutPrefix(rule, "Skill("); ok {
			names = append(names, strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(name, ")"), " *"), ":*"))
		} else if rule == "Skill" {
			names = append(names, "*")
		}
	}
	return names
}
