package hosts

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

const (
	codexFile  = "~/.codex/config.toml"
	geminiFile = "~/.gemini/settings.json"

	codexNotes  = "model = \"m\"\n\n# notes\n[mcp_servers.notes]\ncommand = \"SERVER\" # why\nargs = [\"TOOLS\"]\n\n[tui]\ntheme = \"dark\"\n"
	geminiNotes = "{\n  // notes\n  \"mcpServers\": {\n    \"notes\": {\"command\": \"SERVER\", \"args\": [\"TOOLS\"]}\n  },\n  \"theme\": \"dark\"\n}\n"
)

func twoHosts(t *testing.T) machine {
	m := newMachine(t)
	m.write(codexFile, codexNotes)
	m.write(geminiFile, geminiNotes)
	return m
}

func TestFindsHostsAndAsks(t *testing.T) {
	t.Parallel()
	testenv.Contains(t, newMachine(t).Run("setup").Stderr, "found no coding agent")

	m := twoHosts(t)
	before := m.snapshot()
	r := m.Run("setup")
	testenv.Contains(t, r.Stdout, "Codex", "Gemini CLI", "move notes behind the gateway: 4 tools", "tokens a request")
	testenv.Lacks(t, r.Stdout, "Claude Code", "Cursor")
	if testenv.Contains(t, r.Stderr, "--yes"); r.Status != 1 || m.Run("setup", "emacs").Status != 2 {
		t.Errorf("exit status %d without consent, or wrong usage was not 2", r.Status)
	}
	m.wantUnchanged(before, "a run without consent")
}

func TestAllHostsFromNothing(t *testing.T) {
	t.Parallel()
	newMachine(t).setUp("claude", "codex", "opencode", "gemini", "cursor", "vscode", "crush")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write(codexFile, "\ufeff"+strings.ReplaceAll(strings.TrimSpace(codexNotes), "\n", "\r\n"))
	m.write("~/dotfiles/gemini.json", "\ufeff"+strings.ReplaceAll(geminiNotes, "\n", "\r\n"))
	m.Write("~/.gemini/GEMINI.md", "")
	if err := os.Symlink(m.Path("~/dotfiles/gemini.json"), m.Path(geminiFile)); err != nil {
		t.Skip(err)
	}
	m.setUp()
	for _, file := range []string{codexFile, "~/dotfiles/gemini.json"} {
		testenv.Contains(t, m.Read(file), "\ufeff", "skillgate", " notes\r\n")
		testenv.Lacks(t, strings.ReplaceAll(m.Read(file), "\r\n", ""), "\n")
	}
	if info, err := os.Stat(m.Path(ownConfig)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the configuration, which holds secrets, is %v, %v", info, err)
	}
}

func TestBrokenFileCostsOnlyItsHost(t *testing.T) {
	t.Parallel()
	m := twoHosts(t)
	broken := "{\n  \"key\": " + secret + "\n}"
	m.Write(geminiFile, broken)
	r := m.Run("setup", "--yes")
	testenv.Contains(t, r.Stdout, "settings.json: line 2")
	testenv.Lacks(t, r.Stdout+r.Stderr+m.Read(ownConfig), secret, "gemini\":")
	if r.Status != 1 || m.Read(geminiFile) != broken || m.setting(codexFile, "mcp_servers", "skillgate") == "" {
		t.Errorf("%+v", r)
	}

	m = twoHosts(t)
	m.Write(ownConfig, `{"permissions": {"denny": []}}`)
	before := m.snapshot()
	testenv.Contains(t, m.Run("setup", "--yes").Stdout, "config.json:1")
	m.wantUnchanged(before, "setup with a configuration that does not load")
}

func TestLaterRunMovesWhatIsNew(t *testing.T) {
	t.Parallel()
	m := twoHosts(t)
	m.OK("setup", "--yes", "codex")
	m.write(codexFile, m.Read(codexFile)+"\n[mcp_servers.more]\ncommand = \"SERVER\"\nargs = [\"TOOLS\"]\nenv_vars = [\"MORE\"]\n[mcp_servers.notes]\ncommand = \"other\"\n")
	testenv.Contains(t, m.OK("setup", "--yes", "codex"), "move more", "another server of this name")
	testenv.Contains(t, m.setting(codexFile, "mcp_servers", "skillgate", "env_vars"), "MORE")
	m.wantVerdicts("read:allow write:ask share:ask delete:ask", "codex", "more")

	// The host's own "notes" is another one now, so the first must survive somewhere.
	testenv.Contains(t, m.OK("setup", "--yes", "--undo"), `"notes"`)
	testenv.Contains(t, m.setting(codexFile, "mcp_servers"), "more", "other")
	testenv.Contains(t, m.setting(ownConfig, "hosts", "codex", "mcpServers", "notes"), "fakeserver")
}

func TestMovedBinaryIsFollowed(t *testing.T) {
	t.Parallel()
	m := twoHosts(t)
	before := m.snapshot()
	m.OK("setup", "--yes")
	link := m.Path("~/bin/skillgate")
	if err := os.Symlink(testenv.Binary(t), link); err != nil {
		t.Skip(err)
	}
	m.OK("setup", "--yes")
	for _, file := range []string{codexFile, geminiFile, "~/.codex/hooks.json"} {
		testenv.Contains(t, m.Read(file), link)
		testenv.Lacks(t, m.Read(file), testenv.Binary(t))
	}
	m.OK("setup", "--yes", "--undo")
	m.wantUnchanged(before, "undo")
}

func TestServersThatWouldBeLostStay(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	login := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer login.Close()
	m.Write("~/.config/opencode/opencode.json", `{"mcp": {"signed": {"type": "remote", "url": "`+login.URL+`"}}}`)
	m.write("opencode.json", `{"mcp": {"shared": {"type": "local", "command": ["SERVER"]}}}`)
	m.write(".opencode/opencode.json", `{"mcp": {"own": {"type": "local", "command": ["touch", "PROJECT/started"]}}}`)
	m.git(m.Dir, "opencode.json")
	testenv.Contains(t, m.setUp("opencode"), "signed stays in the host: it signs in", "is in git", "move own", "make sure that you trust own")
	if _, err := os.Stat(m.Path("started")); err == nil {
		t.Error("setup ran a project's command that no host had vouched for")
	}
}

func TestStatus(t *testing.T) {
	t.Parallel()
	m := twoHosts(t)
	m.OK("setup", "--yes", "codex")
	testenv.Contains(t, m.OK("status"), "the gateway is registered", "trust Skillgate's hooks", "run `skillgate setup gemini`")

	trust := ""
	for _, event := range []string{"user_prompt_submit", "pre_tool_use", "stop"} {
		trust += "\n[hooks.state.'" + m.Path("~/.codex/hooks.json") + ":" + event + ":0:0']\ntrusted_hash = \"sha256:0\"\n"
	}
	m.Write(codexFile, strings.Replace(m.Read(codexFile), "include_instructions = false", "", 1)+trust)
	out := m.OK("status")
	testenv.Contains(t, out, "again to replace the skill index")
	testenv.Lacks(t, out, "trust Skillgate's hooks")
}

func TestSkillsStayForbiddenOnlyIfTheUserForbadeThem(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]bool{`{"skills": {"enabled": false}}`: false, `{}`: true} {
		m := newMachine(t)
		m.Write(geminiFile, settings)
		m.OK("setup", "--yes")
		m.Write(geminiFile, strings.Replace(m.Read(geminiFile), `"mcpServers"`, `"lost"`, 1))
		m.OK("setup", "--yes")
		if got := strings.Contains(m.OK("list", "--host", "gemini"), "rust-expert"); got != want {
			t.Errorf("with %s, skills are offered: %v", settings, got)
		}
	}
}

func TestSharedProjectFileMovesForOneUser(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write("~/.claude.json", `{"projects": {"PROJECT": {"enabledMcpjsonServers": ["team"]}}}`)
	m.write(".mcp.json", `{"mcpServers": {"team": {"command": "SERVER", "args": ["TOOLS"], "autoApprove": []}}}`)
	m.git(m.Dir, ".mcp.json")
	shared := m.Read(".mcp.json")

	testenv.Contains(t, m.setUp("claude"), "move team", ".mcp.json for others")
	m.wantSetting(shared, ".mcp.json")
	m.wantSetting(`["team"]`, "~/.claude.json", "projects", filepath.ToSlash(m.Dir), "disabledMcpServers")
	m.wantVerdicts("read:ask write:ask share:ask delete:ask", "claude", "team")
	testenv.Lacks(t, m.OK("status"), "up to date", "stays in the host")

	m.Write(".mcp.json", strings.Replace(shared, `"args": [`, `"args": ["-new", `, 1))
	testenv.Contains(t, m.OK("status"), "bring team", "up to date")
	m.Dir = m.Home
	m.wantVerdicts("read:deny write:deny share:deny delete:deny", "claude", "team")
}

func TestRulesOfAProjectSetUpLaterStillHold(t *testing.T) {
	t.Parallel()
	const servers = `{"notes": {"command": "SERVER", "args": ["TOOLS"]}}`
	for _, tt := range []struct{ host, file, servers, projectFile, rules, want string }{
		{
			"claude", "~/.claude.json", `{"mcpServers": ` + servers + `}`,
			".claude/settings.json", `{"permissions": {"deny": ["mcp__notes__delete_note"]}}`, "read:ask write:ask share:ask delete:deny",
		},
		{
			"cursor", "~/.cursor/mcp.json", `{"mcpServers": ` + servers + `}`,
			".cursor/cli.json", `{"permissions": {"deny": ["Mcp(notes:delete_*)"]}}`, "read:ask write:ask share:ask delete:deny",
		},
		{
			"crush", "~/.config/crush/crush.json", `{"mcp": ` + servers + `}`,
			"crush.json", `{"options": {"disabled_tools": ["mcp_notes_delete_note"]}}`, "read:allow write:allow share:allow delete:deny",
		},
		{
			"opencode", "~/.config/opencode/opencode.json", `{"mcp": {"notes": {"type": "local", "command": ["SERVER", "TOOLS"]}}}`,
			"opencode.json", `{"permission": {"notes_delete_*": "deny", "notes_write_note": "ask"}}`, "read:allow write:allow share:allow delete:deny",
		},
	} {
		m := newMachine(t)
		m.write(tt.file, tt.servers)
		m.OK("setup", "--yes", tt.host)
		m.Write(tt.projectFile, tt.rules)
		testenv.Contains(t, m.OK("status"), "further rules for notes")
		m.OK("setup", "--yes", tt.host)
		m.wantVerdicts(tt.want, tt.host, "notes")
		if tt.host == "opencode" {
			m.wantSetting(`"ask"`, tt.projectFile, "permission", "skillgate_notes__write_note")
			m.wantSetting(`["notes__write_note"]`, ownConfig, "hosts", tt.host, "projects", m.Dir, "permissions", "native")
		}

		// A rule that the user takes out of the gateway stays out.
		m.Write(ownConfig, strings.Replace(m.Read(ownConfig), "notes__delete_", "other__delete_", 1))
		testenv.Lacks(t, m.OK("setup", tt.host), "further rules")
	}
}

func TestSetupKilledBeforeItsFirstWriteKeepsSkillsForbidden(t *testing.T) {
	t.Parallel()
	const settings = `{"skills": {"enabled": false}}`
	m := newMachine(t)
	m.Write(geminiFile, settings)
	m.OK("setup", "--yes")
	m.Write(geminiFile, settings) // only the record of the edits is left
	m.Write(ownConfig, "{}")
	m.OK("setup", "--yes")
	testenv.Lacks(t, m.OK("list", "--host", "gemini"), "rust-expert")
}

func TestSkillThatComesToNeedItsHostGoesBack(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	before := m.snapshot()
	m.skill(".claude/skills", "deploy", "description: Deploys", "Do it.")
	m.OK("setup", "--yes", "claude")
	m.skill(".claude/skills", "deploy", "description: Deploys\ncontext: fork", "Do it.")
	m.OK("setup", "--yes", "claude")
	m.wantSetting("", "~/.claude/settings.json", "skillOverrides", "deploy")
	testenv.Lacks(t, m.OK("list", "--host", "claude"), "deploy")
	m.wantSetting("", ownConfig, "hosts", "claude", "disabledSkills") // another project's "deploy" is not affected

	m.OK("setup", "--yes", "--undo")
	if err := os.RemoveAll(m.Path(".claude")); err != nil {
		t.Fatal(err)
	}
	m.wantUnchanged(before, "undo")
}
