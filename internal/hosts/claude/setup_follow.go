package claude

import (
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/setup"
	"github.com/skillgate/skillgate/internal/platform/stamp"
)

// follow adds the servers of .mcp.json and of plugins that setup has switched off in this project.
func follow(c *config.Config) {
	r := readRules(c.Dir)
	listed := r.project.Get(offList).Texts()
	off := setOf(listed)
	isOurs := func(name string) bool { return off[name] && off[followMark+name] }
	if len(off) > 0 {
		c.Stamps = append(c.Stamps, stamp.Take(stateFile()))
	}

	follower := setup.Follow(c)
	isLocal := map[string]bool{}
	for _, local := range wire.ParseObject(r.project.Get("mcpServers")) {
		isLocal[local.Key] = true
		follower.Yield(local.Key)
	}
	for _, file := range follower.ProjectFiles(projectServers) {
		for _, name := range file.Keys("mcpServers") {
			isOldCopy := off[name] && r.copied.Get(name) != nil
			isHidden := isLocal[name] || c.Servers[name].Entry.Project != "" && !isOldCopy
			switch {
			case !r.approves(name) || isHidden:
			case isOurs(name) || isOldCopy:
				follower.AddEntry(file, name, file.Get("mcpServers", name), serverFormat())
			default:
				follower.Yield(name)
			}
		}
	}

	if !slices.ContainsFunc(listed, func(name string) bool { return strings.HasPrefix(name, followMark+"plugin:") }) {
		return
	}
	for _, p := range enabledPlugins(c.Dir).Enabled {
		servers, _ := p.Servers() // Claude Code shows a plugin's faults itself
		for _, server := range servers {
			if isOurs(pluginServerID(p, server)) {
				follower.Add(pluginServer(p, server))
			}
		}
	}
}
