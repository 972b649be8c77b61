package codex

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/testenv"
	"github.com/skillgate/skillgate/internal/testenv/hostfiles"
)

func TestRulesAgreeWithAModelOfCodex(t *testing.T) {
	m := hostfiles.New(t, Host)
	m.Worktree("~/tree")
	approvalModes := []string{`"auto"`, `"prompt"`, `"writes"`, `"approve"`}
	choices := map[string][]string{
		"disabled_tools": {`["drop"]`, `[]`}, "enabled_tools": {`["query"]`, `["query", "drop"]`},
		"default_tools_approval_mode": approvalModes, "tools.drop.approval_mode": approvalModes,
	}
	hints := []string{`{}`, `{"readOnlyHint":true}`, `{"readOnlyHint":true,"destructiveHint":true}`, `{"destructiveHint":false}`, `{"destructiveHint":false,"openWorldHint":false}`}

	testenv.Property(t, func(t *rapid.T) {
		trusted := rapid.Bool().Draw(t, "trusted")
		dir := rapid.SampledFrom([]string{".", "sub", "~/tree", "~/elsewhere"}).Draw(t, "dir")
		merged := map[string]string{}
		entry := func(counts bool) string {
			text := "[mcp_servers.db]\n"
			for _, key := range slices.Sorted(maps.Keys(choices)) {
				if rapid.IntRange(0, 2).Draw(t, "has "+key) == 1 {
					value := rapid.SampledFrom(choices[key]).Draw(t, key)
					text += key + " = " + value + "\n"
					if counts {
						merged[key] = value
					}
				}
			}
			return text
		}
		level := map[bool]string{true: "trusted", false: "untrusted"}[trusted]
		m.Write("~/.codex/config.toml", entry(true)+fmt.Sprintf("command = \"db\"\nenabled = false\n[projects.%q]\ntrust_level = %q\n", m.Project, level))
		m.Write(".codex/config.toml", entry(trusted && (dir == "." || dir == "sub")))
		m.Write("~/tree/.codex/config.toml", entry(trusted && dir == "~/tree"))

		hint := rapid.IntRange(0, len(hints)-1).Draw(t, "hints")
		use := hostfiles.DB("drop")
		use.Dir = dir
		use.Definition = []byte(`{"annotations":` + hints[hint] + `}`)
		use.Mode = rapid.SampledFrom([]string{"", "default," + fullAccess, "bypassPermissions,read-only", "bypassPermissions," + fullAccess}).Draw(t, "mode")

		approval := cmp.Or(merged["tools.drop.approval_mode"], merged["default_tools_approval_mode"], `"auto"`)
		runsWith := map[string][]int{`"approve"`: {0, 1, 2, 3, 4}, `"writes"`: {1, 2}, `"auto"`: {1, 4}}
		want := policy.Ask
		if merged["disabled_tools"] == `["drop"]` || merged["enabled_tools"] == `["query"]` {
			want = policy.Deny
		} else if use.Mode == "bypassPermissions,"+fullAccess || slices.Contains(runsWith[approval], hint) {
			want = policy.Allow
		}
		if got := m.Judge(use); got.Verdict != want || got.Yields {
			t.Fatalf("got %+v, want %s", got, want)
		}
	})
}

func TestServersSkillsAndFiles(t *testing.T) {
	m := hostfiles.New(t, Host)
	m.Write("~/.codex/config.toml", fmt.Sprintf(`default_permissions = "mine"
skills.config = [{path = "/skills/deploy/SKILL.md", enabled = false}, {name = "review", enabled = true}]
permissions.mine.filesystem = {":workspace_roots" = {"." = "write", "**/*.env" = "deny"}}
projects.%q.trust_level = "trusted"
[mcp_servers.db]
command = "db"
enabled = false
`, m.Project))
	m.Want("", hostfiles.Server("db"))
	m.Want(policy.Deny, hostfiles.Skill("deploy"))
	m.Want("", hostfiles.Skill("review"))
	m.Want(policy.Deny, hostfiles.Read("deep/prod.env"))
	m.Want("", hostfiles.Read("main.go"))
	if got := m.Judge(hostfiles.Call("stranger", "drop", "{}")); !got.Yields {
		t.Errorf("a server that Codex does not know got %+v", got)
	}

	m.Write(".codex/config.toml", "\n[mcp_servers.db]\nenabled = false\n")
	if got := m.Judge(hostfiles.Server("db")); got.Verdict != policy.Deny || got.Line != 3 {
		t.Errorf("got %+v", got)
	}
	m.WantObstacle("")
	m.Write("~/etc/codex/requirements.toml", "[mcp_servers.db.identity]\ncommand = \"db\"\n")
	m.WantObstacle("requirements.toml")
	m.Want(policy.Deny, hostfiles.Server("stranger"))
}

func TestFlagsCountAsSettings(t *testing.T) {
	m := hostfiles.New(t, Host)
	m.Write("~/.codex/ci.config.toml", "mcp_servers.db.disabled_tools = [\"drop\"]\n")
	for flags, want := range map[string]policy.Verdict{
		"exec":                 policy.Ask,
		"--yolo":               policy.Allow,
		"--yolo -a on-request": policy.Ask,
		"--yolo --profile=ci":  policy.Deny,
		"-c mcp_servers.db.default_tools_approval_mode=approve": policy.Allow,
		`-c mcp_servers.db.enabled_tools=["query"]`:             policy.Deny,
	} {
		var fresh host.Cache[*rules]
		r := fresh.Get(m.Project, func(files *host.Reader, dir string) *rules { return readWithFlags(files, dir, strings.Fields(flags)) })
		if got := r.Judge(hostfiles.DB("drop")); got.Verdict != want {
			t.Errorf("%s: got %+v, want %s", flags, got, want)
		}
	}
}
