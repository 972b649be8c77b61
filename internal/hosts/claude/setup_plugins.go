package claude

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/plugin"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/setup"
)

// pluginServers returns the servers of the enabled plugins, and what in the plugins
// goes by tools' names. Claude Code switches such a server off project by project.
func (a *adapter) pluginServers() (servers []*setup.Server, mentions []setup.Mention) {
	if a.Sharing {
		return nil, nil
	}
	here := projectKey(a.Dir)
	projects := append([]string{here}, slices.DeleteFunc(slices.Clone(a.known), func(key string) bool { return key == here })...)
	for _, p := range enabledPlugins(a.Dir).Enabled {
		found, err := p.Servers()
		if err != nil {
			a.AccountFor("a server of the plugin "+p.Name, err.Error())
		}
		for _, server := range found {
			s := pluginServer(p, server)
			a.follow(s, pluginServerID(p, server), projects)
			servers = append(servers, s)
		}
		mentions = append(mentions, setup.HeadersIn(filepath.Join(p.Dir, "agents"), nil, "")...)
		mentions = append(mentions, setup.HooksIn(a.Peek("", filepath.Join(p.Dir, "hooks", "hooks.json")), a.Peek("", p.Manifest))...)
	}
	return servers, mentions
}

func pluginServerID(p host.Plugin, server plugin.Server) string {
	return "plugin:" + p.Name + ":" + server.Name
}

// pluginServer gives a server the name that begins its tools' names in Claude Code, so that the same rules hold.
func pluginServer(p host.Plugin, server plugin.Server) *setup.Server {
	s := &setup.Server{Name: plain.SafeName(pluginServerID(p, server)), File: &setup.File{Path: server.File}, Vetted: true}
	configured, err := server.Configure(plugin.Places{
		Root:    plugin.Literal(p.Dir),
		Data:    plugin.Literal(filepath.Join(pluginsFolder(), "data", strings.Map(dashForOthers, p.ID))),
		Project: setup.ProjectFolder,
	})
	switch {
	case err != nil:
		s.Stay("%v", err)
	case strings.Contains(string(server.Entry), "${user_config."):
		s.Stay("only Claude Code has the values that you gave its plugin")
	}
	setup.Format{Dialect: ownDialect()}.ReadInto(s, wire.Encode(configured))
	return s
}

// dashForOthers spells a plugin's id as the name of the folder that holds its data.
func dashForOthers(r rune) rune {
	if plain.SafeName(string(r)) == string(r) {
		return r
	}
	return '-'
}

// ownDialect reads an entry that is in Skillgate's form already, but starts it
// with an unset variable too, as Claude Code does.
func ownDialect() setup.Dialect {
	return setup.Dialect{
		References: regexp.MustCompile(`\$?\$\{([^}]*)\}`),
		Translate: func(s *setup.Server, match []string) string {
			if match[0] == setup.ProjectFolder || strings.HasPrefix(match[0], "$$") || strings.Contains(match[1], ":-") {
				return match[0]
			}
			return s.Kept(match[1])
		},
	}
}
