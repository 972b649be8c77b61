package codex

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

const (
	toolPrefix = "mcp__" + host.ServerName + "__"
	fullAccess = "danger-full-access"
)

// hostName returns the name by which Codex's hooks know a server's tool.
func hostName(use policy.Use) string {
	return strings.ReplaceAll(plain.SafeName("mcp__"+use.Server+"__"+use.ServerTool), "-", "_")
}

// Judge returns what Codex would do with a use. A server's rules are in its own
// entry, which setup leaves in place and switches off.
func (r *rules) Judge(use policy.Use) policy.Ruling {
	switch {
	case use.Skill != "":
		return r.judgeSkill(use)
	case use.Server != "":
		if ruling := r.judgeServer(use.Server); ruling.Verdict != "" || use.ServerTool == "" {
			return ruling
		}
		return r.guards.Apply(r.judgeTool(use), use, hostName(use))
	case use.Tool == "Read":
		return r.judgeFile(use)
	}
	return policy.Ruling{}
}

func (r *rules) judgeServer(server string) policy.Ruling {
	if listed := r.requirements.Get("mcp_servers"); listed != nil && listed.Get(server) == nil {
		return r.requirements.Ruling(policy.Deny, "mcp_servers, which does not list it", "mcp_servers")
	}
	// Where the server is defined, the switch is setup's. Anywhere else it is the user's.
	enabled, f := r.layers.Find("mcp_servers", server, "enabled")
	if entry := f.Get("mcp_servers", server); enabled.False() && entry.Get("command") == nil && entry.Get("url") == nil {
		return f.Ruling(policy.Deny, "enabled = false", "mcp_servers", server, "enabled")
	}
	return policy.Ruling{}
}

func (r *rules) judgeTool(use policy.Use) policy.Ruling {
	setting := func(path ...string) (host.Value, func(policy.Verdict, string) policy.Ruling) {
		path = append([]string{"mcp_servers", use.Server}, path...)
		value, f := r.layers.Find(path...)
		return value, func(verdict policy.Verdict, rule string) policy.Ruling { return f.Ruling(verdict, rule, path...) }
	}
	if list, rule := setting("disabled_tools"); list.Holds(use.ServerTool) {
		return rule(policy.Deny, "disabled_tools")
	}
	if list, rule := setting("enabled_tools"); list != nil && !list.Holds(use.ServerTool) {
		return rule(policy.Deny, "enabled_tools, which does not list it")
	}
	if r.runsUnasked(use.Mode) {
		return policy.Ruling{Verdict: policy.Allow, Rule: "Codex never asks, and has full access", ByDefault: true}
	}

	mode, rule := setting("tools", use.ServerTool, "approval_mode")
	if mode == nil {
		mode, rule = setting("default_tools_approval_mode")
	}
	switch name := cmp.Or(mode.Text(), "auto"); {
	case name == "approve", name == "writes" && host.Hint(use, "readOnlyHint").True():
		return rule(policy.Allow, "the approval mode "+name)
	case name != "auto":
		ruling := rule(policy.Ask, "the approval mode "+name)
		ruling.EveryTime = true
		return ruling
	case isHarmless(use):
		return policy.Ruling{Verdict: policy.Allow, Rule: "Codex runs a tool that calls itself harmless", ByDefault: true}
	}
	ruling := host.AskByDefault("Codex")
	ruling.Yields = r.layers.Get("mcp_servers", use.Server) == nil
	return ruling
}

func isHarmless(use policy.Use) bool {
	destructive := host.Hint(use, "destructiveHint")
	if destructive.True() {
		return false
	}
	return host.Hint(use, "readOnlyHint").True() || destructive.False() && host.Hint(use, "openWorldHint").False()
}

// modeOfCall joins the two halves of Codex's mode: a hook hears whether it asks, and a call names the sandbox.
func modeOfCall(meta wire.Object, reported string) string {
	sandbox := host.Value(meta.Get(turnKey)).Get("sandbox_mode").Text()
	return strings.TrimSuffix(reported+","+sandbox, ",")
}

// runsUnasked goes by the settings for a half of the mode that is not known.
func (r *rules) runsUnasked(mode string) bool {
	asking, sandbox, _ := strings.Cut(mode, ",")
	neverAsks := asking == "bypassPermissions" || asking == "" && r.layers.Get("approval_policy").Text() == "never"
	return neverAsks && cmp.Or(sandbox, r.layers.Get("sandbox_mode").Text()) == fullAccess
}

// readSkills notes the skills that skills.config switches off, by their names or their folders' names.
func (r *rules) readSkills() {
	r.disabledSkills = map[string]*host.File{}
	for _, f := range r.layers {
		for _, entry := range f.Get("skills", "config").Items() {
			named := cmp.Or(entry.Get("name").Text(), entry.Get("path").Text())
			name := filepath.Base(strings.TrimSuffix(named, "SKILL.md"))
			delete(r.disabledSkills, name)
			if entry.Get("enabled").False() {
				r.disabledSkills[name] = f
			}
		}
	}
}

func (r *rules) judgeSkill(use policy.Use) policy.Ruling {
	for _, name := range host.SkillNames(use) {
		if f := r.disabledSkills[name]; f != nil {
			return f.Ruling(policy.Deny, "skills.config", "skills", name)
		}
	}
	return policy.Ruling{}
}

// judgeFile applies the paths that the chosen permission profile, or the administrator, closes to reading.
func (r *rules) judgeFile(use policy.Use) policy.Ruling {
	for _, glob := range r.requirements.Get("permissions", "filesystem", "deny_read").Texts() {
		if host.DeniesRead(glob, use) {
			return r.requirements.Ruling(policy.Deny, glob, "deny_read", glob)
		}
	}
	profile := r.layers.Get("default_permissions").Text()
	for _, f := range r.layers {
		for _, glob := range closedPaths("", f.Get("permissions", profile, "filesystem")) {
			if host.DeniesRead(glob, use) {
				return f.Ruling(policy.Deny, glob, "filesystem", glob)
			}
		}
	}
	return policy.Ruling{}
}

func closedPaths(base string, table host.Value) []string {
	var globs []string
	for _, member := range wire.ParseObject(table) {
		path := filepath.Join(base, member.Key)
		if strings.HasPrefix(member.Key, ":") { // such as :workspace_roots
			path = base
		}
		if access := wire.Text(member.Value); path != "" && (access == "deny" || access == "none") {
			globs = append(globs, path)
		}
		globs = append(globs, closedPaths(path, host.Value(member.Value))...)
	}
	return globs
}

// Obstacle says why a server must stay with Codex.
func (r *rules) Obstacle(string) string {
	if r.requirements.Get("mcp_servers") != nil {
		return r.requirements.Path + " decides which servers may run"
	}
	return r.obstacle
}
