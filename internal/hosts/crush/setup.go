package crush

import (
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/setup"
)

func (installer) Signs() (paths, programs []string) { return []string{folder()}, []string{"crush"} }

func (installer) FolderVariable() string { return "CRUSH_GLOBAL_CONFIG" }

// An adapter is Crush's files, for one plan.
type adapter struct {
	*setup.Planner
	config *setup.File
}

const configName = "crush.json"

func projectNames() []string { return []string{configName, "." + configName} }

func serversPath() edit.Path { return edit.Path{"mcp"} }

func (installer) Open(p *setup.Planner) setup.Adapter {
	a := &adapter{Planner: p, config: p.Open(p.Host.Path(configName))}
	if script := cache.Get(p.Dir, read).Rules.script; script != "" {
		p.Refuse("%s is a script that overrides crush.json, and setup neither runs nor edits scripts", config.Tilde(script))
	}
	for _, f := range a.layers() {
		p.FindGateway(f, serversPath())
	}
	return a
}

func (a *adapter) layers() []*setup.File {
	return append([]*setup.File{a.config}, a.ProjectFiles(nil, projectNames()...)...)
}

// serverFormat has a shell's $NAME and ${NAME:-default}. Its other forms, such as $(command), cannot move.
func serverFormat() setup.Format {
	return setup.Format{
		Dialect: setup.Dialect{
			References: regexp.MustCompile(`\$([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)(:-[^}$]*)?\}|\$[{(]|\x60`),
			Translate: func(_ *setup.Server, match []string) string {
				switch name := match[1] + match[2]; {
				case name == "":
					return ""
				case match[3] == "":
					return setup.Optional(name)
				}
				return match[0]
			},
		},
		Read: func(s *setup.Server) {
			s.TakeDuration("timeout", time.Second, &s.Entry.StartTimeout)
			s.Ignore("enabled_tools", "disabled_tools") // rules, which stay where they are
		},
	}
}

func (a *adapter) Servers() []*setup.Server {
	var servers []*setup.Server
	for _, f := range a.layers() {
		servers = append(servers, a.ReadServers(f, serversPath(), serverFormat())...)
	}
	a.SwitchOffInPlace(servers, "disabled", true)
	setup.KeepMentioned(servers, setup.HooksIn(a.layers()...), func(name string) []string { return []string{"mcp_" + name + "_"} })
	return servers
}

// follow adds what a project's settings make of the servers that setup has switched off.
func follow(c *config.Config) {
	follower := setup.Follow(c)
	user := filepath.Join(folder(), configName)
	follower.AddMerged(user, follower.ProjectFiles(projectNames()...), serversPath(), "disabled", serverFormat)
}

func (a *adapter) Install([]*setup.Server) {
	a.register(a.config)
	a.Edit(func() {
		for _, f := range a.OldFiles() {
			a.Retract(f, func(c edit.Change) bool { return c.Path[0] == "permissions" })
		}
	})
	a.RestoreEntries(serversPath(), func(f *setup.File, name string) { f.Set(serversPath().To(name, "disabled"), true) })
	a.replaceIndex()
	a.InEffect("Crush has no hook for prompts or the end of a run: activations lapse when idle, and restrictions are only stated")
}

func (a *adapter) Share(moved []*setup.Server) {
	if len(moved) > 0 {
		a.register(moved[0].File)
	} else {
		a.register(a.FirstIn(a.Root, projectNames()...))
	}
}

func (a *adapter) register(f *setup.File) {
	a.Register(f, serversPath(), a.StdioCommand())
	a.Hooks(f, setup.Object("command", a.HookCommand(setup.Bash))) // it has a shell of its own, on every system
}

func (installer) Index(dir string) setup.Index {
	folders := append(host.InProject(dir, ".agents/skills", ".crush/skills", ".claude/skills", ".cursor/skills"), userSkills()...)
	folders = append(folders, filepath.Join(config.Home(), ".agents", "skills"), filepath.Join(config.Home(), ".claude", "skills"))
	return setup.Index{Folders: folders, Size: setup.TaggedSize}
}

// replaceIndex switches the skills off one by one. Those that the user had switched off, the gateway withholds too.
func (a *adapter) replaceIndex() {
	path := edit.Path{"options", "disabled_skills"}
	ours := a.Added(a.config, path)
	usersOwn := slices.DeleteFunc(a.config.List(path...), func(name string) bool { return ours[name] || a.Inherited() })
	var names []string
	for _, s := range a.Skills() {
		names = append(names, s.Name)
	}
	a.ReplaceIndex(func() {
		a.DisableSkills("", usersOwn...)
		a.config.Add(path, names)
	})
}
