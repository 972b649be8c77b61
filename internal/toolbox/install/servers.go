package install

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/plugin"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/paths"
)

// A ServerChange is what is to happen to the entry of one of a plugin's servers.
type ServerChange struct {
	Name  string
	Entry json.RawMessage // nil if it is removed

	old json.RawMessage
}

// A serverFile is the configuration that takes the servers of a folder's plugins.
type serverFile struct {
	*config.Editor
	path      string
	inProject bool
	config    *config.Config
	claimed   map[string]bool // names that this plan has given out
}

func openServerFile(o Options) (*serverFile, error) {
	c, err := o.Config()
	if err != nil {
		return nil, err
	}
	f := &serverFile{path: config.UserFile(), config: c, claimed: map[string]bool{}}
	switch {
	case o.ConfigFile != "":
		f.path = o.ConfigFile
	case o.Target != config.UserSkillDir() && isUnder(c.Project, o.Target):
		f.inProject = true
		f.path = c.ProjectFile()
		if !isUnder(filepath.Dir(f.path), o.Target) {
			f.path = filepath.Join(c.Project, config.ProjectFileName)
		}
	}
	f.Editor, err = config.OpenFile(f.path)
	return f, err
}

// spell returns a folder as the file names it. A project's file is committed, so it holds no personal path.
func (f *serverFile) spell(dir string) string {
	if rel, under := paths.Under(filepath.Dir(f.path), dir); under && f.inProject {
		return path.Join("${projectDir}", plugin.Literal(rel))
	}
	return plugin.Literal(filepath.ToSlash(dir))
}

// ServerFile returns the configuration that the plan changes, or "", and whether it waits for the user's trust.
func (p *Plan) ServerFile() (path string, untrusted bool) {
	if !slices.ContainsFunc(p.Changes, func(c Change) bool { return len(c.Servers) > 0 }) {
		return "", false
	}
	f, _ := p.serverFile() // it was opened for those changes
	return f.path, f.inProject && f.config.Trust.File != "" && !f.config.Trust.Counts
}

// hasServers reports whether the configuration has an entry for each server that is pinned.
func (p *Plan) hasServers(pinned pin) bool {
	for name := range pinned.servers() {
		if f, err := p.serverFile(); err != nil || f.Server(nil, name) == nil {
			return false
		}
	}
	return true
}

// planServers works out the entries for a plugin's servers, which is nil when it is
// removed. An entry that the user has deleted comes back only with reinstate.
func (p *Plan) planServers(c *Change, of *plugin.Plugin, reinstate bool) error {
	var servers []plugin.Server
	if of != nil {
		var err error
		servers, err = of.Servers()
		if err != nil {
			c.leaveOut("servers", strings.ReplaceAll(err.Error(), of.Dir+string(filepath.Separator), ""))
		}
	}
	pinned := p.pins[c.Name].servers()
	if len(servers)+len(pinned) == 0 {
		return nil
	}
	f, err := p.serverFile()
	if err != nil {
		return err
	}

	root := filepath.Join(p.target, c.Name)
	places := plugin.Places{Root: f.spell(root), Data: f.spell(plugin.DataDir(root)), Project: "${projectDir}"}
	entries := map[string]json.RawMessage{}
	for _, server := range servers {
		configured, err := server.Configure(places)
		if err != nil {
			c.leaveOut("server "+server.Name, err.Error())
			continue
		}
		entry := wire.Encode(configured)
		name := f.nameFor(server.Name, c.Name, entry, pinned)
		now := f.Server(nil, name)
		if now != nil && pinned[name] == nil && configured.URL != "" {
			c.leaveOut("server "+name, "you have it already")
			continue
		}
		entries[name] = entry
		c.needsData = c.needsData || configured.Command != ""
		switch {
		case now == nil && pinned[name] != nil && !reinstate:
			continue
		case now != nil && !p.force:
			entry = merge(pinned[name], now, entry)
		}
		if wire.Equal(now, entry) {
			continue
		}
		c.Servers = append(c.Servers, ServerChange{name, entry, now})
		if _, err := config.ParseServer(entry, f.config.Dir); err != nil {
			c.Warnings = append(c.Warnings, fmt.Sprintf("server %s cannot start yet: %v", name, err))
		}
	}
	if of != nil {
		c.pin.Plugin.Servers = entries
	}
	c.dropServers(f, pinned)
	return nil
}

// dropServers removes the entries of the pinned servers that the change does not keep.
func (c *Change) dropServers(f *serverFile, pinned map[string]json.RawMessage) {
	for _, name := range slices.Sorted(maps.Keys(pinned)) {
		now := f.Server(nil, name)
		if c.pin.servers()[name] != nil || now == nil {
			continue
		}
		if _, switchedOn := wire.Take(now, "disabled"); !wire.Equal(switchedOn, pinned[name]) {
			c.Discards = append(c.Discards, "server "+name)
		}
		c.Servers = append(c.Servers, ServerChange{name, nil, now})
	}
}

// nameFor gives a server its own name, or plugin-name where another server has that.
func (f *serverFile) nameFor(server, folder string, entry json.RawMessage, pinned map[string]json.RawMessage) string {
	qualified := folder + "-" + server
	name := server
	if pinned[qualified] != nil {
		name = qualified
	}
	for n := 1; f.claimed[name] || pinned[name] == nil && !f.isFree(name, entry); n++ {
		name = qualified
		if n > 1 {
			name = fmt.Sprintf("%s-%d", qualified, n)
		}
	}
	f.claimed[name] = true
	return name
}

func (f *serverFile) isFree(name string, entry json.RawMessage) bool {
	if now := f.Server(nil, name); now != nil {
		return wire.Equal(now, entry)
	}
	_, elsewhere := f.config.Servers[name]
	return !elsewhere
}

// merge returns the next value, but for what the user has changed of the last one.
func merge(last, users, next json.RawMessage) json.RawMessage {
	if wire.Equal(last, users) {
		return next
	}
	if !wire.View(users).IsObject() || !wire.View(next).IsObject() {
		return users
	}
	lastKeys, usersKeys, nextKeys := wire.ParseObject(last), wire.ParseObject(users), wire.ParseObject(next)
	var merged wire.Object
	for _, member := range slices.Concat(usersKeys, nextKeys) {
		if value := merge(lastKeys.Get(member.Key), usersKeys.Get(member.Key), nextKeys.Get(member.Key)); value != nil {
			merged.Set(member.Key, value)
		}
	}
	return merged.JSON()
}

// applyServers edits the configuration, and makes the folders where servers keep their data.
func (p *Plan) applyServers(ctx context.Context) error {
	for _, c := range p.Changes {
		if c.needsData {
			if err := makeDataDir(plugin.DataDir(filepath.Join(p.target, c.Name))); err != nil {
				return err
			}
		}
	}
	if file, _ := p.ServerFile(); file == "" {
		return nil
	}
	f, _ := p.serverFile()
	return f.config.Edit(ctx, f.path, func(e *config.Editor) error {
		for _, c := range p.Changes {
			for _, server := range c.Servers {
				switch {
				case !wire.Equal(e.Server(nil, server.Name), server.old):
					return errChangedMeanwhile("server " + server.Name)
				case server.Entry == nil:
					e.RemoveServer(nil, server.Name)
				default:
					e.SetServer(nil, server.Name, server.Entry)
				}
			}
		}
		return nil
	})
}

// makeDataDir makes a folder that a teammate's clone gets too, and whose content is never committed.
func makeDataDir(dir string) error {
	if exists(dir) {
		return nil
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n!.gitignore\n"), 0o666)
}
