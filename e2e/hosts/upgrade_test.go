package hosts

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

// archive returns the files in an archive of testdata, each of which follows a line "-- path --".
func archive(t *testing.T, name string) map[string]string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, file := range strings.Split("\n"+strings.TrimSuffix(string(text), "\n"), "\n-- ")[1:] {
		path, content, _ := strings.Cut(file, " --\n")
		files[path] = content + "\n"
	}
	return files
}

// unpack writes an archive into the home folder, for which its files have a placeholder.
func (m machine) unpack(name string) {
	for path, content := range archive(m.t, name) {
		m.Write("~/"+path, strings.ReplaceAll(content, "/tmp/HOME", m.Home))
	}
}

// setUpByFirstRelease returns a machine with the files that the first release's setup
// wrote for seven hosts, and a snapshot of it from before that.
func setUpByFirstRelease(t *testing.T) (machine, map[string]string) {
	if runtime.GOOS != "linux" {
		t.Skip("the files are where Linux has them")
	}
	t.Parallel()
	m := newMachine(t)
	m.write("~/bin/notes", "#!/bin/sh\nexec SERVER TOOLS\n")
	if err := os.Chmod(m.Path("~/bin/notes"), 0o755); err != nil {
		t.Fatal(err)
	}
	m.unpack("first-release/before.txtar")
	m.git(m.Dir, ".mcp.json")
	before := m.snapshot()
	m.unpack("first-release/after.txtar")
	return m, before
}

var sevenHosts = []string{"claude", "codex", "opencode", "gemini", "cursor", "vscode", "crush"}

func TestFirstReleasesSetupIsUndone(t *testing.T) {
	m, before := setUpByFirstRelease(t)
	testenv.Lacks(t, m.OK("setup", "--undo", "--yes"), "left for you")
	m.wantUnchanged(before, "undo")
}

func TestFirstReleasesSetupIsBroughtUpToDate(t *testing.T) {
	testenv.Slow(t)
	m, before := setUpByFirstRelease(t)
	for _, host := range sevenHosts {
		if !m.offers(host, "notes__read_note") || m.offers(host, "notes__delete_note") != (host == "vscode") {
			t.Errorf("%s does not work as it was set up", host)
		}
	}
	testenv.Contains(t, m.OK("status"), "drop the copies of Codex's rules")

	m.OK(append([]string{"setup", "--yes"}, sevenHosts...)...)
	testenv.Lacks(t, m.Read(ownConfig), "permissions", "excludeTools", "disabledSkills", "team")
	testenv.Lacks(t, m.Read("~/.claude/settings.json"), "mcp__skillgate__*", "user-invocable-only", "/tmp/OLD")
	testenv.Lacks(t, m.Read("~/.config/opencode/opencode.json")+m.Read("~/.config/crush/crush.json"), "skillgate_")
	testenv.Lacks(t, m.Read("~/.config/Code/User/mcp.json"), "workspaceFolder")
	m.wantSetting(`"name-only"`, "~/.claude/settings.json", "skillOverrides", "plain")
	m.wantSetting(`{"private-*": "deny"}`, "~/.config/opencode/opencode.json", "permission", "skill")
	if policies, _ := filepath.Glob(m.Path("~/.gemini/policies/*")); len(policies) != 1 {
		t.Errorf("Gemini CLI has the policies %q", policies)
	}
	for host, want := range map[string]string{
		"claude":   "read:allow write:ask share:ask delete:deny",
		"codex":    "read:allow write:ask share:allow delete:deny",
		"opencode": "read:allow write:ask share:allow delete:deny",
		"gemini":   "read:allow write:allow share:allow delete:deny",
		"cursor":   "read:ask write:ask share:ask delete:deny",
		"crush":    "read:allow write:ask share:ask delete:deny",
	} {
		m.wantVerdicts(want, host, "notes")
	}
	m.wantVerdicts("read:ask write:ask share:ask delete:ask", "claude", "team")

	upToDate := m.snapshot()
	m.OK(append([]string{"setup"}, sevenHosts...)...)
	m.wantUnchanged(upToDate, "a further run")
	testenv.Lacks(t, m.OK("setup", "--undo", "--yes"), "left for you")
	m.wantUnchanged(before, "undo")
}

func TestInterruptedUpgradeIsFinished(t *testing.T) {
	testenv.Slow(t)
	m, before := setUpByFirstRelease(t)
	const journal = "~/.local/state/skillgate/setup.json"
	old := m.Read(codexFile)
	testenv.Contains(t, m.OK("setup", "--yes", "codex"), "With 3 tools")
	// As it is after Skillgate's configuration has been written, and nothing else.
	m.Write(codexFile, old)
	m.Write(journal, strings.ReplaceAll(m.Read(journal), `"upgraded": true,`, ""))

	m.OK("setup", "--yes", "codex")
	m.wantVerdicts("read:allow write:ask share:allow delete:deny", "codex", "notes")
	m.OK("setup", "--undo", "--yes")
	m.wantUnchanged(before, "undo")
}
