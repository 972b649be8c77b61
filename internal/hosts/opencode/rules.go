package opencode

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/parent"
	"github.com/skillgate/skillgate/internal/platform/paths"
)

const toolPrefix = host.ServerName + "_"

func folder() string { return filepath.Join(config.UserConfigDir(), "opencode") }

// rules are what OpenCode's settings say for one folder, whichever agent is at work.
type rules struct {
	layers      host.Layers
	permissions permissions
	hidesSkills bool
}

var cache host.Cache[*rules]

func read(files *host.Reader, dir string) *rules {
	inFolder := func(path string) host.Layers {
		if path == "" {
			return nil
		}
		return files.Files(filepath.Join(path, "opencode.json"), filepath.Join(path, "opencode.jsonc"))
	}
	user := append(files.Files(filepath.Join(folder(), "config.json")), inFolder(folder())...)
	layers := slices.Concat(user, files.Files(os.Getenv("OPENCODE_CONFIG")))
	if os.Getenv("OPENCODE_DISABLE_PROJECT_CONFIG") == "" {
		layers = append(layers, files.Files(host.ProjectLayers(dir, "opencode.json", "opencode.jsonc")...)...)
		for _, path := range host.InProject(dir, ".opencode") { // of these the farthest wins
			layers = append(layers, inFolder(path)...)
		}
	}
	layers = slices.Concat(layers,
		inFolder(filepath.Join(config.Home(), ".opencode")),
		inFolder(os.Getenv("OPENCODE_CONFIG_DIR")),
		host.Layers{host.ParseFile("$OPENCODE_CONFIG_CONTENT", []byte(os.Getenv("OPENCODE_CONFIG_CONTENT")))},
		inFolder(host.SystemPath("/etc/opencode", "/Library/Application Support/opencode", `C:\ProgramData\opencode`)),
	)
	if text := os.Getenv("OPENCODE_PERMISSION"); text != "" {
		layers = append(layers, host.ParseFile("$OPENCODE_PERMISSION", []byte(`{"permission":`+text+`}`)))
	}

	r := &rules{layers: layers}
	for _, key := range []string{"tools", "permission"} {
		for _, f := range layers {
			r.permissions.merge(f, key, slices.Contains(user, f))
		}
	}
	r.hidesSkills = layers.Get("permission", "skill").Text() == "deny"
	return r
}

// A permission says what to do when a tool whose name matches works on something that matches.
type permission struct {
	tool, pattern string
	verdict       policy.Verdict
	file          *host.File
}

// permissions are in OpenCode's order: the last that matches decides.
type permissions []permission

// merge adds what a file has under a key. A tool that is there already keeps its place.
// With setupsToo, the file may have the rule with which setup hides the skill index.
func (ps *permissions) merge(f *host.File, key string, setupsToo bool) {
	for _, member := range members(f.Get(key)) {
		isSimple := !wire.View(member.Value).IsObject()
		if setupsToo && member.Key == "skill" && wire.Text(member.Value) == "deny" {
			continue
		}
		sameTool := func(p permission) bool { return p.tool == member.Key }
		at := slices.IndexFunc(*ps, sameTool)
		if at < 0 {
			at = len(*ps)
		}
		if isSimple {
			*ps = slices.DeleteFunc(*ps, sameTool)
		}
		for _, rule := range members(host.Value(member.Value)) {
			ps.set(at, permission{member.Key, rule.Key, verdictOf(host.Value(rule.Value)), f})
		}
	}
}

// set replaces the rule for the same pattern, or adds it to those of its tool, which begin at this index.
func (ps *permissions) set(at int, p permission) {
	for ; at < len(*ps) && (*ps)[at].tool == p.tool; at++ {
		if (*ps)[at].pattern == p.pattern {
			(*ps)[at] = p
			return
		}
	}
	*ps = slices.Insert(*ps, at, p)
}

// members returns those of an object. Any other value stands for {"*": value}.
func members(v host.Value) wire.Object {
	if object := wire.ParseObject(v); object != nil || v == nil {
		return object
	}
	return wire.Object{{Key: "*", Value: []byte(v)}}
}

func verdictOf(v host.Value) policy.Verdict {
	switch {
	case v.True(), v.Text() == "allow":
		return policy.Allow
	case v.Text() == "ask":
		return policy.Ask
	}
	return policy.Deny
}

// matches reads * as any text, and ? as any one character.
func matches(glob, name string) bool {
	if !strings.Contains(glob, "?") {
		return policy.Matches(glob, name)
	}
	expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(glob))
	matched, _ := regexp.MatchString("(?s)^"+expression+"$", name) // it is quoted
	return matched
}

// last returns the ruling of the last rule that a test accepts.
func (ps permissions) last(accepts func(permission) bool) policy.Ruling {
	for _, p := range slices.Backward(ps) {
		if accepts(p) {
			ruling := p.file.Ruling(p.verdict, strings.TrimSuffix(p.tool+" "+p.pattern, " *"), p.tool, p.pattern)
			ruling.EveryTime = p.verdict == policy.Ask
			return ruling
		}
	}
	return policy.Ruling{}
}

// of returns the ruling on a tool that works on something known by any of these names.
func (ps permissions) of(tool string, names ...string) policy.Ruling {
	return ps.last(func(p permission) bool {
		return matches(p.tool, tool) && slices.ContainsFunc(names, func(name string) bool { return matches(p.pattern, name) })
	})
}

func (ps permissions) judge(use policy.Use) policy.Ruling {
	switch {
	case use.Skill != "":
		return ps.of("skill", host.SkillNames(use)...)
	case use.ServerTool != "":
		oldName := plain.SafeName(use.Server) + "_" + plain.SafeName(use.ServerTool)
		return ps.last(func(p permission) bool {
			byNewName := strings.HasPrefix(p.tool, toolPrefix) && strings.Contains(p.tool, "__") && matches(p.tool, toolPrefix+use.Tool)
			return matches(p.pattern, "*") && (matches(p.tool, oldName) || byNewName)
		})
	case use.Server != "":
		return ps.judgeServer(use.Server)
	case use.Tool == "Read":
		return ps.judgeFile(use)
	}
	return policy.Ruling{}
}

// judgeServer denies a server whose tools are all denied, with no later rule that could make an exception.
func (ps permissions) judgeServer(server string) policy.Ruling {
	prefix := plain.SafeName(server) + "_"
	ruling := ps.last(func(p permission) bool {
		if p.verdict == policy.Deny {
			return p.pattern == "*" && policy.Matches(p.tool, prefix+"*")
		}
		return strings.HasPrefix(strings.TrimPrefix(p.tool, toolPrefix), prefix) || strings.ContainsAny(p.tool, "*?")
	})
	if ruling.Verdict != policy.Deny {
		return policy.Ruling{}
	}
	return ruling
}

func (ps permissions) judgeFile(use policy.Use) policy.Ruling {
	path := use.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(use.Dir, path)
	}
	relative, _ := paths.Under(use.Dir, path)
	inProject, _ := paths.Under(cmp.Or(use.Project, use.Dir), path)
	var byDefault policy.Ruling
	if isSecret := matches("*.env", path) || matches("*.env.*", path); isSecret && !matches("*.env.example", path) {
		byDefault = policy.Ruling{Verdict: policy.Ask, Rule: "OpenCode asks before it reads a .env file", EveryTime: true}
	}
	return cmp.Or(ps.of("read", filepath.ToSlash(path), relative, inProject), byDefault)
}

// Judge returns what OpenCode would do with a use. It runs a tool that no rule names.
func (r *rules) Judge(use policy.Use) policy.Ruling {
	// An entry that only switches a server off is the user's word on one that is defined elsewhere.
	enabled, f := r.layers.Find("mcp", use.Server, "enabled")
	if enabled.False() && f.Get("mcp", use.Server, "type") == nil {
		return f.Ruling(policy.Deny, `"enabled": false`, "mcp", use.Server, "enabled")
	}
	return r.permissions.judge(use)
}

// Obstacle is empty: the plugin hands over the rules that are in no file.
func (*rules) Obstacle(string) string { return "" }

// settle adds what the running OpenCode has, which the plugin sends: rules that
// are in no file, and those of the agent at work. It has given them the tools'
// new names, so OpenCode asks by itself.
func settle(p host.Pending) host.Reply {
	sent := &host.File{Value: host.Value(p.Fields.JSON())}
	if sent.Get("permission") == nil { // the first release's plugin, whose setup rewrote the rules
		return host.Reply{Asks: p.Tool != gateway.CallTool && p.Outer(p.Call.Input).Verdict == policy.Ask}
	}
	var general, agents permissions
	general.merge(sent, "permission", true)
	agents.merge(sent, "agent_permission", false)
	live := slices.Concat(general, agents)

	verdict := policy.Stricter(p.Ruling.Verdict, live.judge(p.Use).Verdict)
	switch {
	case verdict == policy.Deny:
		return host.Reply{Verdict: policy.Deny, Reason: cmp.Or(p.Use.Skill, p.Use.Tool) + " is denied by OpenCode's permissions. Do not try to get round that."}
	case verdict != policy.Ask:
		return host.Reply{}
	case p.Tool != gateway.CallTool && live.of(p.Call.Tool, "*").Verdict == policy.Ask:
		return host.Reply{Asks: true}
	case p.Ruling.Verdict == policy.Ask:
		return host.Reply{} // the gateway refuses, and says what to do
	}
	return host.Reply{Verdict: policy.Deny, Reason: p.NeedsOwnName()}
}

// maySkipQuestion doubts a question that is not OpenCode's own to waive.
func maySkipQuestion(ruling, _ policy.Ruling) string {
	if ruling.Ours && parent.StartedWith("--auto", "--yolo", "--dangerously-skip-permissions") {
		return "OpenCode was started so that it asks nothing. The user can start it without --auto."
	}
	return ""
}
