package claude

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/testenv"
	"github.com/skillgate/skillgate/internal/testenv/hostfiles"
)

type object = hostfiles.Object

func lists(verdict string, rules ...string) object {
	return object{"permissions": object{verdict: rules}}
}

// The model knows each rule by the tools that it names, and so has no matcher to share a mistake with.
func TestRulesAgreeWithAModelOfClaudeCode(t *testing.T) {
	named := map[string]string{
		"mcp__db": "query drop", "mcp__db__*": "query drop", "mcp__db__drop": "drop", "mcp__db__q*": "query",
		"mcp__dbx": "", "mcp__db__dro": "", "mcp__other__drop": "", "Bash": "",
		"*": "query drop", "mcp__*": "query drop", "mcp__*__drop": "drop",
	}
	neverAllows := []string{"*", "mcp__*", "mcp__*__drop"}
	// Each file, with the folders in which it counts.
	files := map[string]string{
		"~/.claude/settings.json":                         ". ~/tree ~/clone",
		"~/etc/claude-code/managed-settings.d/10-db.json": ". ~/tree ~/clone",
		".claude/settings.json":                           ".",
		"~/tree/.claude/settings.json":                    "~/tree",
		"~/clone/.claude/settings.json":                   "~/clone",
	}
	m := hostfiles.New(t, Host)
	m.Worktree("~/tree")
	m.Write("~/clone/.git/HEAD", "")

	testenv.Property(t, func(t *rapid.T) {
		dir := rapid.SampledFrom([]string{".", "~/tree", "~/clone"}).Draw(t, "dir")
		mode := rapid.SampledFrom([]string{"", "default", "acceptEdits", "auto", "plan", "dontAsk", "bypassPermissions"}).Draw(t, "mode")
		tool := rapid.SampledFrom([]string{"query", "drop"}).Draw(t, "tool")
		trusted := rapid.Bool().Draw(t, "trusted")
		m.Write("~/.claude.json", object{"projects": object{filepath.ToSlash(m.Project): object{"hasTrustDialogAccepted": trusted}}})

		matched := map[string]bool{}
		for _, file := range slices.Sorted(maps.Keys(files)) {
			permissions := object{}
			for _, list := range []string{"allow", "ask", "deny"} {
				if rapid.IntRange(0, 3).Draw(t, "has "+list) != 2 {
					continue
				}
				rule := rapid.SampledFrom(slices.Sorted(maps.Keys(named))).Draw(t, list)
				permissions[list] = []string{rule}
				mayAllow := !slices.Contains(neverAllows, rule) && (strings.Contains(files[file], " ") || trusted && dir != "~/clone")
				if slices.Contains(strings.Fields(files[file]), dir) && strings.Contains(named[rule], tool) && (list != "allow" || mayAllow) {
					matched[list] = true
				}
			}
			m.Write(file, object{"permissions": permissions})
		}

		want := policy.Ask
		switch {
		case matched["deny"], mode == "plan" && tool != "query":
			want = policy.Deny
		case matched["ask"]:
		case matched["allow"], mode == "bypassPermissions":
			want = policy.Allow
		}
		if want == policy.Ask && mode == "dontAsk" {
			want = policy.Deny
		}

		use := hostfiles.DB(tool)
		use.Dir, use.Mode = dir, mode
		use.Definition = fmt.Appendf(nil, `{"annotations":{"readOnlyHint":%v}}`, tool == "query")
		if got := m.Judge(use); got.Verdict != want {
			t.Fatalf("got %+v, want %s", got, want)
		}
	})
}

func TestARulingSaysWhereItsRuleIs(t *testing.T) {
	m := hostfiles.New(t, Host)
	m.Write(".claude/settings.json", "\ufeff{\r\n// ours\r\n\"permissions\": {\"deny\": [\r\n\"mcp__db__drop_all\",\r\n\"mcp__db__drop\",\r\n]}}")
	want := policy.Ruling{Verdict: policy.Deny, Rule: "mcp__db__drop", File: m.Path(".claude/settings.json"), Line: 5}
	if got := m.Judge(hostfiles.DB("drop")); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestRulesOnArgumentsAndNewNames(t *testing.T) {
	m := hostfiles.New(t, Host)
	m.Write("~/.claude/settings.json", object{"permissions": object{
		"allow": []string{"mcp__skillgate__*", "mcp__skillgate__capability_call", "mcp__skillgate__db__drop", "mcp__db__other(table:x)"},
		"deny":  []string{"mcp__db__drop(table: prod*)", "mcp__db__drop(force:true)"},
	}})
	m.Want(policy.Deny, hostfiles.Call("db", "drop", `{"table":"production"}`))
	m.Want(policy.Deny, hostfiles.Call("db", "drop", `{"force":true}`))
	m.Want(policy.Allow, hostfiles.Call("db", "drop", `{"table":"scratch"}`))
	m.Want(policy.Ask, hostfiles.Call("db", "other", `{"table":"x"}`))
	m.Want("", hostfiles.Server("db"))
}

func TestLocalSettingsReachAWorktreeAndNoImpostor(t *testing.T) {
	m := hostfiles.New(t, Host)
	m.Write(".claude/settings.local.json", lists("allow", "mcp__db"))
	m.Worktree("~/tree")
	m.Write("~/impostor/.git", "gitdir: "+m.Path(".git/worktrees/other"))
	for dir, want := range map[string]policy.Verdict{"sub": policy.Allow, "~/tree": policy.Allow, "~/impostor": policy.Ask} {
		use := hostfiles.DB("drop")
		use.Dir = dir
		m.Want(want, use)
	}
}

func TestOnlyManagedRulesCountIfTheAdministratorSaysSo(t *testing.T) {
	m := hostfiles.New(t, Host)
	m.Write("~/.claude/settings.json", lists("allow", "mcp__db"))
	m.Write("~/.claude/remote-settings.json", `{"allowManagedPermissionRulesOnly": true, "permissions": {"allow": ["mcp__db__query"]}}`)
	m.Want(policy.Allow, hostfiles.DB("query"))
	m.Want(policy.Ask, hostfiles.DB("drop"))
}

func TestAServerThatIsSwitchedOffIsDeniedUnlessSetupDidThat(t *testing.T) {
	m := hostfiles.New(t, Host)
	off := []string{"db", "plugin:p:s", "followed", followMark + "followed", "copied"}
	m.Write("~/.claude.json", object{"projects": object{filepath.ToSlash(m.Project): object{"disabledMcpServers": off}}})
	m.Write("~/.config/skillgate/config.json", object{"hosts": object{"claude": object{"projects": object{m.Project: object{"mcpServers": object{"copied": object{}}}}}}})
	for server, want := range map[string]policy.Verdict{"db": policy.Deny, "plugin_p_s": policy.Deny, "followed": "", "copied": ""} {
		m.Want(want, hostfiles.Server(server))
	}
}

func TestServerListsGoByNameCommandAndAddress(t *testing.T) {
	m := hostfiles.New(t, Host)
	m.Write("~/etc/claude-code/managed-settings.json", `{
		"allowedMcpServers": [{"serverName": "good"}, {"serverName": "barred"}, {"serverName": "named"}, {"serverUrl": "https://*.example.com/*"}],
		"deniedMcpServers": [{"serverCommand": ["npx", "bad"]}]}`)
	c := &config.Config{Dir: m.Project, Servers: map[string]config.Server{
		"good": {Command: "npx", Args: []string{"good"}}, "barred": {Command: "npx", Args: []string{"bad"}}, "unlisted": {Command: "npx"},
		"remote": {URL: "https://API.example.com/mcp"}, "named": {URL: "https://other.test/x.example.com/mcp"},
	}}
	dropBarredServers(c)
	if got := slices.Sorted(maps.Keys(c.Servers)); !slices.Equal(got, []string{"good", "remote"}) || len(c.Problems) != 3 {
		t.Errorf("kept %q, with the problems %v", got, c.Problems)
	}
}

func TestFlagsCountAsSettings(t *testing.T) {
	m := hostfiles.New(t, Host)
	m.Write("ci.json", lists("ask", "mcp__db__c"))
	flags := []string{"claude", "--allowedTools", "Bash(git log *),mcp__db__a", "mcp__db__b mcp__db__c", "--disallowed-tools=mcp__db__b", "--settings", "ci.json", "-p", "mcp__db__d"}
	var fresh host.Cache[*rules]
	r := fresh.Get(m.Project, func(files *host.Reader, dir string) *rules { return readWithFlags(files, dir, flags) })
	for tool, want := range map[string]policy.Ruling{"a": {Verdict: policy.Allow}, "b": {Verdict: policy.Deny}, "c": {Verdict: policy.Ask}, "d": {Verdict: policy.Ask, ByDefault: true}} {
		if got := r.Judge(hostfiles.DB(tool)); got.Verdict != want.Verdict || got.ByDefault != want.ByDefault {
			t.Errorf("%s: got %+v", tool, got)
		}
	}
}

func TestRulesOnFiles(t *testing.T) {
	m := hostfiles.New(t, Host)
	m.Write(".claude/settings.json", lists("deny", "Read(./.env)", "Read(/secrets/**)", "Read(~/.ssh/**)", "Read(/"+filepath.ToSlash(m.Path("~/vault"))+")"))
	for _, path := range []string{".env", "deep/.env", "secrets/a", m.Path("~/.ssh/id"), m.Path("~/vault/a")} {
		m.Want(policy.Deny, hostfiles.Read(path))
	}
	m.Want("", hostfiles.Read("src/secrets/a"))
}

func TestRulesOnSkills(t *testing.T) {
	m := hostfiles.New(t, Host)
	m.Write(".claude/settings.json", object{"skillOverrides": object{"mine": userOnly}, "permissions": object{"deny": []string{"Skill(deploy *)"}}})
	m.Write("~/.claude/settings.json", object{"skillOverrides": object{"hidden": userOnly, "short": "name-only"}})
	for name, want := range map[string]policy.Verdict{"mine": policy.Deny, "deploy": policy.Deny, "hidden": policy.Deny, "short": ""} {
		m.Want(want, hostfiles.Skill(name))
	}

	// As the first release's setup left it.
	m.Write("~/.claude/settings.json", object{"skillOverrides": object{"hidden": userOnly}, "permissions": object{"allow": []string{"mcp__skillgate__*"}}})
	m.Want("", hostfiles.Skill("hidden"))
	m.Want(policy.Deny, hostfiles.Skill("mine"))
}

func TestObstacles(t *testing.T) {
	const managed = "~/etc/claude-code/managed-settings.json"
	for _, tt := range [][3]string{
		{managed, `{"permissions": {"deny": ["mcp__db__drop"]}, "deniedMcpServers": [{"serverName": "other"}]}`, ""},
		{managed, `{"allowManagedHooksOnly": true}`, "allowManagedHooksOnly"},
		{managed, `{"allowedMcpServers": [{"serverName": "db"}]}`, "allowedMcpServers"},
		{managed, `{"permissions": `, "cannot be read"},
		{"~/etc/claude-code/managed-mcp.json", `{}`, "managed-mcp.json"},
		{".claude/settings.json", `{"disableAllHooks": true}`, "disableAllHooks"},
		{"~/.claude/settings.json", `{"permissions": {"ask": ["mcp__*"]}}`, "the gateway itself"},
	} {
		m := hostfiles.New(t, Host)
		m.Write(tt[0], tt[1])
		m.WantObstacle(tt[2])
	}
}

func TestAHookThatWouldMissACallHasTheUserAsked(t *testing.T) {
	m := hostfiles.New(t, Host)
	m.Write("~/.claude/settings.json", lists("allow", "mcp__db"))
	m.Write(".claude/settings.json", `{"hooks": {"PreToolUse": [{"matcher": "mcp__db__dr.*"}, {"matcher": "mcp__.*"}, {"matcher": "*"}, {"matcher": "Edit|query"}]}}`)
	m.Want(policy.Ask, hostfiles.DB("drop"))
	m.Want(policy.Allow, hostfiles.DB("query"))
}

func TestASubagentsDefinitionWithholdsTools(t *testing.T) {
	m := hostfiles.New(t, Host)
	m.Write(".claude/agents/team/any.md", "---\nname: careful\ndisallowedTools: Write, mcp__db__drop\n---\nCare.")
	m.Write("~/.claude/agents/a.md", "---\nname: offline\ndisallowedTools:\n  - mcp__db\n---\nStay.")
	for _, tt := range [][3]string{{"careful", "drop", "deny"}, {"careful", "query", "allow"}, {"offline", "query", "deny"}, {"other", "drop", "allow"}} {
		p := host.Pending{Use: hostfiles.DB(tt[1]), Ruling: policy.Ruling{Verdict: policy.Allow}}
		p.Dir = m.Project
		p.Fields.Set("agent_type", wire.Quote(tt[0]))
		if got := settle(p); string(got.Verdict) != tt[2] {
			t.Errorf("%q: got %+v", tt, got)
		}
	}
}
