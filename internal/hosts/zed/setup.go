package zed

import (
	"cmp"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/setup"
)

func serversPath() edit.Path { return edit.Path{"context_servers"} }

// Signs leaves out the program "zed", which on many systems is a daemon of ZFS.
func (installer) Signs() (paths, programs []string) { return []string{folder()}, []string{"zeditor"} }

// An adapter is Zed's files, for one plan.
type adapter struct {
	*setup.Planner
	settings *setup.File
}

func (installer) Open(p *setup.Planner) setup.Adapter {
	a := &adapter{Planner: p, settings: p.Open(p.Host.Path(settingsName))}
	p.FindGateway(a.settings, serversPath())
	p.FindGateway(p.Peek(p.Root, projectSettings), serversPath())
	return a
}

func serverFormat() setup.Format { return setup.Format{Read: readServer, Finish: finishServer} }

func readServer(s *setup.Server) {
	s.TakeDuration("timeout", time.Second, &s.Entry.Timeout)
	s.Ignore("source", "settings") // an extension's
	var remote bool
	s.Take("remote", &remote)
	if remote {
		s.Stay("Zed runs it on the machine that a remote project is on")
	}

}

func finishServer(s *setup.Server) {
	switch e := s.Entry; {
	case e.Command == "" && e.URL == "":
		s.Stay("an extension starts it")
	case len(e.Args) == 0 && strings.ContainsAny(e.Command, " $"):
		s.Stay("Zed has a shell read its command; give the arguments under args")
	}
}

func (a *adapter) Servers() []*setup.Server {
	var servers []*setup.Server
	for _, f := range append([]*setup.File{a.settings}, a.ProjectFiles(nil, projectSettings)...) {
		servers = append(servers, a.ReadServers(f, serversPath(), serverFormat())...)
	}
	return servers
}

func (a *adapter) Install(moved []*setup.Server) {
	a.register(a.settings, moved)
	a.Approve(func() {
		// Through capability_call the gateway runs only what the rules allow.
		for _, tool := range []string{gateway.Catalog, gateway.Discover, gateway.CallTool} {
			a.setMode(tool, "allow")
		}
		a.settings.Together(func() { a.keepAsking(moved) })
	})
	a.InEffect("Zed keeps its own skill index. It has no hooks: activations lapse when idle, and restrictions are only stated")
}

// Share leaves the permissions alone, since a project cannot set them.
func (a *adapter) Share(moved []*setup.Server) {
	a.register(a.OpenIn(a.Root, projectSettings), moved)
}

func (a *adapter) register(f *setup.File, moved []*setup.Server) {
	entry := a.Command()
	usual := cmp.Or(edit.Value[float64](a.settings.Doc, "context_server_timeout"), 60)
	if longest := setup.LongestTimeout(moved, 0).Seconds(); longest > usual {
		entry = entry.With("timeout", int(longest))
	}
	a.Register(f, serversPath(), entry)
}

// setMode sets what Zed does with one of the gateway's tools, unless the user has.
func (a *adapter) setMode(tool, mode string) {
	path := permissionsPath("tools", toolID(host.ServerName, tool), "default")
	if a.settings.Get(path...) == nil {
		a.settings.Set(path, mode)
	}
}

// keepAsking has Zed ask about a tool's new name where it asks about the old.
// Otherwise nobody could be asked, and the gateway would refuse the tool.
func (a *adapter) keepAsking(moved []*setup.Server) {
	rules := cache.Get(a.Dir, read).Rules
	if rules.byDefault().Verdict == policy.Ask {
		return
	}
	ids := a.settings.Keys(permissionsPath("tools")...)
	for _, s := range moved {
		prefix := toolID(s.Name, "")
		for _, id := range ids {
			if tool, isOwn := strings.CutPrefix(id, prefix); isOwn && rules.setFor(id).Verdict == policy.Ask {
				a.setMode(plain.SafeName(s.Name+"__"+tool), "confirm")
			}
		}
	}
}

func follow(c *config.Config) { setup.Follow(c).YieldTo(serversPath(), projectSettings) }
