package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// LookupTools returns the capability tools that call nothing and so need no approval, each with a prefix.
func LookupTools(prefix string) []string {
	return []string{prefix + gateway.Catalog, prefix + gateway.Discover, prefix + gateway.SkillShow}
}

// A Setting is one key of an object that setup writes.
type Setting struct {
	Key   string
	Value any
}

// Settings are written in their order.
type Settings []Setting

// With returns the settings with one more at the end.
func (all Settings) With(key string, value any) Settings {
	return append(slices.Clip(all), Setting{key, value})
}

// Object returns the settings that have this one key.
func Object(key string, value any) Settings { return Settings{{key, value}} }

// MarshalJSON implements [json.Marshaler].
func (all Settings) MarshalJSON() ([]byte, error) {
	var object wire.Object
	for _, s := range all {
		value, err := wire.Marshal(s.Value)
		if err != nil {
			return nil, err
		}
		object = append(object, wire.Member{Key: s.Key, Value: value})
	}
	return object.JSON(), nil
}

// Arguments returns the arguments with which the host starts the gateway.
func (p *Planner) Arguments(extra ...string) []string {
	return append([]string{"serve", "--host", p.Host.Name}, extra...)
}

// Command returns the gateway's command and arguments, as most hosts spell them.
func (p *Planner) Command(extra ...string) Settings {
	return Object("command", p.Program).With("args", p.Arguments(extra...))
}

// StdioCommand is [Planner.Command] for a host that wants the type too.
func (p *Planner) StdioCommand(extra ...string) Settings {
	return append(Object("type", "stdio"), p.Command(extra...)...)
}

// FindGateway notes whether an earlier setup registered the gateway among the servers at a path.
func (p *Planner) FindGateway(f *File, servers edit.Path) {
	path := servers.To(host.ServerName)
	entry := f.Get(path...)
	if f.Get(path.To("url")...) != nil {
		p.Refuse("%s: a remote server has the name %q, which the gateway needs", f.Name(), host.ServerName)
	}
	if !p.isOurs(entry) {
		return
	}
	p.registered = true
	if f.Project == "" {
		p.forUser = true
		p.inherited = p.inherited || !p.Wrote(f, path)
	}
}

func (p *Planner) isOurs(entry []byte) bool { return isFor(entry, p.Host.Name) }

func isFor(entry []byte, hostName string) bool {
	return strings.Contains(string(entry), `"--host","`+hostName+`"`)
}

// otherHostOf returns the host whose gateway an entry starts, if that is not this one.
func (p *Planner) otherHostOf(entry []byte) string {
	for _, name := range p.hostNames() {
		if name != p.Host.Name && isFor(entry, name) {
			return name
		}
	}
	return ""
}

// Owning is an [Installer] of a host that has first claim to a file which another host reads too.
type Owning interface{ Owns(path string) bool }

// LeavesToAnother reports whether the servers at a path in f are for another host's setup to move.
func (p *Planner) LeavesToAnother(f *File, servers edit.Path) bool {
	if entry := f.Get(servers.To(host.ServerName)...); entry != nil {
		return p.otherHostOf(entry) != ""
	}
	return slices.ContainsFunc(p.chosenHosts(), func(h host.Host) bool {
		owner, ok := h.Setup.(Owning)
		return ok && owner.Owns(f.Path)
	})
}

// Register adds the gateway to the servers at a path. Of an entry that is there,
// it keeps what the user has added or chosen.
func (p *Planner) Register(f *File, servers edit.Path, entry Settings) {
	p.FindGateway(f, servers)
	path := servers.To(host.ServerName)
	p.Part("register the gateway in "+f.Name(), "the gateway is registered in "+f.Name(), func() {
		there := f.Get(path...)
		if there == nil {
			f.Set(path, entry)
			return
		}
		if other := p.otherHostOf(there); other != "" {
			p.Refuse("%s has the gateway for %s, and can have only one; run `skillgate setup --undo %[2]s` first", f.Name(), other)
		}
		for _, s := range entry {
			mergeSetting(f, path.To(s.Key), s, p.isOurs(there))
		}
	})
}

// mergeSetting brings one setting in the gateway's entry up to date.
func mergeSetting(f *File, at edit.Path, s Setting, entryIsOurs bool) {
	have := f.List(at...)
	switch want := s.Value.(type) {
	case map[string]string:
		f.Add(at, want)
	case []string:
		if s.Key != "command" && s.Key != "args" {
			missing := slices.DeleteFunc(slices.Clone(want), func(item string) bool { return slices.Contains(have, item) })
			want = append(have, missing...)
		} else if entryIsOurs && len(have) > 0 {
			want = append(want[:1:1], have[1:]...) // the user may have added flags
		}
		f.Set(at, want)
	default:
		if f.Get(at...) == nil || s.Key == "command" {
			f.Set(at, want)
		}
	}
}

// Forwarded returns the variables that the gateway needs from a host that may
// strip its environment. Those that the host is known to hide from a server are
// withheld from all but the servers that name them.
func (p *Planner) Forwarded() []string {
	names := p.variablesOf(p.own)
	for _, s := range p.servers {
		if s.Followed && (s.Moves() || s.Behind) {
			names = append(names, slices.DeleteFunc(variablesIn(string(s.Entry.JSON())), IsBasic)...)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	p.Edit(func() { p.own.Add(p.scope("", "withholdEnv"), p.hidden(names)) })
	if p.Sharing {
		// The project's entry takes the place of the user's, whose own servers must go on working.
		names = append(names, p.variablesOf(p.user)...)
	}

	// The gateway must look in the folders that the hooks and the commands use.
	folders := []string{"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "SKILLGATE_SYSTEM_ROOT"}
	for _, h := range p.Known {
		if mover, ok := h.Setup.(Movable); ok && (!p.Sharing || h.Name == p.Host.Name) {
			folders = append(folders, mover.FolderVariable())
		}
	}
	for _, name := range folders {
		if p.Sharing || os.Getenv(name) != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return append([]string{gateway.SwitchVariable}, slices.Compact(names)...)
}

// Movable is an [Installer] of a host whose folder a variable can move.
type Movable interface{ FolderVariable() string }

func (p *Planner) variablesOf(configuration *File) []string {
	text := slices.Concat(configuration.Get("mcpServers"), configuration.Get("projects"), configuration.Get("hosts", p.Host.Name))
	return slices.DeleteFunc(variablesIn(string(text)), IsBasic)
}

// CheckShared tells the user if the project's entry of the gateway, which takes
// the place of their own, does not pass on a variable that their servers need.
func (p *Planner) CheckShared(f *File, variables edit.Path) {
	passed := namesIn(f.Get(variables...))
	lacking := slices.DeleteFunc(p.hidden(p.variablesOf(p.user)), func(name string) bool { return slices.Contains(passed, name) })
	if f.Project == p.Root && f.Get(variables...) != nil && len(lacking) > 0 && Exists(filepath.Join(p.Root, config.ProjectFileName)) {
		p.ToDo("run `skillgate setup --project %s`, or %s keeps %s from your servers", p.Host.Name, f.Name(), strings.Join(lacking, ", "))
	}
}

// hidden returns those of the variables that the host keeps from a server which does not name them.
func (p *Planner) hidden(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return p.Hides == nil || !p.Hides(name) })
}

// IsBasic reports whether a variable is one of the few that every host passes to a server.
func IsBasic(name string) bool {
	return slices.Contains([]string{
		"HOME", "PATH", "USER", "LOGNAME", "SHELL", "TERM", "LANG", "LC_ALL", "TZ", "TMPDIR",
		"USERPROFILE", "APPDATA", "LOCALAPPDATA", "SYSTEMROOT", "TEMP", "TMP",
	}, strings.ToUpper(name))
}

// References maps each name to a reference to it, in a host's format.
func References(format string, names []string) map[string]string {
	env := map[string]string{}
	for _, name := range names {
		env[name] = fmt.Sprintf(format, name)
	}
	return env
}

// Approve makes the edits that spare the user the host's question about the gateway's own tools.
func (p *Planner) Approve(edits func()) {
	p.Part("let the gateway's tools through; "+p.Host.Title+"'s rules still decide on each tool behind them",
		p.Host.Title+"'s rules decide on each tool behind the gateway", edits)
}
