package hosts

import (
	"net/http"
	"net/http/httptest"
	"os"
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
	const file = "~/.cursor/mcp.json"
	m := newMachine(t)
	m.write(file, geminiNotes)
	m.OK("setup", "--yes")
	more := `"mcpServers": {"notes": {"command": "other"}, "more": {"command": "SERVER", "args": ["TOOLS"], "env": {"A": "${env:MORE}"}},`
	m.write(file, strings.Replace(m.Read(file), `"mcpServers": {`, more, 1))
	testenv.Contains(t, m.OK("setup", "--yes"), "move more", "another server of this name")
	testenv.Contains(t, m.setting(file, "mcpServers", "skillgate", "env"), "MORE")
	m.wantVerdicts("read:ask write:ask share:ask delete:ask", "cursor", "more")

	// The host's own "notes" is another one now, so the first must survive somewhere.
	testenv.Contains(t, m.OK("setup", "--yes", "--undo"), `"notes"`)
	testenv.Contains(t, m.setting(file, "mcpServers"), "more", "other")
	testenv.Contains(t, m.setting(ownConfig, "hosts", "cursor", "mcpServers", "notes"), "fakeserver")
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
	testenv.Contains(t, m.setUp("opencode"), "signed stays in the host: it needs you to sign in", "is in git", "move own", "make sure that you trust own")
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

func TestSettingsThatAreNoPlainFileCostOnlyTheirHost(t *testing.T) {
	t.Parallel()
	for name, create := range map[string]func(path string) error{
		"folder": func(path string) error { return os.Mkdir(path, 0o755) },
		"device": func(path string) error { return os.Symlink(os.DevNull, path) },
	} {
		m := twoHosts(t)
		m.Write("~/.claude.json", "{}")
		if err := create(m.Path(".mcp.json")); err != nil {
			t.Skip(err)
		}
		r := m.Run("setup", "--yes")
		testenv.Contains(t, r.Stdout, ".mcp.json: not a regular file")
		if r.Status != 1 || !m.offers("codex", "notes__read_note") {
			t.Errorf("%s: %+v", name, r)
		}
	}
}

func TestSetupAndStatusReportOneSaving(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	for host, file := range map[string]string{"claude": "~/.claude.json", "gemini": geminiFile, "cursor": "~/.cursor/mcp.json"} {
		m := newMachine(t)
		m.write(file, geminiNotes)
		for i := range 40 {
			name, description := madeUpSkill(i)
			m.skill("~/."+host+"/skills", name, "description: "+description, "Do it.")
		}
		foretold := m.savingOf("setup", "--dry-run")
		planned := m.savingOf("setup", "--yes")
		if reported := m.savingOf("status"); foretold != planned || planned != reported {
			t.Errorf("%s: %d in a dry run, %d in setup and %d in status", host, foretold, planned, reported)
		}
		if keepsIndex := host == "cursor"; planned > 0 == keepsIndex {
			t.Errorf("%s saves %d bytes", host, planned)
		}
	}
}
