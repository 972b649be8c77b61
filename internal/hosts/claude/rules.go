package claude

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

const toolPrefix = "mcp__" + host.ServerName + "__"

// A permission is one entry of the deny, ask or allow list.
type permission struct {
	verdict policy.Verdict
	text    string
	file    *host.File

	tool   string // a glob of names
	detail string // what stands in parentheses
}

func (p permission) ruling() policy.Ruling {
	ruling := p.file.Ruling(p.verdict, p.text, "permissions", string(p.verdict), p.text)
	ruling.EveryTime = p.verdict == policy.Ask
	return ruling
}

func (r *rules) readPermissions() []permission {
	managedOnly := r.managed.Get("allowManagedPermissionRulesOnly").True()
	var all []permission
	for _, verdict := range []policy.Verdict{policy.Deny, policy.Ask, policy.Allow} {
		for _, f := range r.layers {
			if managedOnly && !slices.Contains(r.managed, f) || verdict == policy.Allow && !slices.Contains(r.trusted, f) {
				continue
			}
			for _, text := range f.Get("permissions", string(verdict)).Texts() {
				if p := parsePermission(verdict, text, f); p.concernsGateway() {
					all = append(all, p)
				}
			}
		}
	}
	return all
}

func parsePermission(verdict policy.Verdict, text string, f *host.File) permission {
	p := permission{verdict: verdict, text: text, file: f}
	p.tool, p.detail = host.SplitRule(text)
	if p.detail == "*" {
		p.detail = ""
	}
	if server, ok := strings.CutPrefix(p.tool, "mcp__"); ok && !strings.Contains(server, "__") {
		p.tool += "__*"
	}
	return p
}

// concernsGateway reports whether a rule can bear on anything that the gateway serves.
func (p permission) concernsGateway() bool {
	rest, isMCP := strings.CutPrefix(p.tool, "mcp__")
	if p.verdict == policy.Allow {
		// It must spell out its server, and cannot go by the arguments.
		server, _, _ := strings.Cut(rest, "__")
		return isMCP && !strings.Contains(server, "*") && p.detail == ""
	}
	return isMCP || p.tool == "Read" || p.tool == "Skill" || strings.Contains(p.tool, "*")
}

// Judge returns what Claude Code would do with a use.
func (r *rules) Judge(use policy.Use) policy.Ruling {
	switch {
	case use.Skill != "":
		return r.judgeSkill(use)
	case use.Server != "":
		return r.judgeTool(use)
	case use.Tool == "Read":
		return r.first(func(p permission) bool { return r.holdsBackFile(p, use) })
	}
	return policy.Ruling{}
}

// first returns the ruling of the strictest rule that matches.
func (r *rules) first(matches func(permission) bool) policy.Ruling {
	if i := slices.IndexFunc(r.permissions, matches); i >= 0 {
		return r.permissions[i].ruling()
	}
	return policy.Ruling{}
}

func (r *rules) judgeTool(use policy.Use) policy.Ruling {
	if ruling, ok := r.barred[use.Server]; ok {
		return ruling
	}
	name := hostName(use)
	ruling := r.first(func(p permission) bool {
		return (policy.Matches(p.tool, name) || p.namesThroughGateway(use)) && p.matchesArguments(use)
	})
	if ruling.Verdict == policy.Deny {
		return ruling
	}
	if use.ServerTool == "" {
		return policy.Ruling{}
	}
	return r.inMode(r.guards.Apply(ruling, use, name), use)
}

// hostName returns the name by which Claude Code knows a server's tool. Of a
// server alone it ends in *, which only a rule for all of its tools matches.
func hostName(use policy.Use) string {
	return "mcp__" + plain.SafeName(use.Server) + "__" + cmp.Or(plain.SafeName(use.ServerTool), "*")
}

// namesThroughGateway reports whether a rule is for a tool under the name that
// the gateway lists, as "don't ask again" writes it. A rule for all of the
// gateway's tools says nothing of what is behind them.
func (p permission) namesThroughGateway(use policy.Use) bool {
	glob, ok := strings.CutPrefix(p.tool, toolPrefix)
	return ok && strings.Contains(glob, "__") && policy.Matches(glob, use.Tool)
}

// matchesArguments reports whether a call has what a rule such as Tool(name:value) asks for.
func (p permission) matchesArguments(use policy.Use) bool {
	if p.detail == "" {
		return true
	}
	name, glob, _ := strings.Cut(p.detail, ":")
	value := host.Value(use.Arguments).Get(strings.TrimSpace(name))
	if len(value) == 0 || value[0] == '{' || value[0] == '[' {
		return false
	}
	return policy.Matches(strings.TrimSpace(glob), cmp.Or(value.Text(), strings.Trim(string(value), `"`)))
}

// inMode applies the permission mode to what the rules say of a tool that they do not deny.
func (r *rules) inMode(ruling policy.Ruling, use policy.Use) policy.Ruling {
	byMode := func(verdict policy.Verdict, why string) policy.Ruling {
		return policy.Ruling{Verdict: verdict, Rule: why, ByDefault: true}
	}
	const needsUser = "anthropic/requiresUserInteraction"
	switch {
	case use.Mode == "plan" && !host.Hint(use, "readOnlyHint").True():
		return byMode(policy.Deny, "plan mode, which runs only tools that call themselves read-only")
	case host.Value(use.Definition).Get("_meta", needsUser).True():
		ruling = policy.Ruling{Verdict: policy.Ask, Rule: "the tool's " + needsUser, EveryTime: true}
	case ruling.Verdict != "":
	case use.Mode == "bypassPermissions":
		return byMode(policy.Allow, "bypassPermissions mode")
	default:
		ruling = host.AskByDefault("Claude Code")
	}
	if ruling.Verdict == policy.Ask && r.neverAsks(use) {
		return byMode(policy.Deny, "dontAsk mode")
	}
	return ruling
}

// neverAsks reports whether a call is in dontAsk mode. Where no hook has reported
// the mode, the one in the settings counts only because this one is stricter.
func (r *rules) neverAsks(use policy.Use) bool {
	if use.Mode == "" && use.Arguments != nil {
		return r.layers.Get("permissions", "defaultMode").Text() == "dontAsk"
	}
	return use.Mode == "dontAsk"
}

func (r *rules) holdsBackFile(p permission, use policy.Use) bool {
	if !policy.Matches(p.tool, "Read") {
		return false
	}
	glob := p.detail
	switch {
	case glob == "":
		return true
	case strings.HasPrefix(glob, "//"):
		glob = glob[1:]
		if drive, rest, _ := strings.Cut(glob[1:], "/"); runtime.GOOS == "windows" && len(drive) == 1 {
			glob = drive + ":/" + rest // it writes C:\ as /c/
		}
	case strings.HasPrefix(glob, "/") && p.file == r.user:
		glob = filepath.Join(folder(), glob)
	case strings.HasPrefix(glob, "/") && strings.HasSuffix(p.file.Path, filepath.Join(".claude", "settings.json")):
		glob = filepath.Join(p.file.Path, "..", "..", glob)
	case strings.HasPrefix(glob, "/"):
		glob = filepath.Join(r.dir, glob)
	case !strings.Contains(strings.TrimPrefix(glob, "./"), "/"):
		glob = strings.TrimPrefix(glob, "./") // a bare name counts at any depth
	}
	return host.DeniesRead(glob, use)
}

// Obstacle says why a server must stay with Claude Code.
func (r *rules) Obstacle(string) string {
	if r.obstacle != "" {
		return r.obstacle
	}
	if value, f := r.managed.Find("policyHelper"); value != nil {
		return f.Path + " takes the administrator's rules from a program"
	}
	if value, f := r.managed.Find("allowManagedHooksOnly"); value.True() {
		return f.Path + " sets allowManagedHooksOnly, which stops the hook that follows Claude Code's permissions"
	}
	if value, f := r.layers.Find("disableAllHooks"); value.True() {
		return f.Path + " sets disableAllHooks, which stops the hook that follows Claude Code's permissions"
	}
	if value, f := r.managed.Find("strictPluginOnlyCustomization"); value.True() || value.Holds("mcp") || value.Holds("hooks") {
		return f.Path + " lets only plugins bring servers or hooks"
	}
	if list := r.allowedServers(); list != nil && !list.admits(host.ServerName, "serverCommand", nil) {
		return list.file.Path + " does not list the gateway in allowedMcpServers"
	}
	if ruling := r.Judge(host.GatewayUse(gateway.CallTool)); !ruling.ByDefault && ruling.Verdict != policy.Allow {
		return "the rule " + ruling.Rule + " in " + ruling.File + " would hold back the gateway itself"
	}
	return ""
}
