package setup

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// gatewayBytes is the most that the four tools and the guide add to a request.
const gatewayBytes = 2400

// lookupTools are the capability tools that call nothing, and so need no approval.
func lookupTools() []string {
	return []string{gateway.Catalog, gateway.Discover, gateway.SkillShow}
}

// A setting is one key of an object that setup writes.
type setting struct {
	key   string
	value any
}

// settings are written in their order.
type settings []setting

func (all settings) MarshalJSON() ([]byte, error) {
	var object wire.Object
	for _, s := range all {
		value, err := wire.Marshal(s.value)
		if err != nil {
			return nil, err
		}
		object.Set(s.key, value)
	}
	return object.JSON(), nil
}

// command returns the gateway's command and arguments, as most hosts spell them.
func (p *planner) command(extra ...string) settings {
	return settings{{"command", p.program}, {"args", append([]string{"serve", "--host", p.host.Name}, extra...)}}
}

// findGateway notes whether an earlier setup registered the gateway among the servers at path.
func (p *planner) findGateway(f *file, servers edit.Path) {
	entry := f.Get(servers.To(host.ServerName)...)
	if wire.ParseObject(entry).Get("url") != nil {
		p.fail(fmt.Errorf("%s: a remote server has the name %q, which the gateway needs", tilde(f.path), host.ServerName))
	}
	p.inherited = p.inherited || entry != nil && !p.wrote(f, servers.To(host.ServerName))
	p.registered = p.registered || strings.Contains(string(entry), `"--host","`+p.host.Name+`"`)
}

// register adds the gateway to the servers at path. Of an entry that is there,
// it keeps what the user has added or chosen.
func (p *planner) register(f *file, servers edit.Path, entry settings) {
	path := servers.To(host.ServerName)
	p.part("register the gateway in "+tilde(f.path), "the gateway is registered in "+tilde(f.path), func() {
		if f.Get(path...) == nil {
			f.Set(path, entry)
			return
		}
		for _, s := range entry {
			at := path.To(s.key)
			switch value := s.value.(type) {
			case map[string]string:
				f.Add(at, value)
			case []string:
				f.Set(at, p.mergeList(s.key, f.list(at...), value))
			default:
				if f.Get(at...) == nil || s.key == "command" {
					f.Set(at, value)
				}
			}
		}
	})
}

// mergeList brings one of the lists in the gateway's entry up to date.
func (p *planner) mergeList(key string, have, want []string) []string {
	switch isCommand := key == "command" || key == "args"; {
	case isCommand && (!p.registered || len(have) == 0):
		return want
	case isCommand:
		return append(want[:1:1], have[1:]...)
	}
	return append(have, slices.DeleteFunc(slices.Clone(want), func(item string) bool { return slices.Contains(have, item) })...)
}

// forwarded returns the variables that the gateway needs from a host that may
// strip its environment. Those that the host is known to hide from a server are
// withheld from all but the servers that name them.
func (p *planner) forwarded() []string {
	names := variablesIn(string(slices.Concat(p.own.Get("mcpServers"), p.own.Get("projects"), p.own.Get(p.scope("")...))))
	names = slices.DeleteFunc(names, isBasic)
	p.changedBy(func() { p.own.Add(p.scope("", "withholdEnv"), p.hidden(names)) })

	// The gateway must look in the folders that the hooks and the commands use.
	for _, name := range []string{
		"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME",
	} {
		if os.Getenv(name) != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return append([]string{gateway.SwitchVariable}, names...)
}

// hidden returns those of the variables that the host keeps from a server which does not name them.
func (p *planner) hidden(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return p.hides == nil || !p.hides(name) })
}

// isBasic reports whether a variable is one of the few that every host passes to a server.
func isBasic(name string) bool {
	return slices.Contains([]string{
		"HOME", "PATH", "USER", "LOGNAME", "SHELL", "TERM", "LANG", "LC_ALL", "TZ", "TMPDIR",
		"USERPROFILE", "APPDATA", "LOCALAPPDATA", "SYSTEMROOT", "TEMP", "TMP",
	}, strings.ToUpper(name))
}

// references maps each name to a reference to it, in a host's format.
func references(format string, names []string) map[string]string {
	env := map[string]string{}
	for _, name := range names {
		env[name] = fmt.Sprintf(format, name)
	}
	return env
}

// preapprove makes the edits that spare the user the host's question about the
// gateway's tools: all of them where the gateway asks, else those that call nothing.
func (p *planner) preapprove(edits func()) {
	if p.host.Elicits {
		p.part("approve the gateway's tools, since the gateway now asks, tool by tool", "the gateway asks before a tool runs, not the host", edits)
	} else {
		p.part("approve searching and loading, and rewrite the rules for the tools' new names", "the host's own rules decide on each tool", edits)
	}
}
