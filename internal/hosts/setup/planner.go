package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/plugin"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// A Planner plans the setup of one host. Its methods are what adapters have in common.
type Planner struct {
	*machine
	files
	Host host.Host
	// Hides reports whether the host keeps a variable from a server that does not
	// name it. An adapter sets it if the host hides any.
	Hides func(variable string) bool

	report  Report
	own     *File // where servers move to: the user's configuration, or the project's
	user    *File // the user's configuration
	servers []*Server
	signIns []config.Server

	inherited  bool // the gateway is there with no record of its setup, as in settings from another machine
	registered bool // the gateway was there before this run
	forUser    bool // and in the user's own files
}

func newPlanner(m *machine, h host.Host, earlier []write) *Planner {
	return &Planner{machine: m, files: newFiles(earlier), Host: h, report: newReport(h)}
}

// errUnused says that a project has nothing for a host that the user did not name.
var errUnused = errors.New("the project does not use this host")

// run returns the writes in an order that can stop anywhere: Skillgate's
// configuration, then the file that registers the gateway, then the rest.
func (p *Planner) run(ctx context.Context) ([]write, error) {
	frame := p.openOwn()
	adapter := installerOf(p.Host).Open(p)
	servers := adapter.Servers()
	if p.Sharing && len(p.Hosts) == 0 && len(servers) == 0 && !p.failedInProject {
		return nil, errUnused
	}
	if p.err != nil {
		return nil, p.err
	}
	p.report.Registered = p.registered
	p.report.forUser = p.forUser

	p.servers = servers
	behind := p.behind()
	moved := p.choose(ctx, servers)
	p.retractCopiedRules()
	p.Edit(func() { p.adopt(moved) })
	switch {
	case !p.Sharing:
		adapter.Install(moved)
	case len(moved) > 0 || len(p.Hosts) > 0:
		adapter.Share(moved)
		p.checkTrust()
	}
	p.EditTogether(func() { leave(moved) })
	p.reportServers(behind)
	p.foreseeServers(moved)
	if p.err != nil {
		return nil, p.err
	}
	return p.writes(frame, len(moved) > 0), nil
}

// openOwn opens Skillgate's configuration, and plans the part of it that all hosts share.
func (p *Planner) openOwn() (frame []write) {
	// Servers must not move into a configuration that the gateway cannot load.
	if Exists(config.UserFile()) {
		_, err := p.Load(config.Options{Dir: p.Dir, File: config.UserFile(), Host: p.Host.Name})
		p.Fail(err)
	}
	project, path := "", config.UserFile()
	if p.Sharing {
		project, path = p.Root, config.ProjectFileName
	}

	apart := newFiles(p.earlier)
	own := apart.OpenIn(project, path)
	if !own.Exists() {
		own.Set(edit.Path{"version"}, config.FormatVersion)
	}
	if own.Get("hosts") == nil {
		own.Set(edit.Path{"hosts"}, struct{}{})
	}
	if apart.err == nil && own.edits() > 0 {
		frame = []write{p.writeOf("", own)}
		p.earlier = slices.Concat(p.earlier, frame)
	}
	p.own = p.OpenIn(project, path)
	p.user = p.Open(config.UserFile())
	return frame
}

func (p *Planner) writes(frame []write, serversMove bool) []write {
	var writes []write
	if p.own.edits() > 0 {
		own := p.writeOf(p.Host.Name, p.own)
		own.private = serversMove && !p.Sharing // any part of an entry may be a secret
		writes = append(frame, own)
	}
	for _, f := range p.edited {
		if f != p.own {
			writes = append(writes, p.writeOf(p.Host.Name, f))
		}
		p.report.Files = append(p.report.Files, config.Tilde(f.Path))
	}
	if len(writes) > 0 && len(p.report.Changes) == 0 {
		p.report.Changes = append(p.report.Changes, "bring the gateway's settings in line with the host's")
	}
	return writes
}

// scope returns a path in this host's part of Skillgate's configuration: in a project's, if one is named.
func (p *Planner) scope(project string, keys ...string) edit.Path {
	path := edit.Path{"hosts", p.Host.Name}
	if project != "" && !p.Sharing {
		path = path.To("projects", plugin.Literal(project))
	}
	return path.To(keys...)
}

// Part makes the edits that one part of the setup needs, and reports the part
// as a change or, if it needs none, as in effect.
func (p *Planner) Part(change, inEffect string, edits func()) {
	if p.Edit(edits) {
		p.report.Changes = append(p.report.Changes, change)
	} else if inEffect != "" {
		p.InEffect(inEffect)
	}
}

// InEffect reports something that holds already.
func (p *Planner) InEffect(text string) {
	if !slices.Contains(p.report.InEffect, text) {
		p.report.InEffect = append(p.report.InEffect, text)
	}
}

// ToDo reports something that only the user can do.
func (p *Planner) ToDo(format string, args ...any) { p.report.toDo(format, args...) }

// Refuse leaves the host alone, for this reason.
func (p *Planner) Refuse(format string, args ...any) { p.Fail(fmt.Errorf(format, args...)) }
