package setup

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// codex is the adapter for Codex.
type codex struct{ config, hooks *file }

func (*codex) signs(h host.Host) (paths, programs []string) {
	return []string{h.Path()}, []string{"codex"}
}

func (c *codex) survey(p *planner) []*server {
	c.config, c.hooks = p.open(p.host.Path("config.toml")), p.open(p.host.Path("hooks.json"))
	at := edit.Path{"mcp_servers"}
	p.findGateway(c.config, at)
	p.hides = func(name string) bool { return !isBasic(name) }

	known := c.config.Keys("projects")
	layers := append([]*file{c.config}, p.projectFiles(known, ".codex/config.toml")...)
	profiles, _ := filepath.Glob(p.host.Path("*.config.toml"))
	for _, path := range profiles {
		layers = append(layers, p.open(path))
	}
	p.defaults = defaults{verdict: policy.Ask, trustHints: true}
	unguarded := c.neverAsks(layers[1:])
	if unguarded {
		p.defaults = defaults{verdict: policy.Allow}
	}

	var servers []*server
	for _, f := range layers {
		for _, s := range p.servers(f, at, codexDialect(), func(s *server) { c.readServer(s, unguarded) }) {
			if s.vetted = f == c.config || c.trusts(f.project); f.project == "" && !s.vetted {
				s.stay("it belongs to a profile")
			} else if !s.vetted {
				s.stay("Codex does not trust this project")
			}
			servers = append(servers, s)
		}
	}
	keepLayered(servers)

	names := func(s *server) []string {
		return []string{"mcp__" + s.name, "mcp__" + strings.ReplaceAll(plain.SafeName(s.name), "-", "_"), `"server":"` + s.name + `"`, "mcp__.", "mcp__("}
	}
	for _, f := range slices.Concat(layers, []*file{c.hooks}, p.projectFiles(known, ".codex/hooks.json")) {
		keepMentioned(servers, "a hook in "+tilde(f.path), f.Get("hooks"), names)
	}
	keepUsedByAgents(servers, under(p.host.Path("agents"), p.projects(), ".codex/agents"), func(s *server) []string {
		return []string{"mcp_servers." + s.name}
	})
	return servers
}

// neverAsks reports whether Codex runs every tool unasked, whatever the project or the profile.
func (c *codex) neverAsks(overrides []*file) bool {
	return c.config.text("approval_policy") == "never" && c.config.text("sandbox_mode") == "danger-full-access" &&
		c.config.Get("profiles") == nil && !slices.ContainsFunc(overrides, func(f *file) bool {
		return f.Get("approval_policy") != nil || f.Get("sandbox_mode") != nil
	})
}

func (c *codex) trusts(dir string) bool {
	return dir != "" && slices.ContainsFunc(c.config.Keys("projects"), func(project string) bool {
		return c.config.text("projects", project, "trust_level") == "trusted" && !holdsHome(project) && within(project, dir)
	})
}

// Codex expands nothing: it names variables in keys of their own. readServer
// marks them in the entry with characters that no setting holds.
func codexDialect() dialect {
	return dialect{
		references: regexp.MustCompile("\x00([^\x00]*)\x00"),
		translate:  func(_ *server, match []string) string { return match[1] },
	}
}

func (c *codex) readServer(s *server, unguarded bool) {
	e := &s.entry
	mark := func(reference string) string { return "\x00" + reference + "\x00" }
	e.Env, e.Headers = map[string]string{}, map[string]string{}

	var passed []string
	s.take("env_vars", &passed)
	for _, name := range passed {
		e.Env[name] = mark(optional(name))
	}
	var fromEnv map[string]string
	s.take("http_headers", &e.Headers)
	s.take("env_http_headers", &fromEnv)
	for header, name := range fromEnv {
		e.Headers[header] = mark(optional(name))
	}
	if name := ""; s.take("bearer_token_env_var", &name) {
		e.Headers["Authorization"] = "Bearer " + mark(required(name))
	}
	if s.take("scopes", new(any)) || s.take("oauth_resource", new(any)) {
		s.stay(signsIn)
	}
	s.take("name", new(any))
	s.take("enabled_tools", &e.IncludeTools)
	s.take("disabled_tools", &e.ExcludeTools)
	s.takeDuration("startup_timeout_ms", time.Millisecond, &e.StartTimeout)
	s.takeDuration("startup_timeout_sec", time.Second, &e.StartTimeout)
	s.takeDuration("tool_timeout_sec", time.Second, &e.Timeout)
	c.readRules(s, unguarded)
}

func (*codex) readRules(s *server, unguarded bool) {
	var (
		rs    rules
		mode  string
		tools map[string]map[string]string
	)
	s.take("default_tools_approval_mode", &mode)
	s.take("tools", &tools)
	add := func(glob, mode string) {
		switch {
		case unguarded || mode == "":
		case mode == "approve":
			rs.add(glob, "", policy.Allow)
		case mode == "prompt":
			rs.add(glob, "", policy.Ask)
		case mode != "auto" || glob != "*":
			s.stay("the gateway has nothing like its approval mode %q", mode)
		}
	}
	for _, tool := range sortedKeys(tools) {
		if own := tools[tool]["approval_mode"]; own != "auto" || mode != "" && mode != "auto" {
			add(plain.SafeName(tool), own)
		}
	}
	add("*", mode)
	s.rules[s.project] = rs
}

func (c *codex) install(p *planner, moved []*server) {
	p.register(c.config, edit.Path{"mcp_servers"}, append(p.command(), settings{
		{"env_vars", p.forwarded()},
		{"default_tools_approval_mode", "approve"},
		{"omit_tools_from", []string{"deferred", "code_mode"}},
		// The time includes starting a server and waiting for the user's answer.
		{"tool_timeout_sec", int(longestTimeout(moved, 10*time.Minute).Seconds())},
	}...))
	c.hideSkills(p)
	p.hooks(c.hooks, p.groupedHook())
	if !c.trustsHooks(p) {
		p.todo("trust Skillgate's hooks with /hooks in Codex, which skips them until then")
	}
	if c.config.is("false", "features", "hooks") {
		p.todo("turn features.hooks on in %s, or prompts are not routed", tilde(c.config.path))
	}
}

func (c *codex) hideSkills(p *planner) {
	skills := p.skillsIn([]string{p.host.Path("skills")}, ".agents/skills", ".codex/skills")
	p.hideIndex(skills, func() {
		if !c.config.is("false", "skills", "bundled", "enabled") {
			p.reachSkills(p.host.Path("skills", ".system"))
		}
		if machineWide := systemPath("/etc/codex/skills", "/etc/codex/skills", ""); exists(machineWide) {
			p.reachSkills(machineWide)
		}
		for _, plugin := range c.config.Keys("plugins") {
			if name, market, ok := strings.Cut(plugin, "@"); ok && !c.config.is("false", "plugins", plugin, "enabled") {
				p.reachSkills(p.host.Path("plugins", "cache", market, name))
			}
		}
		for _, s := range edit.Value[[]struct {
			Name, Path string
			Enabled    *bool
		}](c.config.Doc, "skills", "config") {
			if s.Name == "" {
				s.Name = filepath.Base(strings.TrimSuffix(s.Path, "SKILL.md"))
			}
			if s.Enabled != nil && !*s.Enabled {
				p.disableSkills("", s.Name)
			}
		}
		c.config.Set(edit.Path{"skills", "include_instructions"}, false)
	})
}

// trustsHooks reports whether Codex has a record of trust for each of our hooks.
// It keys them by file, event and position.
func (c *codex) trustsHooks(p *planner) bool {
	fold := func(key string) string { return strings.ToLower(strings.ReplaceAll(key, "_", "")) }
	for _, event := range p.host.Events() {
		position := slices.IndexFunc(wire.ParseArray(c.hooks.Get("hooks", event)), p.isCurrentHook)
		want := fold(fmt.Sprintf("%s:%s:%d:0", filepath.Base(c.hooks.path), event, position))
		if !slices.ContainsFunc(c.config.Keys("hooks", "state"), func(key string) bool {
			return strings.HasSuffix(fold(key), want) && c.config.Get("hooks", "state", key, "trusted_hash") != nil
		}) {
			return false
		}
	}
	return true
}
