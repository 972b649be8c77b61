package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// gemini is the adapter for Gemini CLI.
type gemini struct {
	settings *file
	folders  *file // which folders the user trusts
	projects []*file
	policies []geminiRule // the user's, the strongest first
}

func (*gemini) signs(h host.Host) (paths, programs []string) {
	return []string{h.Path()}, []string{"gemini"}
}

func (g *gemini) survey(p *planner) []*server {
	g.settings, g.folders = p.open(p.host.Path("settings.json")), p.open(p.host.Path("trustedFolders.json"))
	g.projects = p.projectFiles(g.folders.Keys(), ".gemini/settings.json")
	at := edit.Path{"mcpServers"}
	p.findGateway(g.settings, at)
	p.defaults.verdict, p.hides = policy.Ask, looksSecret
	g.readPolicies(p)

	layers := append([]*file{g.settings}, g.projects...)
	switches := p.open(p.host.Path("mcp-server-enablement.json"))
	var servers []*server
	for _, f := range layers {
		for _, s := range p.servers(f, at, shellDialect(), g.readServer) {
			allowed := g.settings.list("mcp", "allowed")
			switch s.vetted = f.project == "" || g.trusts(f.project); {
			case switches.is("false", strings.ToLower(s.name), "enabled"), len(allowed) > 0 && !slices.Contains(allowed, s.name),
				slices.Contains(g.settings.list("mcp", "excluded"), s.name):
				s.stay("it is switched off")
			case !s.vetted:
				s.stay("Gemini CLI does not trust this project")
			}
			servers = append(servers, s)
		}
	}
	keepLayered(servers)

	names := func(s *server) []string { return []string{"mcp_" + s.name + "_", "mcp_.", "mcp_("} }
	for _, f := range layers {
		keepMentioned(servers, "a hook in "+tilde(f.path), f.Get("hooks"), names)
	}
	for _, f := range g.projects {
		keepMentioned(servers, tilde(f.path), f.Get("tools"), names)
		for _, s := range servers {
			if f.Get("mcp", "allowed") != nil || slices.Contains(f.list("mcp", "excluded"), s.name) {
				s.stay("%s chooses which servers run in that project", tilde(f.path))
			}
		}
	}
	keepUsedByAgents(servers, under(p.host.Path("agents"), p.projects(), ".gemini/agents"), names)
	for _, s := range servers {
		g.checkName(p, s)
	}
	return servers
}

func (g *gemini) readServer(s *server) {
	e := &s.entry
	if s.take("httpUrl", &e.URL) {
		e.Type = "http"
		delete(s.unread, "url")
	}
	s.takeDuration("timeout", time.Millisecond, &e.Timeout)
	s.take("excludeTools", &e.ExcludeTools)
	s.take("includeTools", &e.IncludeTools)
	for i, tool := range e.IncludeTools {
		e.IncludeTools[i], _, _ = strings.Cut(tool, "(")
	}
	var trusted bool
	s.take("trust", &trusted)
	g.readRules(s, trusted)
}

// checkName keeps a server whose name the gateway has in another scope: policies hold in every project.
func (*gemini) checkName(p *planner, s *server) {
	for _, project := range append(p.own.Keys(p.scope("", "projects")...), "") {
		if project != s.project && p.own.Get(p.scope(project, "mcpServers", s.name)...) != nil {
			s.stay("the gateway has a server of this name elsewhere, and Gemini CLI's rules could not tell them apart")
		}
	}
}

// trusts reports whether Gemini CLI reads a project's settings. The nearest folder that has an entry decides.
func (g *gemini) trusts(project string) bool {
	if g.settings.is("false", "security", "folderTrust", "enabled") || os.Getenv("GEMINI_CLI_TRUST_WORKSPACE") == "true" {
		return true
	}
	trusted, nearest := false, ""
	for _, folder := range g.folders.Keys() {
		level := g.folders.text(folder)
		if level == "TRUST_PARENT" {
			folder = filepath.Dir(folder)
		}
		if within(folder, project) && len(folder) > len(nearest) {
			trusted, nearest = level != "DO_NOT_TRUST", folder
		}
	}
	return trusted
}

// looksSecret reports whether Gemini CLI keeps a variable from servers that do not name it.
func looksSecret(name string) bool {
	return slices.ContainsFunc([]string{"TOKEN", "SECRET", "PASSW", "KEY", "AUTH", "CRED", "PRIVATE", "CERT"}, func(word string) bool {
		return strings.Contains(strings.ToUpper(name), word)
	})
}

func (g *gemini) install(p *planner, moved []*server) {
	// It also strips variables by what their values look like, so every one is named.
	entry := append(p.command(), setting{"env", references("${%s}", p.forwarded())})
	if longest := longestTimeout(moved, 0); longest > 10*time.Minute {
		entry = append(entry, setting{"timeout", longest.Milliseconds()})
	}
	p.register(g.settings, edit.Path{"mcpServers"}, entry)
	p.preapprove(func() {
		if len(g.settings.list("mcp", "allowed")) > 0 {
			g.settings.Add(edit.Path{"mcp", "allowed"}, []string{host.ServerName})
		}
		g.writePolicies(p, moved)
	})
	g.hideSkills(p)
	p.hooks(g.settings, p.groupedHook())
	if g.settings.is("false", "hooksConfig", "enabled") {
		p.todo("turn hooksConfig.enabled on in %s, or prompts are not routed", tilde(g.settings.path))
	}
}

func (g *gemini) hideSkills(p *planner) {
	p.hideIndex(p.skillsIn([]string{p.host.Path("skills")}, ".agents/skills", ".gemini/skills"), func() {
		for _, f := range append([]*file{g.settings}, g.projects...) {
			p.disableSkills(f.project, f.list("skills", "disabled")...)
		}
		if g.settings.is("false", "skills", "enabled") && p.userChose(g.settings, edit.Path{"skills", "enabled"}) {
			p.disableSkills("", "*")
		}
		if exists(p.host.Path("skills")) && os.Getenv("GEMINI_CLI_HOME") != "" {
			p.reachSkills(p.host.Path("skills"))
		}
		switches := p.open(p.host.Path("extensions", "extension-enablement.json"))
		folders, _ := filepath.Glob(p.host.Path("extensions", "*", "skills"))
		for _, folder := range folders {
			if !strings.Contains(string(switches.Get(filepath.Base(filepath.Dir(folder)))), `"!`) {
				p.reachSkills(folder)
			}
		}
		if program, err := exec.LookPath("gemini"); err == nil {
			if builtin := filepath.Join(filepath.Dir(realPath(program)), "builtin"); exists(builtin) {
				p.reachSkills(builtin)
			}
		}
		g.settings.Set(edit.Path{"skills", "enabled"}, false)
	})
}
