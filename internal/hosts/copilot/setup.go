package copilot

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/setup"
	"github.com/skillgate/skillgate/internal/platform/paths"
)

const (
	configName    = "mcp-config.json"
	projectConfig = ".github/mcp.json"
	sharedConfig  = ".mcp.json" // which other hosts read too
	hooksName     = host.ServerName + "-cli.json"
)

func serversPath() edit.Path { return edit.Path{"mcpServers"} }

// Signs leaves out the folder itself, which an editor shares.
func (installer) Signs() (paths, programs []string) {
	for _, name := range []string{"config.json", "settings.json", configName} {
		paths = append(paths, filepath.Join(folder(), name))
	}
	return paths, []string{"copilot"}
}

func (installer) FolderVariable() string { return homeVariable }

func (installer) Owns(path string) bool { return path == filepath.Join(folder(), configName) }

// An adapter is Copilot CLI's files, for one plan.
type adapter struct {
	*setup.Planner
	config *setup.File
	// taken is set if the file's gateway is another host's, which then serves the CLI too.
	taken bool
}

func (installer) Open(p *setup.Planner) setup.Adapter {
	a := &adapter{Planner: p, config: p.Open(p.Host.Path(configName))}
	hasGateway := a.config.Get(serversPath().To(host.ServerName)...) != nil
	a.taken = hasGateway && !p.Sharing && p.LeavesToAnother(a.config, serversPath())
	p.FindGateway(a.config, serversPath())
	p.FindGateway(p.Peek(p.Root, projectConfig), serversPath())
	return a
}

// ServerFormat is that of mcp-config.json, which the same runtime reads inside an editor.
func ServerFormat() setup.Format {
	return setup.Format{Dialect: setup.DollarDialect(), Read: readServer, Finish: resolveBareNames}
}

func readServer(s *setup.Server) {
	e := &s.Entry
	s.TakeDuration("timeout", time.Millisecond, &e.Timeout)
	s.Take("tools", &e.IncludeTools)
	if slices.Contains(e.IncludeTools, "*") {
		e.IncludeTools = nil
	}
	s.Take("excludeTools", &e.ExcludeTools)
	s.Take("oauthClientId", &e.OAuth.ClientID)
	s.Take("oauthScopes", &e.OAuth.Scopes)
	var deferTools string
	s.Take("deferTools", &deferTools)
	s.AlwaysOn = deferTools == "never"
	s.Ignore("displayName", "source", "slowConnectionThresholdMs", "disableToolCache", "oauthPublicClient")
}

// resolveBareNames follows the CLI in taking a value that is a variable's name for that variable.
func resolveBareNames(s *setup.Server) {
	for name, value := range s.Entry.Env {
		if _, isVariable := os.LookupEnv(value); isVariable {
			s.Entry.Env[name] = "${" + value + ":-" + value + "}"
		}
	}
}

func (a *adapter) Servers() []*setup.Server {
	if a.taken {
		return nil
	}
	servers := a.ReadServers(a.config, serversPath(), ServerFormat())
	for _, f := range a.ProjectFiles(nil, projectConfig) {
		for _, s := range a.ReadServers(f, serversPath(), ServerFormat()) {
			if !a.trusts(f.Project) {
				s.Distrust(title + " does not trust this folder yet")
			}
			servers = append(servers, s)
		}
	}
	for _, f := range a.ProjectFiles(nil, sharedConfig) {
		for _, name := range f.Keys(serversPath()...) {
			if name != host.ServerName {
				a.AccountFor(name, "other hosts read it from "+f.Name())
			}
		}
	}
	a.AccountForPlugins(enabledPlugins(a.Dir))
	setup.KeepMentioned(servers, a.mentions(), func(name string) []string { return []string{spelt(name) + "-", name + "/"} })
	return servers
}

func (a *adapter) trusts(project string) bool {
	state := a.Peek("", a.Host.Path("config.json"))
	trusted := append(state.List("trustedFolders"), state.List("trusted_folders")...)
	return slices.ContainsFunc(trusted, func(folder string) bool { return paths.Inside(folder, "", project) })
}

// mentions returns the matchers of hooks and the headers of agents, which may name a server's tools.
func (a *adapter) mentions() []setup.Mention {
	found := setup.HeadersIn(a.Host.Path("agents"), a.Projects(), ".github/agents")
	files := append(a.hookFiles("", a.Host.Path("hooks")), a.Peek("", a.Host.Path("settings.json")))
	for _, project := range a.Projects() {
		files = append(files, a.hookFiles(project, ".github/hooks")...)
		files = append(files, a.Peek(project, ".github/copilot/settings.json"), a.Peek(project, ".github/copilot/settings.local.json"))
	}
	for _, hook := range setup.HooksIn(files...) {
		hook.Text = gjson.Get(hook.Text, "@dig:matcher").Raw // a command's path may hold a server's name by chance
		found = append(found, hook)
	}
	return found
}

func (a *adapter) hookFiles(project, folder string) []*setup.File {
	entries, _ := os.ReadDir(filepath.Join(project, folder)) // most users have none
	var files []*setup.File
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			files = append(files, a.Peek(project, filepath.Join(folder, entry.Name())))
		}
	}
	return files
}

func (a *adapter) Install(moved []*setup.Server) {
	if a.taken {
		a.ToDo("%s has another host's gateway, which does not follow %s's flags: run `skillgate setup --undo`, then `skillgate setup`", a.config.Name(), title)
		return
	}
	a.install(a.config, a.Open(a.Host.Path("hooks", hooksName)), moved)
	a.InEffect(title + " keeps its own skill index")
}

func (a *adapter) Share(moved []*setup.Server) {
	a.install(a.OpenIn(a.Root, projectConfig), a.OpenIn(a.Root, ".github/hooks/"+hooksName), moved)
}

func (a *adapter) install(servers, hooks *setup.File, moved []*setup.Server) {
	// Deferred, the gateway's tools would take the guide with them.
	entry := a.StdioCommand().With("tools", []string{"*"}).With("deferTools", "never")
	if longest := setup.LongestTimeout(moved, 0); longest > 0 {
		entry = entry.With("timeout", max(longest, 10*time.Minute).Milliseconds())
	}
	a.Register(servers, serversPath(), entry)
	a.VersionedHooks(hooks, setup.Object("type", "command").With("command", a.HookCommand(setup.PowerShell)))
}

func follow(c *config.Config) { setup.Follow(c).YieldTo(serversPath(), sharedConfig, projectConfig) }
