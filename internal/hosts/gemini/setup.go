package gemini

import (
	"os/exec"
	"path/filepath"
	"time"

	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/setup"
	"github.com/skillgate/skillgate/internal/platform/paths"
	"github.com/skillgate/skillgate/skill"
)

func (installer) Signs() (paths, programs []string) { return []string{folder()}, []string{"gemini"} }

func (installer) FolderVariable() string { return "GEMINI_CLI_HOME" }

// An adapter is Gemini CLI's files, for one plan.
type adapter struct {
	*setup.Planner
	settings *setup.File
	switches *setup.File // which servers the user has switched off, by name and for every project
	trusted  map[*setup.Server]bool
}

const (
	projectSettings = ".gemini/settings.json"
	switchesName    = "mcp-server-enablement.json"
)

func serversPath() edit.Path { return edit.Path{"mcpServers"} }

func (installer) Open(p *setup.Planner) setup.Adapter {
	a := &adapter{Planner: p, settings: p.Open(p.Host.Path("settings.json")), switches: p.Open(p.Host.Path(switchesName))}
	p.Hides = looksSecret
	shared := p.Peek(p.Root, projectSettings)
	p.FindGateway(a.settings, serversPath())
	p.FindGateway(shared, serversPath())
	p.CheckShared(shared, serversPath().To(host.ServerName, "env"))
	return a
}

func (a *adapter) Install(moved []*setup.Server) {
	a.register(a.settings, moved)
	a.RestoreEntries(serversPath(), func(_ *setup.File, name string) { a.switchOff(name) })
	a.Approve(func() {
		a.Put(a.policyPath(), []byte(policyFile))
		a.RetractFiles(host.ServerName + "-*.toml")
	})
	a.replaceIndex()
	if a.settings.Is("false", "hooksConfig", "enabled") {
		a.ToDo("turn hooksConfig.enabled on in %s, or prompts are not routed", a.settings.Name())
	}
}

func (a *adapter) Share(moved []*setup.Server) {
	a.EditTogether(func() {
		for _, s := range moved {
			if a.trusted[s] {
				a.Allow(s.Name + "__*")
			}
		}
	})
	a.register(a.OpenIn(a.Root, projectSettings), moved)
	if !setup.Exists(a.policyPath()) {
		a.ToDo("run `skillgate trust` too, or Gemini CLI asks you about the gateway's own tools")
	}
}

func (a *adapter) register(settings *setup.File, moved []*setup.Server) {
	// It also strips variables by what their values look like, so every one is named.
	entry := a.Command().With("env", setup.References("${%s}", a.Forwarded()))
	if longest := setup.LongestTimeout(moved, 0); longest > 10*time.Minute {
		entry = entry.With("timeout", longest.Milliseconds())
	}
	a.Register(settings, serversPath(), entry)
	if allowed := (edit.Path{"mcp", "allowed"}); len(settings.List(allowed...)) > 0 {
		a.Edit(func() { settings.Add(allowed, []string{host.ServerName}) })
	}
	a.Hooks(settings, a.GroupedHook(setup.PowerShell))
}

func (installer) Index(dir string) setup.Index {
	var folders []string
	for _, base := range []string{dir, home()} {
		folders = append(folders, filepath.Join(base, ".gemini", "skills"), filepath.Join(base, ".agents", "skills"))
	}
	return setup.Index{Folders: folders, Size: func(s *skill.Skill) int {
		return setup.TaggedSize(s) + 2*len(s.Name) // its tool for skills names each one twice more
	}}
}

func (a *adapter) replaceIndex() {
	enabled := edit.Path{"skills", "enabled"}
	a.ReplaceIndex(func() {
		a.RetractDisabledSkills()
		a.RetractSkillPaths(a.Host.Path("extensions"))
		if a.settings.Is("false", enabled...) && !a.Inherited() && !a.Wrote(a.settings, enabled) {
			a.DisableSkills("", "*")
		}
		if program, err := exec.LookPath("gemini"); err == nil {
			if builtin := filepath.Join(filepath.Dir(paths.Resolve("", program)), "builtin"); setup.Exists(builtin) {
				a.ReachSkills(builtin)
			}
		}
		a.settings.Set(enabled, false)
	})
}
