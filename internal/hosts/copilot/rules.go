package copilot

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/parent"
)

// rules are what Copilot CLI's flags and files say for one folder.
type rules struct {
	flags     flags
	settings  host.Layers
	approvals *host.File
	location  string // under which this folder's approvals are saved
	managed   managed
	guards    host.Guards
}

var cache host.Cache[*rules]

func read(files *host.Reader, dir string) *rules {
	// A repository's settings only switch things off, so they count even where it is not trusted.
	settings := []string{filepath.Join(folder(), "config.json"), filepath.Join(folder(), "settings.json")}
	settings = append(settings, host.ProjectLayers(dir, ".github/copilot/settings.json", ".github/copilot/settings.local.json")...)
	hooks := files.Files(settings...)
	for _, hookFolder := range append(host.ProjectLayers(dir, ".github/hooks"), filepath.Join(folder(), "hooks")) {
		hooks = append(hooks, files.Folder(hookFolder, ".json")...)
	}
	return &rules{
		guards:    host.GuardsByName(hooks, host.ServerName+"-"+gateway.CallTool, "preToolUse", "PreToolUse"),
		flags:     parseFlags(parent.CommandLine()),
		settings:  files.Files(settings...),
		approvals: files.File(filepath.Join(folder(), "permissions-config.json")),
		location:  host.MainCheckout(dir),
		managed:   readManaged(files, dir),
	}
}

// Judge returns what Copilot CLI would do with a use.
func (r *rules) Judge(use policy.Use) policy.Ruling {
	switch {
	case use.Skill != "":
		return r.switchedOff("disabledSkills", host.SkillNames(use)...)
	case use.Server == "":
		return r.managed.judgeRead(use)
	}
	if ruling := r.judgeServer(use.Server); ruling.Verdict != "" || use.ServerTool == "" {
		return ruling
	}
	byDefault := host.AskByDefault(title)
	byDefault.Yields = true
	ruling := cmp.Or(r.denial(use), r.approval(use), byDefault)
	return r.guards.Apply(ruling, use, spelt(use.Server)+"-"+spelt(use.ServerTool))
}

func (r *rules) switchedOff(key string, names ...string) policy.Ruling {
	for _, name := range names {
		if f := r.settings.Listing(name, key); f != nil {
			return f.Ruling(policy.Deny, key, key, name)
		}
	}
	return policy.Ruling{}
}

func (r *rules) judgeServer(server string) policy.Ruling {
	var inSettings policy.Ruling
	if r.flags.listing(policy.Allow, "--enable-mcp-server", server).Verdict == "" {
		inSettings = r.switchedOff("disabledMcpServers", server)
	}
	return cmp.Or(
		r.managed.judgeServer(server),
		r.flags.listing(policy.Deny, "--disable-mcp-server", server),
		r.flags.listing(policy.Deny, "--deny-tool", server, server+"()"),
		inSettings,
	)
}

// spelt returns a name as the CLI's rules have it, with a dash for what a model would not accept.
func spelt(name string) string {
	return strings.Map(func(r rune) rune {
		if plain.SafeName(string(r)) != string(r) {
			return '-'
		}
		return r
	}, name)
}

func (r *rules) denial(use policy.Use) policy.Ruling {
	server, tool := use.Server, spelt(use.ServerTool)
	if ruling := r.flags.listing(policy.Deny, "--deny-tool", server+"("+tool+")"); ruling.Verdict != "" {
		return ruling
	}
	listedAs := spelt(server) + "-" + tool
	names := []string{server, server + "/*", server + "/" + use.ServerTool, listedAs[:min(len(listedAs), host.ProviderNameLimit)]}
	// The list of available tools, if there is one, takes the place of the other.
	const available = "--available-tools"
	if !r.flags.has(available) {
		return r.flags.listing(policy.Deny, "--excluded-tools", names...)
	}
	if r.flags.listing(policy.Allow, available, names...).Verdict == "" {
		return flagRuling(policy.Deny, available+", which does not list it")
	}
	return policy.Ruling{}
}

func (r *rules) approval(use policy.Use) policy.Ruling {
	server, tool := use.Server, spelt(use.ServerTool)
	switch flag := r.flags.allowsAll(); {
	case host.Hint(use, "readOnlyHint").True():
		return policy.Ruling{Verdict: policy.Allow, Rule: title + " runs a read-only tool unasked", ByDefault: true}
	case r.managed.forbidsAllowAll(), use.Mode == manual:
	case use.Mode == allowAll:
		return policy.Ruling{Verdict: policy.Allow, Rule: "the mode " + allowAll}
	case flag != "":
		return flagRuling(policy.Allow, flag)
	}
	for _, saved := range r.approvals.Get("locations", r.location, "tool_approvals").Items() {
		named := saved.Get("toolName").Text()
		if saved.Get("kind").Text() == "mcp" && saved.Get("serverName").Text() == server && (named == "" || named == tool) {
			return r.approvals.Ruling(policy.Allow, "an approval saved for this folder", r.location, server, named)
		}
	}
	return r.flags.listing(policy.Allow, "--allow-tool", server, server+"()", server+"("+tool+")")
}

// Obstacle says why a server must stay with Copilot CLI.
func (r *rules) Obstacle(string) string {
	if ruling := r.judgeServer(host.ServerName); ruling.Verdict == policy.Deny {
		return ruling.Rule + ", in " + ruling.File + ", would hold back the gateway itself"
	}
	return r.managed.unreadable
}
