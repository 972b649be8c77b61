package setup

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// An adapter knows one host's files. A new one is made for each plan.
type adapter interface {
	// signs returns the paths and programs, any of which shows that the host is installed.
	signs(host.Host) (paths, programs []string)
	// survey reads the host's settings, and its servers with their rules. It edits nothing.
	survey(*planner) []*server
	// install writes the host's side of the setup, given the servers that move.
	install(p *planner, moved []*server)
}

// A vetoer is an adapter that can tell only from a server's tools whether it can move.
type vetoer interface{ veto(*server) }

// A follower is an adapter that can read the host's rules for a server which is behind the gateway already.
type follower interface{ follow(*planner, *server) }

func adapterFor(h host.Host) adapter {
	switch h.Name {
	case host.Claude:
		return &claude{}
	case host.Codex:
		return &codex{}
	case host.OpenCode:
		return &opencode{}
	case host.Gemini:
		return &gemini{}
	case host.Cursor:
		return &cursor{}
	case host.VSCode:
		return &vscode{}
	}
	return &crush{}
}

// A planner plans the setup of one host.
type planner struct {
	*machine
	files
	host   host.Host
	report Report
	own    *file // Skillgate's configuration

	// What the survey finds out.
	inherited  bool                       // the gateway is there with no record of its setup, as in settings from another machine
	registered bool                       // the gateway was there before this run
	defaults   defaults                   // what the host does with a tool that no rule names
	hides      func(variable string) bool // whether the host keeps it from servers; nil if it hides none
}

func newPlanner(m *machine, h host.Host, earlier []write) *planner {
	return &planner{machine: m, files: files{earlier: earlier}, host: h, report: newReport(h)}
}

// run returns the writes in an order that can stop anywhere: Skillgate's
// configuration, then the file that registers the gateway, then the rest.
func (p *planner) run(a adapter) ([]write, error) {
	// Servers must not move into a configuration that the gateway cannot load.
	if exists(config.UserFile()) {
		if _, err := hosts.Load(config.Options{Dir: p.dir, File: config.UserFile(), Host: p.host.Name}); err != nil {
			return nil, err
		}
	}
	frame := p.frame()
	p.own = p.open(config.UserFile())
	servers := a.survey(p)
	if p.err != nil {
		return nil, p.err
	}
	if p.report.Registered = p.registered; !p.registered {
		p.report.Saving.Bytes -= gatewayBytes
	}
	behind, moved := p.behind(), p.choose(a, servers)
	p.changedBy(func() { p.keepDefaults(); p.adopt(moved) })
	p.followRules(a, behind)
	a.install(p, moved)
	p.changedBy(func() {
		for _, s := range moved {
			s.leave()
		}
	})
	p.reportServers(servers, behind)
	if p.err != nil {
		return nil, p.err
	}

	var writes []write
	if p.own.edits() > 0 {
		own := writeOf(p.host.Name, p.own)
		own.private = len(moved) > 0 // any part of an entry may be a secret
		writes = append(frame, own)
	}
	for _, f := range p.edited {
		if f != p.own {
			writes = append(writes, writeOf(p.host.Name, f))
		}
		p.report.Files = append(p.report.Files, tilde(f.path))
	}
	if len(writes) > 0 && len(p.report.Changes) == 0 {
		p.report.Changes = append(p.report.Changes, "bring the gateway's permissions in line with the host's")
	}
	return writes, nil
}

// frame plans the part of Skillgate's configuration that all hosts share.
func (p *planner) frame() []write {
	all := files{earlier: p.earlier}
	own := all.open(config.UserFile())
	if !own.exists() {
		own.Set(edit.Path{"version"}, config.FormatVersion)
	}
	if own.Get("hosts") == nil {
		own.Set(edit.Path{"hosts"}, struct{}{})
	}
	if all.err != nil || own.edits() == 0 {
		return nil
	}
	frame := []write{writeOf("", own)}
	p.earlier = slices.Concat(p.earlier, frame)
	return frame
}

// wrote reports whether an earlier run put a value at path in f or, if one is named, that item or key into it.
func (p *planner) wrote(f *file, path edit.Path, item ...string) bool {
	puts := func(c edit.Change) bool {
		if c.New == nil || !slices.Equal(c.Path, path) {
			return false
		}
		return len(item) == 0 || wire.ParseObject(c.New).Get(item[0]) != nil ||
			slices.ContainsFunc(wire.ParseArray(c.New), func(put json.RawMessage) bool { return wire.Text(put) == item[0] })
	}
	return slices.ContainsFunc(p.steps, func(s step) bool { return s.Path == f.path && slices.ContainsFunc(s.Changes, puts) })
}

// userChose reports whether a setting that hides skills is the user's wish, and not setup's own doing.
func (p *planner) userChose(f *file, path edit.Path, item ...string) bool {
	return f.project != "" || !p.inherited && !p.wrote(f, path, item...)
}

// scope returns a path in this host's part of Skillgate's configuration: in a project's, if one is named.
func (p *planner) scope(project string, keys ...string) edit.Path {
	path := edit.Path{"hosts", p.host.Name}
	if project != "" {
		path = path.To("projects", escape(project))
	}
	return path.To(keys...)
}

// part makes the edits that one part of the setup needs, and reports the part
// as a change or, if it needs none, as in effect.
func (p *planner) part(change, inEffect string, edits func()) {
	if p.changedBy(edits) {
		p.report.Changes = append(p.report.Changes, change)
	} else {
		p.inEffect(inEffect)
	}
}

func (p *planner) inEffect(text string) { p.report.InEffect = append(p.report.InEffect, text) }

func (p *planner) todo(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(p.report.ToDo, text) {
		p.report.ToDo = append(p.report.ToDo, text)
	}
}

// projects returns the folders whose settings apply in the working folder, outermost first.
func (p *planner) projects() []string {
	dirs := slices.DeleteFunc(config.ProjectDirs(p.dir), holdsHome)
	slices.Reverse(dirs)
	return dirs
}

// projectFiles opens the files of these names in the working folder's project,
// and peeks at them in the other projects that the host knows.
func (p *planner) projectFiles(known []string, names ...string) []*file {
	var found []*file
	current := p.projects()
	for _, name := range names {
		for _, dir := range current {
			found = append(found, p.openIn(dir, name))
		}
		for _, dir := range known {
			if filepath.IsAbs(dir) && !holdsHome(dir) && !slices.Contains(current, realPath(dir)) {
				found = append(found, p.peek(dir, name))
			}
		}
	}
	return slices.DeleteFunc(found, func(f *file) bool { return !f.exists() })
}

// holdsHome reports whether dir is the home folder or above it, and so no one project.
func holdsHome(dir string) bool { return within(dir, config.Home()) }
