package gemini

import (
	"path/filepath"

	"github.com/skillgate/skillgate/internal/format/plugin"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/setup"
)

// extensionServers returns the servers of an extension, with open to read its manifest.
func extensionServers(extension host.Plugin, open func(project, path string) *setup.File) []*setup.Server {
	manifest := open("", filepath.Join(extension.Dir, extensionManifest))
	var servers []*setup.Server
	for _, name := range manifest.Keys(serversPath()...) {
		s := &setup.Server{Name: name, Plugin: extension.ID, File: manifest, Vetted: true, Followed: true}
		extensionFormat(extension.Dir).ReadInto(s, manifest.Get(serversPath().To(name)...))
		if len(wire.ParseArray(manifest.Get("settings"))) > 0 {
			s.Stay("only Gemini CLI has the values that you gave its extension")
		}
		if manifest.List("excludeTools") != nil || setup.Exists(filepath.Join(extension.Dir, "policies")) {
			s.Stay("its extension has rules of its own, which the gateway cannot read")
		}
		servers = append(servers, s)
	}
	return servers
}

// extensionFormat is [serverFormat] with the variables that only an extension has.
func extensionFormat(dir string) setup.Format {
	format := serverFormat(func(s *setup.Server) {
		s.Ignore("trust") // an extension cannot vouch for itself
		takeToolLists(s)
	})
	translate := format.Dialect.Translate
	format.Dialect.Translate = func(s *setup.Server, match []string) string {
		switch match[0] {
		case "${extensionPath}":
			return plugin.Literal(dir)
		case "${workspacePath}":
			return setup.ProjectFolder
		case "${/}", "${pathSeparator}":
			return string(filepath.Separator)
		}
		return translate(s, match)
	}
	return format
}

// extensionMentions returns what in an extension goes by tools' names.
func (a *adapter) extensionMentions(extension host.Plugin) []setup.Mention {
	hooks := setup.HooksIn(a.Peek("", filepath.Join(extension.Dir, "hooks", "hooks.json")))
	return append(hooks, setup.HeadersIn(filepath.Join(extension.Dir, "agents"), nil, "")...)
}
