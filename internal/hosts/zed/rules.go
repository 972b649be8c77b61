package zed

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

const (
	settingsName    = "settings.json"
	projectSettings = ".zed/" + settingsName
)

// rules are what Zed's settings say for one folder.
type rules struct {
	dir     string
	user    host.Layers // the agent's settings count only here
	project host.Layers
	// variant is a file with other rules for one channel, system or profile of settings.
	variant *host.File
}

var cache host.Cache[*rules]

func read(files *host.Reader, dir string) *rules {
	r := &rules{
		dir:     dir,
		user:    files.Files(filepath.Join(folder(), "global_settings.json"), filepath.Join(folder(), settingsName)),
		project: files.Files(host.ProjectLayers(dir, projectSettings)...),
	}
	for _, f := range r.user {
		for _, member := range wire.ParseObject(f.Value) {
			if member.Key != "agent" && len(wire.View(member.Value).Get("@dig:tool_permissions").Array()) > 0 {
				r.variant = f
			}
		}
	}
	return r
}

// toolID returns the name by which the rules know a server's tool.
func toolID(server, tool string) string { return "mcp:" + server + ":" + tool }

func permissionsPath(keys ...string) []string {
	return append([]string{"agent", "tool_permissions"}, keys...)
}

// Judge returns what Zed would do with a use.
func (r *rules) Judge(use policy.Use) policy.Ruling {
	switch {
	case use.Skill != "":
		return r.judgeSkill(use)
	case use.Tool == "Read" && use.Server == "":
		return r.judgeRead(use)
	case use.ServerTool == "":
		return policy.Ruling{}
	}
	ruling := cmp.Or(r.switchedOff(use), r.setFor(toolID(use.Server, use.ServerTool)), r.byDefault())
	if use.Server == host.ServerName {
		return ruling
	}
	// "Always" in Zed's dialog is saved under the name that the tool has behind the gateway.
	answer := r.setFor(toolID(host.ServerName, use.Tool))
	if answer.Verdict == policy.Deny || answer.Verdict == policy.Allow && ruling.Verdict == policy.Ask {
		ruling = answer
	}
	if r.variant != nil && ruling.Verdict == policy.Allow {
		return policy.Ruling{Verdict: policy.Ask, Rule: "rules that hold only at times", File: r.variant.Path, EveryTime: true}
	}
	return ruling
}

// mode returns the ruling of a setting that is allow, confirm or deny.
func (r *rules) mode(rule string, path []string) policy.Ruling {
	value, f := r.user.Find(path...)
	switch word := value.Text(); word {
	case "allow", "deny":
		return f.Ruling(policy.Verdict(word), rule, path...)
	case "confirm":
		return f.Ruling(policy.Ask, rule, path...)
	}
	return policy.Ruling{}
}

func (r *rules) setFor(tool string) policy.Ruling {
	return r.mode(tool, permissionsPath("tools", tool, "default"))
}

func (r *rules) byDefault() policy.Ruling {
	const older = "always_allow_tool_actions"
	ruling := r.mode("the default of tool_permissions", permissionsPath("default"))
	if value, f := r.user.Find("agent", older); ruling.Verdict == "" && value.True() {
		ruling = f.Ruling(policy.Allow, older, older)
	}
	ruling = cmp.Or(ruling, host.AskByDefault("Zed"))
	ruling.ByDefault = true
	return ruling
}

// switchedOff goes by every profile, since Zed does not tell which one a thread has.
func (r *rules) switchedOff(use policy.Use) policy.Ruling {
	for _, f := range r.user {
		for _, profile := range wire.ParseObject(f.Get("agent", "profiles")) {
			if use.Server != host.ServerName && host.Value(profile.Value).Get("context_servers", use.Server, "tools", use.ServerTool).False() {
				return f.Ruling(policy.Deny, "the profile "+profile.Key, "profiles", profile.Key, use.Server, use.ServerTool)
			}
		}
	}
	return policy.Ruling{}
}

// judgeSkill only denies. Zed asks about the gateway's tool for skills as it does about its own.
func (r *rules) judgeSkill(use policy.Use) policy.Ruling {
	patterns, f := r.user.Find(permissionsPath("tools", "skill", "always_deny")...)
	for _, item := range patterns.Items() {
		if r.namesSkill(item, use) {
			return f.Ruling(policy.Deny, item.Get("pattern").Text(), "skill", "always_deny")
		}
	}
	allowed := r.user.Get(permissionsPath("tools", "skill", "always_allow")...).Items()
	ruling := r.setFor("skill")
	if ruling.Verdict != policy.Deny || slices.ContainsFunc(allowed, func(item host.Value) bool { return r.namesSkill(item, use) }) {
		return policy.Ruling{}
	}
	return ruling
}

// namesSkill matches a pattern against the files that the skill may have.
func (r *rules) namesSkill(item host.Value, use policy.Use) bool {
	expression := item.Get("pattern").Text()
	if !item.Get("case_sensitive").True() {
		expression = "(?i)" + expression
	}
	pattern, err := regexp.Compile(expression)
	if err != nil {
		return false
	}
	for _, name := range host.SkillNames(use) {
		for _, folder := range skillFolders(r.dir) {
			if pattern.MatchString(filepath.Join(folder, name, "SKILL.md")) {
				return true
			}
		}
	}
	return false
}

// judgeRead keeps private files from the model, as Zed's own tool does.
func (r *rules) judgeRead(use policy.Use) policy.Ruling {
	const key = "private_files"
	for _, f := range slices.Concat(r.user, r.project) {
		for _, glob := range f.Get(key).Texts() {
			if host.DeniesRead(glob, use) {
				return f.Ruling(policy.Deny, glob, key, glob)
			}
		}
	}
	for _, name := range []string{".env*", "*.pem", "*.key", "*.cert", "*.crt", "secrets.yml"} {
		if policy.Matches(name, filepath.Base(use.Path)) {
			return policy.Ruling{Verdict: policy.Deny, Rule: "Zed's own " + key}
		}
	}
	return policy.Ruling{}
}

// Obstacle says why a server must stay with Zed.
func (r *rules) Obstacle(server string) string {
	if r.variant != nil {
		return r.variant.Path + " has tool_permissions that hold only at times, and the gateway cannot tell when"
	}
	for _, f := range r.user {
		for _, member := range wire.ParseObject(f.Get("agent", "profiles")) {
			profile := host.Value(member.Value)
			all := profile.Get("enable_all_context_servers")
			takesAll := all.True() || all == nil && member.Key == "write"
			for _, tool := range wire.ParseObject(profile.Get("context_servers", server, "tools")) {
				if host.Value(tool.Value).True() != takesAll {
					return "the profile " + member.Key + " chooses among its tools, and the gateway cannot tell which profile is in use"
				}
			}
		}
	}
	return ""
}
