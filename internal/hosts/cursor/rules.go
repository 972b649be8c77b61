package cursor

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// rules are those that Cursor keeps in files. The editor has more in its own database.
type rules struct {
	commandLine host.Layers
	allowlists  host.Layers
	guards      host.Guards
	ignores     host.Ignores
}

var cache host.Cache[*rules]

func read(files *host.Reader, dir string) *rules {
	both := func(user, project string) host.Layers {
		return files.Files(append([]string{filepath.Join(folder(), user)}, host.ProjectLayers(dir, project)...)...)
	}
	return &rules{
		commandLine: both("cli-config.json", ".cursor/cli.json"),
		allowlists:  both("permissions.json", ".cursor/permissions.json"),
		guards:      host.GuardsOfAll(both("hooks.json", ".cursor/hooks.json"), "beforeMCPExecution"),
		ignores:     files.Ignores(host.ProjectLayers(dir, ".cursorignore")...),
	}
}

// Judge returns what Cursor would do with a use.
func (r *rules) Judge(use policy.Use) policy.Ruling {
	return cmp.Or(r.ignores.Judge(use), r.guards.Apply(r.judgeByLists(use), use, use.ServerTool))
}

func (r *rules) judgeByLists(use policy.Use) policy.Ruling {
	if ruling := r.listed(policy.Deny, use); ruling.Verdict != "" || use.ServerTool == "" {
		return ruling
	}
	for _, f := range r.allowlists {
		for _, glob := range f.Get("mcpAllowlist").Texts() {
			if namesTool(glob, use) {
				return f.Ruling(policy.Allow, glob, "mcpAllowlist", glob)
			}
		}
	}
	byDefault := host.AskByDefault("Cursor")
	byDefault.Yields = true
	return cmp.Or(r.listed(policy.Allow, use), byDefault)
}

// listed returns the ruling of a rule in one of the command line's lists.
func (r *rules) listed(verdict policy.Verdict, use policy.Use) policy.Ruling {
	for _, f := range r.commandLine {
		for _, rule := range f.Get("permissions", string(verdict)).Texts() {
			kind, glob := host.SplitRule(rule)
			if kind == "Mcp" && use.Server != "" && namesTool(glob, use) || kind == "Read" && use.Tool == "Read" && host.DeniesRead(glob, use) {
				return f.Ruling(verdict, rule, "permissions", string(verdict), rule)
			}
		}
	}
	return policy.Ruling{}
}

// namesTool matches a glob of the form server:tool, in any letter case. Of a
// server alone the name ends in *, which only a rule for all of its tools matches.
func namesTool(glob string, use policy.Use) bool {
	name := use.Server + ":" + cmp.Or(use.ServerTool, "*")
	return policy.Matches(strings.ToLower(glob), strings.ToLower(name))
}

// Obstacle says why a server must stay with Cursor.
func (r *rules) Obstacle(string) string {
	if ruling := r.Judge(host.GatewayUse(gateway.CallTool)); ruling.Verdict == policy.Deny {
		return "the rule " + ruling.Rule + " in " + ruling.File + " would hold back the gateway itself"
	}
	return ""
}
