package gemini

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/platform/paths"
)

// Judge returns what Gemini CLI would do with a use in its default mode. In
// another it treats a default ruling on the gateway's tool as it would the tool itself.
func (r *rules) Judge(use policy.Use) policy.Ruling {
	switch {
	case use.Skill != "":
		return r.judgeSkill(use)
	case use.Server != "":
		if ruling := r.judgeServer(use.Server); ruling.Verdict != "" || use.ServerTool == "" {
			return ruling
		}
		return r.guards.Apply(r.judgeTool(use), use, hostName(use.Server, use.ServerTool))
	case use.Tool == "Read":
		return cmp.Or(r.ignores.Judge(use), r.judgeFile(use))
	}
	return policy.Ruling{}
}

// judgeFile tries both ways in which a model may give a path.
func (r *rules) judgeFile(use policy.Use) policy.Ruling {
	ruling := r.judgeOwnTool("read_file", host.Object{"file_path": use.Path})
	if relative, inside := paths.Under(use.Dir, use.Path); inside {
		other := r.judgeOwnTool("read_file", host.Object{"file_path": relative})
		if policy.Stricter(ruling.Verdict, other.Verdict) != ruling.Verdict {
			return other
		}
	}
	return ruling
}

func (r *rules) judgeServer(server string) policy.Ruling {
	for _, name := range []string{server, "*"} {
		if f := r.layers.Listing(name, "mcp", "excluded"); f != nil {
			return f.Ruling(policy.Deny, "mcp.excluded", "mcp", "excluded", name)
		}
	}
	for _, f := range r.layers {
		if allowed := f.Get("mcp", "allowed"); allowed.Texts() != nil && !allowed.Holds(server) && !allowed.Holds("*") {
			return f.Ruling(policy.Deny, "mcp.allowed, which does not list it", "mcp", "allowed")
		}
	}
	// A rule for all of its tools, to which no stronger one makes an exception.
	for _, rule := range r.ranked {
		isPlain := rule.arguments == nil && len(rule.annotations) == 0 && rule.unknowable == ""
		switch {
		case rule.verdict == policy.Deny && isPlain && rule.coversServer(server):
			return rule.ruling()
		case rule.verdict != policy.Deny && rule.mayConcern(server):
			return policy.Ruling{}
		}
	}
	return policy.Ruling{}
}

// mayConcern reports whether the rule is for any of a server's tools, under its old name or its new one.
func (r rule) mayConcern(server string) bool {
	if r.coversServer(server) || r.server == server || r.server == "*" {
		return true
	}
	return strings.HasPrefix(r.tool, "mcp_"+server+"_") || strings.HasPrefix(strings.TrimPrefix(r.tool, toolPrefix), server+"__")
}

func (r *rules) judgeTool(use policy.Use) policy.Ruling {
	entry, f := r.trusted.Find("mcpServers", use.Server)
	if entry.Get("excludeTools").Holds(use.ServerTool) {
		return f.Ruling(policy.Deny, "excludeTools", "mcpServers", use.Server, "excludeTools")
	}
	isThis := func(text string) bool { return text == use.ServerTool || strings.HasPrefix(text, use.ServerTool+"(") }
	if included := entry.Get("includeTools"); included != nil && !slices.ContainsFunc(included.Texts(), isThis) {
		return f.Ruling(policy.Deny, "includeTools, which does not list it", "mcpServers", use.Server, "includeTools")
	}

	oldName := hostName(use.Server, use.ServerTool)
	newName := hostName(host.ServerName, use.Tool)
	byOldName := r.strongest(use, func(rule rule) bool {
		return rule.coversServer(use.Server) || rule.names(use.Server, use.ServerTool, oldName)
	})
	if byOldName != nil && byOldName.verdict != policy.Allow {
		return byOldName.ruling()
	}
	// An answer of "always" is saved under the name that the gateway lists.
	byNewName := r.strongest(use, func(rule rule) bool { return rule.names(host.ServerName, use.Tool, newName) })
	if byNewName != nil && use.Server != host.ServerName {
		return byNewName.ruling()
	}
	if byOldName != nil {
		return byOldName.ruling()
	}
	ruling := host.AskByDefault("Gemini CLI")
	ruling.Yields = entry == nil
	return ruling
}

func (r *rules) strongest(use policy.Use, names func(rule) bool) *rule {
	for i, rule := range r.ranked {
		if names(rule) && rule.fits(use) {
			return &r.ranked[i]
		}
	}
	return nil
}

// judgeOwnTool returns what the rules say of one of Gemini CLI's own tools, if one of them names it.
func (r *rules) judgeOwnTool(tool string, arguments host.Object) policy.Ruling {
	use := policy.Use{Arguments: wire.Encode(arguments)}
	found := r.strongest(use, func(rule rule) bool { return rule.server == "" && (rule.tool == tool || rule.tool == "*") })
	if found == nil {
		return policy.Ruling{}
	}
	return found.ruling()
}

func (r *rules) judgeSkill(use policy.Use) policy.Ruling {
	for _, name := range host.SkillNames(use) {
		if f := r.layers.Listing(name, "skills", "disabled"); f != nil {
			return f.Ruling(policy.Deny, "skills.disabled", "skills", "disabled", name)
		}
	}
	return r.judgeOwnTool("activate_skill", host.Object{"name": use.Skill})
}

// Obstacle says why a server must stay with Gemini CLI.
func (r *rules) Obstacle(server string) string {
	if paths, f := r.trusted.Find("policyPaths"); paths.Texts() != nil {
		return f.Path + " sets policyPaths, so Gemini CLI would not read the gateway's policy"
	}
	if enabled, f := r.trusted.Find("hooksConfig", "enabled"); enabled.False() {
		return f.Path + " turns off the hook that follows Gemini CLI's rules"
	}
	for _, rule := range r.ranked {
		switch {
		case rule.unknowable != "" && rule.mayConcern(server):
			return "a rule in " + rule.file.Path + " depends on " + rule.unknowable + ", which Gemini CLI tells no hook"
		case rule.priority >= adminPriority && (rule.coversServer(host.ServerName) || rule.tool == toolPrefix+gateway.CallTool):
			return "the administrator's rule in " + rule.file.Path + " would decide on all of the gateway's tools alike"
		}
	}
	return ""
}
