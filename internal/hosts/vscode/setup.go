package vscode

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/copilot"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/setup"
)

func (installer) Signs() (paths, programs []string) {
	return []string{profileFolder(), filepath.Join(folder(), "hooks", hooksName)}, []string{"code"}
}

func (installer) FolderVariable() string { return "COPILOT_HOME" }

// An adapter is VS Code's files, for one plan. Its two agent runtimes read different ones.
type adapter struct {
	*setup.Planner
	agent, profile *setup.File
}

const (
	workspaceConfig = ".vscode/mcp.json"
	hooksName       = host.ServerName + ".json"
)

func agentServers() edit.Path  { return edit.Path{"mcpServers"} }
func editorServers() edit.Path { return edit.Path{"servers"} }

func (installer) Open(p *setup.Planner) setup.Adapter {
	a := &adapter{Planner: p, agent: p.Open(p.Host.Path("mcp-config.json")), profile: p.Open(filepath.Join(profileFolder(), "mcp.json"))}
	p.FindGateway(a.agent, agentServers())
	p.FindGateway(a.profile, editorServers())
	p.FindGateway(p.Peek(p.Root, workspaceConfig), editorServers())
	return a
}

func editorFormat() setup.Format {
	format := setup.EditorFormat()
	finish := format.Finish
	format.Finish = func(s *setup.Server) {
		finish(s)
		for name, value := range s.Entry.Env {
			if strings.EqualFold(name, "PATH") { // VS Code adds to it
				s.Entry.Env[name] = setup.Required("PATH") + string(os.PathListSeparator) + value
			}
		}
		if s.Project == "" && strings.Contains(string(s.Entry.JSON()), setup.ProjectFolder) {
			s.Stay("it needs the window's folder, which VS Code does not tell a gateway of yours")
		}
	}
	return format
}

func (a *adapter) Servers() []*setup.Server {
	var servers []*setup.Server
	if !a.LeavesToAnother(a.agent, agentServers()) {
		servers = a.ReadServers(a.agent, agentServers(), copilot.ServerFormat())
	}
	for _, f := range append([]*setup.File{a.profile}, a.ProjectFiles(nil, workspaceConfig)...) {
		servers = append(servers, a.ReadServers(f, editorServers(), editorFormat())...)
	}
	for wider, narrower := range setup.Namesakes(servers) {
		if wider.Project == narrower.Project && !sameServer(wider.Entry, narrower.Entry) {
			narrower.Stay("%s defines it differently", wider.File.Name())
		}
	}
	for _, f := range a.ProjectFiles(nil, ".mcp.json") {
		for _, name := range f.Keys(agentServers()...) {
			if name != host.ServerName {
				a.AccountFor(name, "other hosts read it from "+f.Name())
			}
		}
	}
	return servers
}

// sameServer overlooks the folder, which each runtime chooses in its own way.
func sameServer(a, b setup.Entry) bool {
	a.Cwd, b.Cwd = "", ""
	return wire.Equal(a.JSON(), b.JSON())
}

func (a *adapter) Install(moved []*setup.Server) {
	hasAgentsFile := !a.LeavesToAnother(a.agent, agentServers())
	if hasAgentsFile {
		env := setup.References("${%s:-}", a.Forwarded())
		a.Register(a.agent, agentServers(), a.StdioCommand().With("env", env).With("tools", []string{"*"}))
	}
	if setup.Exists(profileFolder()) || !hasAgentsFile {
		a.dropWorkspaceFolder()
		a.Register(a.profile, editorServers(), a.editorGateway())
	}
	// VS Code starts the profile's servers in the home folder, so a project that has servers gets a gateway of its own.
	for _, project := range a.ProjectsWithServers() {
		if f := a.Peek(project, workspaceConfig); f.Exists() && !a.IsTracked(f.Path) {
			a.Register(f, editorServers(), a.editorGateway())
		}
	}
	a.installHooks(a.Open(a.Host.Path("hooks", hooksName)))
	a.InEffect("VS Code keeps its own skill index, and its hooks cannot add advice to a prompt")
}

// dropWorkspaceFolder mends an entry that VS Code cannot start in a window with no folder, or with several.
func (a *adapter) dropWorkspaceFolder() {
	path := editorServers().To(host.ServerName, "args")
	args := a.profile.List(path...)
	if i := slices.Index(args, "${workspaceFolder}"); i > 0 && args[i-1] == "--dir" {
		a.Part("have the gateway start in every window", "", func() { a.profile.Set(path, slices.Delete(args, i-1, i+1)) })
	}
}

func (a *adapter) Share([]*setup.Server) {
	a.Register(a.OpenIn(a.Root, workspaceConfig), editorServers(), a.editorGateway())
	a.installHooks(a.OpenIn(a.Root, ".github/hooks/"+hooksName))
}

func (a *adapter) editorGateway() setup.Settings {
	return a.StdioCommand().With("env", setup.References("${env:%s}", a.Forwarded()))
}

func (a *adapter) installHooks(f *setup.File) {
	a.VersionedHooks(f, setup.Object("type", "command").With("command", a.HookCommand(setup.PowerShell)))
}

func follow(c *config.Config) { setup.Follow(c).YieldTo(editorServers(), workspaceConfig) }
