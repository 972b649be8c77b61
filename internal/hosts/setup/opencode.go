package setup

import (
	"bytes"
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

//go:embed opencode-plugin.js
var opencodePlugin []byte

// opencode is the adapter for OpenCode.
type opencode struct {
	config *file   // the user's file that wins, which is the one to edit
	layers []*file // the user's, then the project's, the weakest first
}

func (*opencode) signs(h host.Host) (paths, programs []string) {
	return []string{h.Path(), filepath.Join(config.Home(), ".opencode")}, []string{"opencode"}
}

func (o *opencode) survey(p *planner) []*server {
	o.config = p.open(p.host.Path("opencode.json"))
	for _, name := range []string{"config.json", "opencode.json", "opencode.jsonc"} {
		if f := p.open(p.host.Path(name)); f.exists() {
			o.config, o.layers = f, append(o.layers, f)
		}
	}
	if !o.config.exists() {
		o.layers = append(o.layers, o.config)
	}
	for _, path := range []string{
		os.Getenv("OPENCODE_CONFIG"),
		filepath.Join(config.Home(), ".opencode", "opencode.json"), filepath.Join(config.Home(), ".opencode", "opencode.jsonc"),
	} {
		if exists(path) && !slices.Contains(o.layers, p.open(path)) {
			o.layers = append(o.layers, p.open(path))
		}
	}
	o.layers = append(o.layers, p.projectFiles(nil, "opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")...)
	p.findGateway(o.config, edit.Path{"mcp"})
	p.defaults.verdict = policy.Allow

	var servers []*server
	for _, f := range o.layers {
		servers = append(servers, p.servers(f, edit.Path{"mcp"}, opencodeDialect(), o.readServer)...)
	}
	keepLayered(servers)
	for _, s := range servers {
		o.readRules(s)
	}
	for _, name := range []string{"agent", "agents", "mode", "modes"} {
		keepUsedByAgents(servers, under(p.host.Path(name), p.projects(), ".opencode/"+name), func(s *server) []string {
			return []string{plain.SafeName(s.name) + "_", plain.SafeName(s.name) + "*"}
		})
	}
	return servers
}

func (*opencode) readServer(s *server) {
	var command []string
	if s.take("command", &command); len(command) > 0 {
		s.entry.Command, s.entry.Args = command[0], command[1:]
	}
	s.take("environment", &s.entry.Env)
	s.takeDuration("timeout", time.Millisecond, &s.entry.Timeout)
	s.entry.StartTimeout = s.entry.Timeout
	if string(s.unread["oauth"]) == "false" {
		delete(s.unread, "oauth")
	}
}

// permissions merges the "tools" and "permission" objects under a path of these
// files, as OpenCode does. Of the rules that match a name, the last decides.
func permissions(layers []*file, at ...string) rules {
	var merged wire.Object
	for _, key := range []string{"tools", "permission"} {
		for _, f := range layers {
			value := f.Get(edit.Path(at).To(key)...)
			if wire.Text(value) != "" {
				merged.Set("*", value)
			}
			for _, member := range wire.ParseObject(value) {
				merged.Set(member.Key, member.Value)
			}
		}
	}
	var rs rules
	for _, member := range slices.Backward(merged) {
		value := member.Value
		if patterns := wire.ParseObject(value); patterns != nil {
			value = patterns.Get("*") // all that a call of an MCP tool is matched as
		}
		switch verdict := policy.Verdict(wire.Text(value)); {
		case string(value) == "true":
			rs = append(rs, rule{member.Key, policy.Allow})
		case string(value) == "false":
			rs = append(rs, rule{member.Key, policy.Deny})
		case strictness(verdict) >= 0:
			rs = append(rs, rule{member.Key, verdict})
		}
	}
	return rs
}

// scope returns the layers that apply wherever a project's settings do, or everywhere.
func (o *opencode) scope(project string) []*file {
	return slices.DeleteFunc(slices.Clone(o.layers), func(f *file) bool {
		return f.project != "" && (project == "" || !within(f.project, project))
	})
}

func (o *opencode) readRules(s *server) {
	prefix := plain.SafeName(s.name) + "_"
	singlesOut := func(r rule) bool { return len(singledOut(r, s)) > 0 }
	var rs rules
	for _, r := range permissions(o.scope(s.project)) {
		if strings.Contains(r.tools, "?") && singlesOut(r) {
			s.stay("the gateway has nothing like the ? in the rule %q", r.tools)
		}
		if !isOpenCodePermission(r.tools) {
			rs.add(r.tools, prefix, r.verdict)
		}
	}
	s.rules[s.project] = rs

	for _, f := range o.layers {
		one := []*file{f}
		if !slices.Contains(o.scope(s.project), f) && slices.ContainsFunc(permissions(one), singlesOut) {
			s.stay("%s has its own rules for it", tilde(f.path))
		}
		for _, key := range []string{"agent", "mode"} {
			for _, agent := range f.Keys(key) {
				if slices.ContainsFunc(permissions(one, key, agent), singlesOut) {
					s.stay("the agent %q has its own rules for it", agent)
				}
			}
		}
	}
}

// singledOut returns the globs for the server's tools that a rule names in a way
// which will stop matching. A rule for "*" holds for the new names too.
func singledOut(r rule, s *server) []string {
	if r.tools == "*" || isOpenCodePermission(r.tools) {
		return nil
	}
	return after(strings.ReplaceAll(r.tools, "?", "*"), plain.SafeName(s.name)+"_")
}

// follow reads the project's rules for one of the user's servers, which would not have moved had setup seen them.
func (o *opencode) follow(p *planner, s *server) {
	for _, f := range o.layers {
		if f.project == "" || s.project != "" {
			continue
		}
		for _, r := range permissions([]*file{f}) {
			for _, tools := range singledOut(r, s) {
				s.addRule(f.project, tools, "", r.verdict)
				if s.rules[f.project].of(tools) == policy.Ask {
					f.Add(edit.Path{"permission"}, settings{{p.host.ToolPrefix + plain.SafeName(s.name) + "__" + tools, policy.Ask}})
				}
			}
		}
	}
}

// isOpenCodePermission reports whether a key is one of the host's own, which look like a server's tool.
func isOpenCodePermission(key string) bool {
	return slices.Contains([]string{"external_directory", "doom_loop", "plan_enter", "plan_exit"}, key)
}

// veto keeps a server whose tools could not be told apart, or called, by their new names.
func (*opencode) veto(s *server) {
	const providerLimit = 64
	if catalog.ToolName(s.name, "t") != plain.SafeName(s.name)+"__t" {
		s.stay("its name is too long or unusual for OpenCode's rules to follow")
	}
	for _, tool := range s.tools() {
		if name := catalog.ToolName(s.name, tool); len(host.ServerName+"_"+name) > providerLimit || name != plain.SafeName(s.name+"__"+tool) {
			s.stay("the name of its tool %s would be too long for a model", tool)
		}
	}
}

func (o *opencode) install(p *planner, moved []*server) {
	p.register(o.config, edit.Path{"mcp"}, settings{
		{"type", "local"},
		{"command", []string{p.program, "serve", "--host", p.host.Name}},
		{"timeout", longestTimeout(moved, 10*time.Minute).Milliseconds()},
	})
	p.preapprove(func() {
		for _, tool := range lookupTools() {
			if verdict := permissions(o.scope("")).of(p.host.ToolPrefix + tool); verdict != "" && verdict != policy.Allow {
				permit(o.config, p.host.ToolPrefix+tool, policy.Allow)
			}
		}
		for _, s := range moved {
			o.rewriteRules(p, s)
		}
	})
	o.hideSkills(p)
	p.hooksPart(func() {
		p.put(p.host.Path("plugins", "skillgate.js"), bytes.Replace(opencodePlugin, []byte(`"SKILLGATE"`), wire.Quote(p.program), 1))
	})
}

func (o *opencode) rewriteRules(p *planner, s *server) {
	rs := s.rules[s.project]
	if len(rs) == 0 {
		return
	}
	// After all the rules that are there, in the scope's strongest file.
	scope := o.scope(s.project)
	blanket := permissions(scope).of("")
	for i, r := range slices.Backward(rs) {
		if i < len(rs)-1 || r.tools != "*" || r.verdict != blanket {
			permit(scope[len(scope)-1], p.host.ToolPrefix+plain.SafeName(s.name)+"__"+r.tools, r.verdict)
		}
	}
}

// permit makes a rule the last in a file, and so the one that decides.
func permit(f *file, key string, value any) {
	path := edit.Path{"permission"}
	if all := f.text(path...); all != "" {
		f.Set(path, settings{{"*", all}})
	}
	f.Remove(path.To(key))
	f.Set(path.To(key), value)
}
