package claudedesktop

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/setup"
)

const configName = "claude_desktop_config.json"

func serversPath() edit.Path { return edit.Path{"mcpServers"} }

func (installer) Signs() (paths, programs []string) {
	return []string{filepath.Join(folder(), configName)}, []string{"claude-desktop"}
}

// An adapter is Claude Desktop's one file, for one plan.
type adapter struct {
	*setup.Planner
	config *setup.File
}

func (installer) Open(p *setup.Planner) setup.Adapter {
	a := &adapter{Planner: p, config: p.Open(p.Host.Path(configName))}
	p.FindGateway(a.config, serversPath())
	return a
}

// serverFormat is a command, arguments and variables, all taken as they are.
func serverFormat() setup.Format {
	return setup.Format{
		Read: func(s *setup.Server) { s.Ignore("cwd", "timeout") }, // as the app does
		Finish: func(s *setup.Server) {
			if s.Entry.Command == "" {
				s.Off(title + " starts only commands from this file")
			}
		},
	}
}

func (a *adapter) Servers() []*setup.Server {
	return a.ReadServers(a.config, serversPath(), serverFormat())
}

func (a *adapter) Install(moved []*setup.Server) {
	entry := a.Command()
	if env := a.environment(); len(env) > 0 {
		entry = entry.With("env", env)
	}
	a.Register(a.config, serversPath(), entry)
	a.InEffect(title + " asks about " + gateway.CallTool + ", and shows the tool. It has no hooks: restrictions are only stated")
	if len(moved) > 0 {
		a.ToDo("if you have blocked a tool in the app, run `skillgate permissions deny NAME`: no file has that choice. Then quit the app and start it again")
	}
}

// environment returns the folders that the gateway must know. The app passes on
// next to no variables and expands none, and a secret is not copied into its file.
func (a *adapter) environment() map[string]string {
	env := map[string]string{}
	var lacking []string
	for _, name := range a.Forwarded() {
		switch value := os.Getenv(name); {
		case filepath.IsAbs(value):
			env[name] = value
		case name != gateway.SwitchVariable && a.config.Get(serversPath().To(host.ServerName, "env", name)...) == nil:
			lacking = append(lacking, name)
		}
	}
	if lacking != nil {
		a.ToDo("add %s to the gateway's env in %s, since the app does not pass on yours", strings.Join(lacking, ", "), a.config.Name())
	}
	return env
}

func (a *adapter) Share([]*setup.Server) { a.Refuse("%s has no settings for a project", title) }
