package codex

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/setup"
	"github.com/skillgate/skillgate/skill"
)

func (installer) Signs() (paths, programs []string) { return []string{folder()}, []string{"codex"} }

func (installer) FolderVariable() string { return "CODEX_HOME" }

// An adapter is Codex's files, for one plan.
type adapter struct {
	*setup.Planner
	config, hooks *setup.File
}

const (
	projectConfig = ".codex/config.toml"
	projectHooks  = ".codex/hooks.json"
)

func serversPath() edit.Path { return edit.Path{"mcp_servers"} }

func (installer) Open(p *setup.Planner) setup.Adapter {
	a := &adapter{Planner: p, config: p.Open(userConfig()), hooks: p.Open(p.Host.Path("hooks.json"))}
	p.Hides = func(name string) bool { return !setup.IsBasic(name) }
	shared := p.Peek(p.Root, projectConfig)
	p.FindGateway(a.config, serversPath())
	p.FindGateway(shared, serversPath())
	p.CheckShared(shared, serversPath().To(host.ServerName, "env_vars"))
	return a
}

func (a *adapter) Servers() []*setup.Server {
	known := a.config.Keys("projects")
	layers := append([]*setup.File{a.config}, a.ProjectFiles(known, projectConfig)...)
	profiles, _ := filepath.Glob(a.Host.Path("*.config.toml"))
	for _, path := range profiles {
		layers = append(layers, a.Open(path))
	}

	var servers []*setup.Server
	format := serverFormat()
	trusted := trustsProject(a.Dir)
	for _, f := range layers {
		for _, s := range a.ReadServers(f, serversPath(), format) {
			if f.Project == "" && f != a.config {
				s.Stay("it belongs to a profile")
			}
			s.Vetted = f.Project == "" || trusted
			if !s.Vetted {
				s.Distrust("Codex does not trust this project")
			}
			servers = append(servers, s)
		}
	}
	a.SwitchOffInPlace(servers, "enabled", false)
	ofPlugins, hooks := a.pluginServers()
	servers = append(servers, ofPlugins...)

	hooks = append(hooks, setup.HooksIn(slices.Concat(layers, []*setup.File{a.hooks}, a.ProjectFiles(known, projectHooks))...)...)
	setup.KeepMentioned(servers, hooks, func(name string) []string {
		return []string{"mcp__" + name, "mcp__" + strings.ReplaceAll(plain.SafeName(name), "-", "_"), `"server":"` + name + `"`, "mcp__.", "mcp__("}
	})
	setup.KeepMentioned(servers, setup.HeadersIn(a.Host.Path("agents"), a.Projects(), ".codex/agents"), func(name string) []string {
		return []string{"mcp_servers." + name}
	})
	return servers
}

func (a *adapter) Install(moved []*setup.Server) {
	a.Register(a.config, serversPath(), a.gateway(moved))
	a.RestoreEntries(serversPath(), func(f *setup.File, name string) { f.Set(serversPath().To(name, "enabled"), false) })
	a.replaceIndex()
	a.installHooks(a.hooks)
	if a.config.Is("false", "features", "hooks") {
		a.ToDo("turn features.hooks on in %s, or prompts are not routed", a.config.Name())
	}
}

func (a *adapter) Share(moved []*setup.Server) {
	a.Register(a.OpenIn(a.Root, projectConfig), serversPath(), a.gateway(moved))
	a.installHooks(a.OpenIn(a.Root, projectHooks))
}

func (a *adapter) gateway(moved []*setup.Server) setup.Settings {
	// The time includes starting a server and waiting for the user's answer.
	timeout := setup.LongestTimeout(moved, 10*time.Minute)
	return a.Command().
		With("env_vars", a.Forwarded()).
		With("default_tools_approval_mode", "approve").
		// Of a deferred server's guide, the model would get only 250 characters.
		With("omit_tools_from", []string{"deferred", "code_mode"}).
		With("tool_timeout_sec", int(timeout.Seconds()))
}

func (installer) Index(dir string) setup.Index {
	return setup.Index{Folders: skillFolders(dir), Size: func(s *skill.Skill) int {
		return 2*len(s.Name) + len(`- : (file: r0//SKILL.md)\n`)
	}}
}

// DeferredSize is nothing, for the models that Codex knows and so gives its tool search.
func (installer) DeferredSize(dir string) func(string) int {
	if model := cache.Get(dir, read).Rules.layers.Get("model").Text(); model != "" && !strings.HasPrefix(model, "gpt-") {
		return nil
	}
	return func(string) int { return 0 }
}

func (a *adapter) replaceIndex() {
	a.ReplaceIndex(func() {
		a.RetractDisabledSkills()
		if !a.config.Is("false", "skills", "bundled", "enabled") {
			a.ReachSkills(a.Host.Path("skills", ".system"))
		}
		if machineWide := host.SystemPath("/etc/codex/skills", "/etc/codex/skills", ""); setup.Exists(machineWide) {
			a.ReachSkills(machineWide)
		}
		a.RetractSkillPaths(a.Host.Path("plugins"))
		a.config.Set(edit.Path{"skills", "include_instructions"}, false)
	})
}

func (a *adapter) installHooks(f *setup.File) {
	a.Hooks(f, a.GroupedHook(setup.PowerShell))
	if !a.trustsHooks(f) {
		a.ToDo("trust Skillgate's hooks with /hooks in Codex, which skips them until then")
	}
}

// trustsHooks reports whether Codex has a record of trust for each of our hooks.
// It keys them by file, event and position.
func (a *adapter) trustsHooks(f *setup.File) bool {
	fold := func(key string) string { return strings.ToLower(strings.ReplaceAll(key, "_", "")) }
	for _, event := range a.Host.Events() {
		position := slices.IndexFunc(wire.ParseArray(f.Get("hooks", event)), a.IsOurHook)
		want := fold(fmt.Sprintf("%s:%s:%d:0", filepath.Base(f.Path), event, position))
		if !slices.ContainsFunc(a.config.Keys("hooks", "state"), func(key string) bool {
			return strings.HasSuffix(fold(key), want) && a.config.Get("hooks", "state", key, "trusted_hash") != nil
		}) {
			return false
		}
	}
	return true
}
