package opencode

import (
	"bytes"
	_ "embed"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/setup"
)

//go:embed plugin.js
var pluginSource []byte

func (installer) Signs() (paths, programs []string) {
	return []string{folder(), filepath.Join(config.Home(), ".opencode")}, []string{"opencode"}
}

// An adapter is OpenCode's files, for one plan.
type adapter struct {
	*setup.Planner
	config *setup.File   // the user's file that wins, which is the one to edit
	layers []*setup.File // the user's, then the project's, the weakest first
}

func projectNames() []string {
	return []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"}
}

func (installer) Open(p *setup.Planner) setup.Adapter {
	a := &adapter{Planner: p, config: p.FirstIn("", p.Host.Path("opencode.jsonc"), p.Host.Path("opencode.json"), p.Host.Path("config.json"))}
	if !a.config.Exists() {
		a.config = p.Open(p.Host.Path("opencode.json"))
	}
	inHome := filepath.Join(config.Home(), ".opencode")
	for _, path := range []string{
		p.Host.Path("config.json"), p.Host.Path("opencode.json"), p.Host.Path("opencode.jsonc"), os.Getenv("OPENCODE_CONFIG"),
		filepath.Join(inHome, "opencode.json"), filepath.Join(inHome, "opencode.jsonc"),
	} {
		if setup.Exists(path) && !slices.Contains(a.layers, p.Open(path)) {
			a.layers = append(a.layers, p.Open(path))
		}
	}
	a.layers = append(a.layers, p.ProjectFiles(nil, projectNames()...)...)
	for _, f := range a.layers {
		p.FindGateway(f, serversPath(f))
	}
	return a
}

// isVersion2 reports whether a file has its servers one level down, as OpenCode 2 writes them.
func isVersion2(f *setup.File) bool {
	return f.Get("mcp", "servers") != nil && f.Text("mcp", "servers", "type") == ""
}

func serversPath(f *setup.File) edit.Path {
	if isVersion2(f) {
		return edit.Path{"mcp", "servers"}
	}
	return edit.Path{"mcp"}
}

func serverFormat() setup.Format {
	return setup.Format{
		Dialect: setup.Dialect{
			References: regexp.MustCompile(`\{env:([^}]+)\}|\{file:[^}]+\}`),
			Translate: func(_ *setup.Server, match []string) string {
				if match[1] == "" {
					return ""
				}
				return setup.Optional(match[1])
			},
		},
		Read: func(s *setup.Server) {
			var command []string
			if s.Take("command", &command) && len(command) > 0 {
				s.Entry.Command, s.Entry.Args = command[0], command[1:]
			}
			s.TakeTable("environment", &s.Entry.Env)
			s.Ignore("env", "codemode") // the first means nothing to it
			s.TakeDuration("timeout", time.Millisecond, &s.Entry.Timeout)
			s.Entry.StartTimeout = s.Entry.Timeout
		},
	}
}

func (a *adapter) Servers() []*setup.Server {
	var servers []*setup.Server
	for _, f := range a.layers {
		for _, s := range a.ReadServers(f, serversPath(f), serverFormat()) {
			if isVersion2(f) {
				s.Stay("the gateway cannot read OpenCode 2's rules")
			}
			servers = append(servers, s)
		}
	}
	setup.KeepLayered(servers)
	return servers
}

func (a *adapter) Install(moved []*setup.Server) {
	a.register(a.config, moved)
	a.Part("drop the rules for the tools' new names, which the plugin now gives them", "", func() {
		for _, f := range a.OldFiles() {
			a.Retract(f, func(c edit.Change) bool { return slices.Contains(c.Path, "permission") })
		}
		a.RetractToolLists()
		a.RetractDisabledSkills()
	})
	a.replaceIndex()
	a.installPlugin(folder())
}

func (a *adapter) Share(moved []*setup.Server) {
	if len(moved) > 0 {
		a.register(moved[0].File, moved)
	} else {
		a.register(a.FirstIn(a.Root, projectNames()...), nil)
	}
	a.installPlugin(filepath.Join(a.Root, ".opencode"))
}

func (a *adapter) register(f *setup.File, moved []*setup.Server) {
	entry := setup.Object("type", "local").With("command", append([]string{a.Program}, a.Arguments()...))
	if !isVersion2(f) {
		entry = entry.With("timeout", setup.LongestTimeout(moved, 10*time.Minute).Milliseconds())
	}
	// OpenCode 2 would put the gateway's tools behind its script tool, out of the model's sight.
	a.Register(f, serversPath(f), entry.With("codemode", false))
}

func (a *adapter) installPlugin(dir string) {
	source := bytes.Replace(pluginSource, []byte(`"SKILLGATE"`), wire.Quote(a.Program), 1)
	a.HooksPart(func() { a.Put(filepath.Join(dir, "plugins", "skillgate.js"), source) })
}

// follow withdraws a server of the user's in a project whose settings have a whole entry of its name.
func follow(c *config.Config) {
	follower := setup.Follow(c)
	for _, f := range follower.ProjectFiles(projectNames()...) {
		for _, name := range f.Keys(serversPath(f)...) {
			if f.Get(serversPath(f).To(name, "type")...) != nil {
				follower.Yield(name)
			}
		}
	}
}
