package hosts

import (
	"runtime"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

const secret = "s3cr3t-value"

func TestClaudeCode(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	m := newMachine(t)
	m.Setenv("NOTES_TOKEN", "from-environment")
	m.write("~/.claude.json", `{
  "numStartups": 12,
  "mcpServers": {
    "notes": {"type": "stdio", "command": "SERVER", "args": ["TOOLS"], "env": {"KEY": "`+secret+`", "TOKEN": "${NOTES_TOKEN}"}},
    "helped": {"type": "http", "url": "http://127.0.0.1:1/mcp", "headersHelper": "get-token"},
    "guarded": {"command": "SERVER"},
    "lined": {"command": "npx -y some-server"}
  },
  "projects": {
    "PROJECT": {"hasTrustDialogAccepted": true, "mcpServers": {"local": {"command": "SERVER", "args": ["TOOLS"]}}},
    "PROJECT-other": {"disabledMcpServers": ["notes"]}
  }
}`)
	m.Write("~/.claude/settings.json", `{
  "permissions": {"allow": ["mcp__notes__read_note", "mcp__local", "*"], "ask": ["mcp__local__write_*"], "deny": ["mcp__*__delete_note", "Skill(forbidden *)"]},
  "hooks": {"PreToolUse": [{"matcher": "mcp__guarded__.*", "hooks": [{"type": "command", "command": "audit"}]}]}
}`)
	m.Write(".claude/settings.local.json", `{"enabledMcpjsonServers": ["team"], "permissions": {"deny": ["mcp__notes__share_note"]}}`)
	m.write(".mcp.json", `{"mcpServers": {"team": {"command": "SERVER", "args": ["TOOLS"]}, "stranger": {"command": "SERVER"}}}`)
	m.skill("~/.claude/skills", "plain", "description: A plain skill", "Do it.")
	m.skill("~/.claude/skills", "forked", "description: Runs apart\ncontext: fork", "Do it.")
	m.skill("~/.claude/skills", "forbidden", "description: Not for the model", "Do it.")

	out := m.setUp("claude")
	testenv.Contains(t, out, "move notes", `helped stays in the host: the gateway has nothing like its setting "headersHelper"`,
		"guarded stays in the host: a hook", "lined stays", "it is not approved")
	testenv.Lacks(t, out, secret, "from-environment")
	m.wantSetting(`{"KEY": "`+secret+`", "TOKEN": "${NOTES_TOKEN}"}`, ownConfig, "hosts", "claude", "mcpServers", "notes", "env")
	m.wantSetting("", "~/.claude.json", "mcpServers", "notes")
	m.wantSetting("true", "~/.claude.json", "mcpServers", "skillgate", "alwaysLoad")
	m.wantSetting(`"name-only"`, "~/.claude/settings.json", "skillOverrides", "plain")
	m.wantSetting("", ownConfig, "hosts", "claude", "permissions")
	testenv.Contains(t, m.Read("~/.claude/settings.json"), `"mcp__skillgate__capability_catalog"`, "UserPromptSubmit", "StopFailure", "audit")

	m.wantVerdicts("read:allow write:ask share:deny delete:deny", "claude", "notes")
	m.wantVerdicts("read:allow write:ask share:allow delete:deny", "claude", "local")
	m.wantVerdicts("read:ask write:ask share:ask delete:deny", "claude", "team")
	m.wantVerdicts("read:deny write:deny share:deny delete:deny", "codex", "notes")
	m.wantLoadable("claude", map[string]bool{"plain": true, "forbidden": false})

	project := m.Dir
	m.Write(project+"-other/README", "")
	m.Dir = project + "-other"
	m.wantVerdicts("read:deny write:deny share:deny delete:deny", "claude", "notes")
	m.Dir = m.Home
	m.wantVerdicts("read:allow write:ask share:ask delete:deny", "claude", "notes")
	m.wantVerdicts("read:deny write:deny share:deny delete:deny", "claude", "local")
}

func TestCodex(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	m := newMachine(t)
	url, _ := testenv.FakeURL(t, "-header", "Authorization: Bearer "+secret, "-tools", m.Write("~/tools.json", serverTools))
	m.Setenv("DOCS_TOKEN", secret)
	m.write("~/.codex/config.toml", `# my settings
model = "m"

# the notebook
[mcp_servers.notes]
command = "SERVER"
args = ["TOOLS", "-instructions=${not a variable}"]
env_vars = ["NOTES_TOKEN"]
disabled_tools = ["delete_note"]
tool_timeout_sec = 900

[mcp_servers.notes.tools.share_note]
approval_mode = "approve"

[mcp_servers.strict]
command = "SERVER"
args = ["TOOLS"]
default_tools_approval_mode = "prompt"
tools.write_note.approval_mode = "approve"

[mcp_servers.docs]
url = "`+url+`/mcp"
bearer_token_env_var = "DOCS_TOKEN"
default_tools_approval_mode = "approve"

[mcp_servers.off]
command = "SERVER"
enabled = false

[mcp_servers.layered]
command = "SERVER"
args = ["TOOLS"]

[[skills.config]]
name = "unwanted"
enabled = false

[projects."PROJECT"]
trust_level = "trusted"
`)
	m.write(".codex/config.toml", "mcp_servers.layered.enabled = false\nmcp_servers.here = { command = \"SERVER\", args = [\"TOOLS\"] }\n")
	m.skill(".codex/skills", "wanted", "description: Wanted", "Do it.")
	m.skill("~/.codex/skills/.system", "bundled", "description: Comes with Codex", "Do it.")
	m.skill("~/.agents/skills", "unwanted", "description: Unwanted", "Do it.")

	out := m.setUp("codex")
	testenv.Contains(t, out, "off stays in the host: it is switched off", "move layered", "/hooks")
	testenv.Lacks(t, out+m.Read(ownConfig), secret)
	testenv.Contains(t, m.Read("~/.codex/config.toml"), "# my settings", "# the notebook")
	m.wantSetting("false", "~/.codex/config.toml", "mcp_servers", "notes", "enabled")
	m.wantSetting("", ownConfig, "hosts", "codex", "mcpServers", "notes", "excludeTools")
	m.wantSetting(`["SELESAI_CAPABILITY_GATEWAY", "DOCS_TOKEN", "NOTES_TOKEN", "SKILLGATE_SYSTEM_ROOT"]`, "~/.codex/config.toml", "mcp_servers", "skillgate", "env_vars")
	m.wantSetting("900", "~/.codex/config.toml", "mcp_servers", "skillgate", "tool_timeout_sec")
	m.wantSetting(`["DOCS_TOKEN", "NOTES_TOKEN"]`, ownConfig, "hosts", "codex", "withholdEnv")

	m.wantVerdicts("read:allow write:ask share:allow delete:deny", "codex", "notes")
	m.wantVerdicts("read:ask write:allow share:ask delete:ask", "codex", "strict")
	m.wantVerdicts("read:allow write:allow share:allow delete:allow", "codex", "docs")
	m.wantVerdicts("read:allow write:ask share:ask delete:ask", "codex", "here")
	m.wantVerdicts("read:deny write:deny share:deny delete:deny", "codex", "layered")
	m.wantLoadable("codex", map[string]bool{"wanted": true, "bundled": true, "unwanted": false})
}

func TestOpenCode(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	m := newMachine(t)
	const file = "~/.config/opencode/opencode.jsonc"
	m.write(file, `{
	// servers
	"mcp": {
		"notes": {"type": "local", "command": ["SERVER", "TOOLS"], "environment": {"A": "{env:A}", "B": "${B}"}},
		"only": {"type": "local", "command": ["SERVER", "TOOLS"]},
		"filed": {"type": "local", "command": ["SERVER"], "environment": {"KEY": "{file:~/`+secret+`}"}},
	},
	"tools": {"only*": false},
	"permission": {"notes_write_*": "ask", "*_delete_note": "deny", "only_read_note": "allow", "skill": {"private-*": "deny"}},
}`)
	m.skill("~/.config/opencode/skills", "private-diary", "description: Private", "Do it.")

	out := m.setUp("opencode")
	testenv.Contains(t, out, "filed stays in the host: only the host can fill in its {file", "OpenCode keeps its skill index")
	testenv.Lacks(t, out, secret)
	m.wantSetting(`{"A": "${A:-}", "B": "$${B}"}`, ownConfig, "hosts", "opencode", "mcpServers", "notes", "env")
	m.wantSetting("false", file, "mcp", "skillgate", "codemode")
	testenv.Lacks(t, m.setting(file, "permission"), "skillgate")
	m.wantVerdicts("read:allow write:ask share:allow delete:deny", "opencode", "notes")
	m.wantVerdicts("read:allow write:deny share:deny delete:deny", "opencode", "only")
	m.wantLoadable("opencode", map[string]bool{"private-diary": false})
}

func TestGeminiCLI(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	m := newMachine(t)
	m.write("~/.gemini/settings.json", `{
  "mcpServers": {
    "notes": {"command": "SERVER", "args": ["TOOLS"], "trust": true, "excludeTools": ["delete_note"], "env": {"T": "$NOTES_TOKEN"}},
    "plain": {"command": "SERVER", "args": ["TOOLS"]},
    "unsure": {"command": "SERVER", "args": ["${UNSET}"]},
    "picky": {"command": "SERVER", "args": ["TOOLS"]}
  }
}`)
	m.Write("~/.gemini/policies/mine.toml", `
[[rule]]
mcpName = "notes"
toolName = "write_note"
decision = "ask_user"
priority = 500

[[rule]]
toolName = ["mcp_plain_share_note"]
decision = "deny"
priority = 10

[[rule]]
mcpName = "picky"
toolName = "*"
subagent = "helper"
decision = "deny"
priority = 10
`)
	m.write(".gemini/settings.json", `{"mcpServers": {"stranger": {"command": "SERVER"}}}`)

	out := m.setUp("gemini")
	testenv.Contains(t, out, "picky stays", "unsure stays", "does not trust this project")
	m.wantSetting(`"${NOTES_TOKEN}"`, "~/.gemini/settings.json", "mcpServers", "skillgate", "env", "NOTES_TOKEN")
	m.wantSetting("", "~/.gemini/settings.json", "mcpServers", "skillgate", "trust")
	m.wantSetting("false", "~/.gemini/mcp-server-enablement.json", "notes", "enabled")
	testenv.Contains(t, m.Read("~/.gemini/policies/skillgate.toml"), "capability_catalog")
	m.wantVerdicts("read:allow write:ask share:allow delete:deny", "gemini", "notes")
	m.wantVerdicts("read:ask write:ask share:deny delete:ask", "gemini", "plain")
}

func TestCursor(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	m := newMachine(t)
	m.write("~/.cursor/mcp.json", `{"mcpServers": {
		"notes": {"command": "SERVER", "args": ["TOOLS"], "env": {"T": "${env:T}"}},
		"roaming": {"command": "SERVER", "args": ["${workspaceFolder}"]},
		"signed": {"url": "http://127.0.0.1:1/mcp", "auth": {"CLIENT_ID": "x"}}
	}}`)
	m.Write(".env", "KEY="+secret)
	m.write(".cursor/mcp.json", `{"mcpServers": {"here": {"type": "stdio", "command": "SERVER", "args": ["TOOLS"], "envFile": "${workspaceFolder}/.env"}}}`)
	m.Write("~/.cursor/permissions.json", `{"mcpAllowlist": ["notes:read_*", "here:*"]}`)
	m.Write("~/.cursor/cli-config.json", `{"permissions": {"deny": ["Mcp(*:delete_note)"]}}`)

	testenv.Contains(t, m.setUp("cursor"), "move roaming")
	m.wantSetting(`{"clientId": "x"}`, ownConfig, "hosts", "cursor", "mcpServers", "signed", "oauth")
	m.wantSetting(`["serve", "--host", "cursor", "--dir", "${workspaceFolder}"]`, "~/.cursor/mcp.json", "mcpServers", "skillgate", "args")
	m.wantSetting("1", "~/.cursor/hooks.json", "version")
	testenv.Contains(t, m.setting("~/.cursor/hooks.json", "hooks", "beforeSubmitPrompt"), "hook cursor")
	testenv.Contains(t, m.Read("~/.cursor/permissions.json"), `"skillgate:*"`)
	m.wantVerdicts("read:allow write:ask share:ask delete:deny", "cursor", "notes")
	m.wantVerdicts("read:allow write:allow share:allow delete:deny", "cursor", "here")
}

func TestVSCode(t *testing.T) {
	testenv.Slow(t)
	if runtime.GOOS != "linux" {
		t.Skip("the profile is elsewhere")
	}
	t.Parallel()
	m := newMachine(t)
	const profile = "~/.config/Code/User/mcp.json"
	m.write("~/.copilot/mcp-config.json", `{"mcpServers": {"notes": {"type": "local", "command": "SERVER", "args": ["TOOLS"], "tools": ["read_note"]}}}`)
	m.write(profile, `{
		"inputs": [{"id": "key", "type": "promptString", "password": true}],
		"servers": {
			"old": {"type": "stdio", "command": "SERVER", "args": ["TOOLS"]},
			"prompted": {"type": "stdio", "command": "SERVER", "env": {"KEY": "${input:key}"}}
		}
	}`)

	testenv.Contains(t, m.setUp("vscode"), "prompted stays in the host: only the host can fill in its ${input")
	m.wantSetting(`["*"]`, "~/.copilot/mcp-config.json", "mcpServers", "skillgate", "tools")
	m.wantSetting(`["serve", "--host", "vscode"]`, profile, "servers", "skillgate", "args") // a window may have no folder
	testenv.Contains(t, m.setting("~/.copilot/hooks/skillgate.json", "hooks", "Stop"), "hook vscode")
	m.wantVerdicts("read:allow write:deny share:deny delete:deny", "vscode", "notes")
	m.wantVerdicts("read:allow write:ask share:ask delete:ask", "vscode", "old")
}

func TestCrush(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	m := newMachine(t)
	const file = "~/elsewhere/crush.json"
	m.Setenv("CRUSH_GLOBAL_CONFIG", m.Path("~/elsewhere"))
	m.write(file, `{
  "mcp": {
    "notes": {"type": "stdio", "command": "SERVER", "args": ["TOOLS"], "disabled_tools": ["delete_note"], "env": {"T": "$T"}},
    "scripted": {"type": "stdio", "command": "SERVER", "env": {"T": "$(touch PROJECT/evaluated)"}}
  },
  "permissions": {"allowed_tools": ["view", "mcp_notes_read_note"]},
  "options": {"disabled_skills": ["unwanted"]}
}`)
	m.skill("~/.agents/skills", "wanted", "description: Wanted", "Do it.")
	m.skill("~/.agents/skills", "unwanted", "description: Unwanted", "Do it.")
	m.skill(".cursor/skills", "borrowed", "description: Borrowed", "Do it.")
	m.Write("~/.agents/skills/empty/SKILL.md", "")

	testenv.Contains(t, m.setUp("crush"), "which the gateway cannot load", "scripted stays in the host: only the host can fill in its $(")
	testenv.Contains(t, m.setting(file, "hooks", "PreToolUse"), "hook crush")
	m.wantVerdicts("read:allow write:ask share:ask delete:deny", "crush", "notes")
	m.wantSetting(`["unwanted", "borrowed", "wanted"]`, file, "options", "disabled_skills")
	m.wantSetting(`["unwanted"]`, ownConfig, "hosts", "crush", "disabledSkills")
	testenv.Contains(t, m.OK("list", "--host", "crush"), "borrowed")

	m.Write("~/elsewhere/crushrc", "mcp add x")
	if r := m.Run("setup", "--yes", "crush"); r.Status != 1 {
		t.Errorf("with a crushrc: %+v", r)
	}
}
