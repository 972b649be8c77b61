package codex

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/plugin"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/setup"
)

// pluginServers returns the servers of the plugins that Codex loads in dir. Each is
// switched off in a table of its own, which setup marks as its doing.
func pluginServers(dir string) []*setup.Server {
	var servers []*setup.Server
	for _, p := range pluginsIn(dir).Enabled {
		found, _ := p.Servers() // Codex shows a plugin's faults itself
		for _, server := range found {
			s := readPluginServer(p, server)
			readSwitch(s, cache.Get(dir, read).Rules)
			servers = append(servers, s)
		}
	}
	return servers
}

func switchPath(s *setup.Server) edit.Path {
	return edit.Path{"plugins", s.Plugin, "mcp_servers", s.Name}
}

func readPluginServer(p host.Plugin, server plugin.Server) *setup.Server {
	s := &setup.Server{Name: server.Name, Plugin: p.ID, File: &setup.File{Path: server.File}, Vetted: true, Followed: true}
	entry := host.Value(server.Entry)
	if slices.ContainsFunc(ruleKeys(), func(key string) bool { return entry.Get(key) != nil }) {
		s.Stay("its plugin has rules of its own, which the gateway cannot read")
	}
	if strings.Contains(string(entry), "${") || filepath.Base(server.File) == "mcp.json" {
		s.Stay("only Codex knows how to start it from its plugin")
	}
	serverFormat().ReadInto(s, server.Entry)
	if cwd := s.Entry.Cwd; cwd != "" && !filepath.IsAbs(cwd) {
		s.Entry.Cwd = filepath.Join(plugin.Literal(p.Dir), cwd)
	}
	return s
}

// readSwitch notes what Codex's settings say of a plugin's server.
func readSwitch(s *setup.Server, r *rules) {
	path := switchPath(s)
	for _, f := range r.layers {
		for _, setting := range wire.ParseObject(f.Get(path...)) {
			if setting.Key != "enabled" && setting.Key != "by" {
				s.Stay("the gateway cannot read its rules in %s", config.Tilde(f.Path))
			}
		}
	}
	if r.requirements.Get("plugins") != nil {
		s.Stay("the administrator has rules for plugins, which the gateway cannot read")
	}
	if enabled, f := r.layers.Find(path.To("enabled")...); enabled.False() {
		s.Behind = f.Get(path.To("by")...).Text() == host.ServerName
		if !s.Behind {
			s.Off("it is switched off")
		}
	} else if enabled != nil && f.Path != userConfig() {
		s.Stay("%s switches it on", config.Tilde(f.Path))
	}
}

func (a *adapter) pluginServers() (servers []*setup.Server, mentions []setup.Mention) {
	if a.Sharing {
		return nil, nil
	}
	servers = pluginServers(a.Dir)
	switchOff := sync.OnceFunc(func() { a.switchOffMoving(servers) })
	for _, s := range servers {
		s.SwitchOff = switchOff
		if a.config.Get(serversPath().To(s.Name)...) != nil {
			s.Stay("%s has a server of the same name", a.config.Name())
		}
	}
	for wider, narrower := range setup.Namesakes(servers) {
		narrower.Stay("%s has a server of the same name", wider.Plugin)
	}
	for _, p := range pluginsIn(a.Dir).Enabled {
		mentions = append(mentions, setup.HooksIn(a.Peek("", filepath.Join(p.Dir, "hooks", "hooks.json")))...)
	}
	return servers, mentions
}

// switchOffMoving makes all the tables before it adds to any, as only then can the edits be made together.
func (a *adapter) switchOffMoving(ofPlugins []*setup.Server) {
	for _, setting := range setup.Object("enabled", false).With("by", host.ServerName) {
		for _, s := range ofPlugins {
			if s.IsMoving() {
				a.config.Set(switchPath(s).To(setting.Key), setting.Value)
			}
		}
	}
}
