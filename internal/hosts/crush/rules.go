package crush

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/parent"
)

const toolPrefix = "mcp_" + host.ServerName + "_"

// dataFolder holds the settings that Crush writes itself.
func dataFolder() string {
	base := filepath.Join(config.Home(), ".local", "share")
	if runtime.GOOS == "windows" {
		base = os.Getenv("LOCALAPPDATA")
	}
	return cmp.Or(os.Getenv("CRUSH_GLOBAL_DATA"), filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), base), "crush"))
}

// rules are what Crush's settings say for one folder. Their lists add up.
type rules struct {
	layers         host.Layers
	user           *host.File
	guards         host.Guards
	disabledSkills map[string]*host.File // with the strongest file that lists each
	script         string                // one that overrides the settings
	byDefault      policy.Ruling
}

var cache host.Cache[*rules]

func read(files *host.Reader, dir string) *rules {
	r := &rules{user: files.File(filepath.Join(folder(), "crush.json"))}
	r.byDefault = defaultRuling(parent.CommandLine())
	r.layers = files.Files(slices.Concat(
		[]string{host.SystemPath("/etc/crush/crush.json", "/etc/crush/crush.json", ""), r.user.Path, filepath.Join(dataFolder(), "crush.json")},
		host.ProjectLayers(dir, "crush.json", ".crush.json"),
		[]string{filepath.Join(dir, ".crush", "crush.json")},
	)...)
	r.disabledSkills = map[string]*host.File{}
	for _, f := range r.layers {
		for _, name := range f.Get("options", "disabled_skills").Texts() {
			r.disabledSkills[name] = f
		}
	}
	r.guards = host.GuardsIn(r.layers, "PreToolUse", toolPrefix)
	for _, path := range append(host.InProject(dir, "crushrc", ".crushrc"), filepath.Join(folder(), "crushrc")) {
		if files.Exists(path) {
			r.script = path
		}
	}
	return r
}

// defaultRuling is that on a tool that no rule names. It does not follow --yolo,
// which the user can switch off in mid-session.
func defaultRuling(commandLine []string) policy.Ruling {
	isRun := len(commandLine) > 1 && (commandLine[1] == "run" || commandLine[1] == "r")
	if isRun && strings.HasPrefix(filepath.Base(commandLine[0]), "crush") {
		return policy.Ruling{Verdict: policy.Allow, Rule: "crush run approves every call", ByDefault: true}
	}
	return host.AskByDefault("Crush")
}

// Judge returns what Crush would do with a use. A server's lists of tools are
// in its own entry, which setup leaves in place and switches off.
func (r *rules) Judge(use policy.Use) policy.Ruling {
	switch {
	case use.Skill != "":
		return r.judgeSkill(use)
	case use.Server == "":
		return policy.Ruling{}
	}
	// Where the server is defined, the switch is setup's. Anywhere else it is the user's.
	disabled, f := r.layers.Find("mcp", use.Server, "disabled")
	if entry := f.Get("mcp", use.Server); disabled.True() && entry.Get("command") == nil && entry.Get("url") == nil {
		return f.Ruling(policy.Deny, `"disabled": true`, "mcp", use.Server, "disabled")
	}
	if use.ServerTool == "" {
		return policy.Ruling{}
	}
	return r.judgeTool(use)
}

func (r *rules) judgeTool(use policy.Use) policy.Ruling {
	listed := func(verdict policy.Verdict, name string, path ...string) policy.Ruling {
		if f := r.layers.Listing(name, path...); f != nil {
			return f.Ruling(verdict, name, append(path, name)...)
		}
		return policy.Ruling{}
	}
	oldName := "mcp_" + use.Server + "_" + use.ServerTool
	newName := toolPrefix + use.Tool

	var leftOut policy.Ruling
	enabledTools := []string{"mcp", use.Server, "enabled_tools"}
	for _, f := range r.layers {
		if f.Get(enabledTools...).Texts() != nil && r.layers.Listing(use.ServerTool, enabledTools...) == nil {
			leftOut = f.Ruling(policy.Deny, "enabled_tools, which does not list it", enabledTools...)
		}
	}
	ruling := cmp.Or(
		leftOut,
		listed(policy.Deny, use.ServerTool, "mcp", use.Server, "disabled_tools"),
		listed(policy.Deny, oldName, "options", "disabled_tools"),
		listed(policy.Allow, oldName, "permissions", "allowed_tools"),
		listed(policy.Allow, oldName+":execute", "permissions", "allowed_tools"),
		listed(policy.Allow, newName, "permissions", "allowed_tools"),
		r.byDefault,
	)
	if ruling.Verdict != policy.Deny && r.script != "" && use.Server != host.ServerName {
		return policy.Ruling{Verdict: policy.Ask, Rule: "a script, whose rules cannot be read", File: r.script, EveryTime: true}
	}
	return r.guards.Apply(ruling, use, oldName)
}

// judgeSkill leaves out the user's own list, with which setup hides the index.
func (r *rules) judgeSkill(use policy.Use) policy.Ruling {
	if f := r.disabledSkills[use.Skill]; f != nil && f != r.user {
		return f.Ruling(policy.Deny, "disabled_skills", "disabled_skills", use.Skill)
	}
	return policy.Ruling{}
}

// Obstacle says why a server must stay with Crush.
func (r *rules) Obstacle(string) string {
	if r.script != "" {
		return r.script + " is a script, whose rules cannot be read"
	}
	return ""
}

// settle answers for Crush, whose hook can allow a call but asks only by keeping silent.
func settle(p host.Pending) host.Reply {
	switch {
	// Through capability_call the gateway runs only what is allowed.
	case p.Ruling.Verdict == policy.Allow, p.Tool == gateway.CallTool:
		return host.Reply{Verdict: policy.Allow}
	case p.Ruling.Verdict == "" && gateway.IsCapability(p.Tool):
		return host.Reply{Verdict: policy.Allow}
	}
	return host.Reply{Asks: p.Outer(p.Call.Input).Verdict == policy.Ask}
}

// maySkipQuestion doubts a rule's question if Crush was started to approve every
// call. Its server takes that from each client, so it may have been too.
func maySkipQuestion(ruling, _ policy.Ruling) string {
	if ruling.ByHostsDefault() || !parent.StartedWith("run", "r", "server", "--yolo", "-y", "-dy", "-yd", "-Cy", "-yC") {
		return ""
	}
	return "Crush was started so that it asks nothing. The user can start it without run or --yolo."
}
