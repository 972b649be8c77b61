package gemini

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/setup"
)

func (a *adapter) Servers() []*setup.Server {
	folders := a.Open(a.Host.Path("trustedFolders.json"))
	layers := append([]*setup.File{a.settings}, a.ProjectFiles(folders.Keys(), projectSettings)...)
	a.trusted = map[*setup.Server]bool{}
	format := serverFormat(a.readRules)
	trusted := trustsProject(cmp.Or(a.Root, a.Dir)) && trustsProject(a.Dir)
	var servers []*setup.Server
	for _, f := range layers {
		for _, s := range a.ReadServers(f, serversPath(), format) {
			s.Vetted = f.Project == "" || trusted
			if !s.Vetted {
				s.Distrust("Gemini CLI does not trust this project")
			}
			servers = append(servers, s)
		}
	}
	mentions := append(setup.HooksIn(layers...), setup.HeadersIn(a.Host.Path("agents"), a.Projects(), ".gemini/agents")...)
	if !a.Sharing {
		for _, extension := range enabledPlugins(a.Dir).Enabled {
			servers = append(servers, extensionServers(extension, a.Peek)...)
			mentions = append(mentions, a.extensionMentions(extension)...)
		}
		for _, s := range servers {
			a.planSwitch(s)
			keepIfUnset(s)
		}
	}
	setup.SwitchTogether(servers, func(*setup.Server) bool { return true })
	setup.KeepMentioned(servers, mentions, func(name string) []string { return []string{"mcp_" + name + "_", "mcp_.", "mcp_("} })
	return servers
}

// readRules takes the rules in a server's entry. One user's entry stays where it
// is, with them. A team has no switch for it, so they must go along.
func (a *adapter) readRules(s *setup.Server) {
	if !a.Sharing {
		ignoreRules(s)
		return
	}
	var trusted bool
	s.Take("trust", &trusted)
	a.trusted[s] = trusted
	takeToolLists(s)
}

func takeToolLists(s *setup.Server) {
	e := &s.Entry
	s.Take("excludeTools", &e.ExcludeTools)
	s.Take("includeTools", &e.IncludeTools)
	for i, tool := range e.IncludeTools {
		e.IncludeTools[i], _, _ = strings.Cut(tool, "(")
	}
}

func ignoreRules(s *setup.Server) { s.Ignore("trust", "includeTools", "excludeTools") }

func (a *adapter) planSwitch(s *setup.Server) {
	s.Followed = s.Followed || s.Project != ""
	s.SwitchOff = func() { a.switchOff(s.Name) }
	if isOffForGateway(a.switches, s.Name) {
		// The switch may have been made for another server of this name.
		s.Behind = s.Vetted && (s.Followed || a.Has("", s.Name))
	} else if a.switches.Is("false", switchKey(s.Name), "enabled") {
		s.Off("it is switched off")
	}
}

// keepIfUnset keeps a server that gets a reference to an unset variable as text.
// Gemini CLI would pass that variable to the gateway as an empty one.
func keepIfUnset(s *setup.Server) {
	for _, match := range regexp.MustCompile(`\$\{([^}]+)\?\}`).FindAllSubmatch(s.Entry.JSON(), -1) {
		if _, set := os.LookupEnv(string(match[1])); !set {
			s.Stay("it names the variable %s, which is not set here", match[1])
		}
	}
}

func switchKey(server string) string { return strings.ToLower(strings.TrimSpace(server)) }

func (a *adapter) switchOff(server string) {
	a.switches.Set(edit.Path{switchKey(server)}, setup.Object("enabled", false).With("by", host.ServerName))
}

func isOffForGateway(switches *setup.File, server string) bool {
	return switches.Is("false", switchKey(server), "enabled") && switches.Text(switchKey(server), "by") == host.ServerName
}

// follow adds the servers of extensions, and of the working folder's settings, that setup has switched off.
func follow(c *config.Config) {
	follower := setup.Follow(c)
	switches := follower.Open("", filepath.Join(folder(), switchesName))
	if !switches.Exists() {
		return
	}
	for _, extension := range enabledPlugins(c.Dir).Enabled {
		for _, s := range extensionServers(extension, follower.Open) {
			if _, taken := c.Servers[s.Name]; !taken && isOffForGateway(switches, s.Name) {
				follower.Add(s)
			}
		}
	}
	if setup.HoldsHome(c.Dir) {
		return
	}
	project := follower.Open(c.Dir, projectSettings)
	for _, name := range project.Keys(serversPath()...) {
		if isOffForGateway(switches, name) && trustsProject(c.Dir) {
			follower.AddEntry(project, name, project.Get(serversPath().To(name)...), serverFormat(ignoreRules))
		}
	}
}

func serverFormat(readRules func(*setup.Server)) setup.Format {
	return setup.Format{
		Dialect: setup.DollarDialect(),
		Read: func(s *setup.Server) {
			if s.Take("httpUrl", &s.Entry.URL) {
				s.Entry.Type = config.HTTP
				s.Ignore("url")
			}
			s.TakeDuration("timeout", time.Millisecond, &s.Entry.Timeout)
			readRules(s)
		},
		Finish: finishEnvironment,
	}
}

// finishEnvironment makes an unset variable empty in env and headers, which Gemini CLI expands once more.
func finishEnvironment(s *setup.Server) {
	keptAsText := regexp.MustCompile(`\$\{([^}]+?)(\?|:-\$\w+)\}`)
	for _, table := range []map[string]string{s.Entry.Env, s.Entry.Headers} {
		for name, value := range table {
			table[name] = keptAsText.ReplaceAllString(value, "$${$1:-}")
		}
	}
	maps.DeleteFunc(s.Entry.Env, func(name, _ string) bool { return loadsCode(name) })
}

// loadsCode reports whether a variable is one that Gemini CLI lets no server's entry set.
func loadsCode(name string) bool {
	return slices.Contains(strings.Fields(`
		BASH_ENV CLASSPATH CORECLR_ENABLE_PROFILING CORECLR_PROFILER_PATH DOTNET_STARTUP_HOOKS
		DYLD_FALLBACK_FRAMEWORK_PATH DYLD_FALLBACK_LIBRARY_PATH DYLD_FORCE_FLAT_NAMESPACE DYLD_FRAMEWORK_PATH
		DYLD_INSERT_LIBRARIES DYLD_LIBRARY_PATH ELECTRON_RUN_AS_NODE ENV JAVA_TOOL_OPTIONS
		LD_AUDIT LD_DEBUG LD_LIBRARY_PATH LD_PRELOAD LD_PROFILE NODE_CLI_FLAGS NODE_OPTIONS NODE_PATH
		PERL5DB PERL5LIB PERL5OPT PYTHONPATH PYTHONSTARTUP RUBYLIB RUBYOPT _FORCE_NODE_OPTIONS _JAVA_OPTIONS`), strings.ToUpper(name))
}

// looksSecret reports whether Gemini CLI keeps a variable from servers that do not name it.
func looksSecret(name string) bool {
	return slices.ContainsFunc([]string{"TOKEN", "SECRET", "PASSW", "KEY", "AUTH", "CRED", "PRIVATE", "CERT"}, func(word string) bool {
		return strings.Contains(strings.ToUpper(name), word)
	})
}

// trustsProject reports whether Gemini CLI reads a folder's settings, if it has any.
func trustsProject(dir string) bool {
	r := cache.Get(dir, read).Rules
	return len(r.trusted) == len(r.layers)
}
