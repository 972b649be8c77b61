package hosts

import (
	"os"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestUndoKeepsLaterEdits(t *testing.T) {
	t.Parallel()
	m := twoHosts(t)
	edit := func(text string) string { return strings.Replace(text, "dark", "solarized light", 1) }
	wantCodex, wantGemini := edit(m.Read(codexFile)), edit(m.Read(geminiFile))
	m.OK("setup", "--yes")
	m.Write(codexFile, edit(m.Read(codexFile))+"\n[mcp_servers.skillgate.tools.x]\napproval_mode = \"approve\"\n")
	m.Write(geminiFile, edit(m.Read(geminiFile)))
	m.Write(ownConfig, strings.Replace(m.Read(ownConfig), "{", `{"alwaysOn": ["mine"],`, 1))

	m.OK("setup", "--undo", "--yes", "codex")
	m.wantVerdicts("read:ask write:ask share:ask delete:ask", "gemini", "notes")
	m.OK("setup", "--undo", "--yes")
	if got := m.Read(geminiFile); got != wantGemini {
		t.Errorf("got:\n%s\nwant:\n%s", got, wantGemini)
	}
	if got := m.Read(codexFile); strings.TrimSpace(got) != strings.TrimSpace(wantCodex) {
		t.Errorf("got:\n%s\nwant:\n%s", got, wantCodex)
	}
	m.wantSetting(`{"alwaysOn": ["mine"], "version": 1}`, ownConfig)
}

func TestHostsAreUndoneInAnyOrder(t *testing.T) {
	t.Parallel()
	m := twoHosts(t)
	before := m.snapshot()
	for _, args := range [][]string{{"codex"}, {"gemini"}, {"--undo", "codex"}, {"--undo", "gemini"}} {
		m.OK(append([]string{"setup", "--yes"}, args...)...)
	}
	m.wantUnchanged(before, "undoing each")
}

// An interruption leaves the first files written and the rest as they were.
func TestInterruptedSetupLosesNothing(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	order := []string{ownConfig, codexFile, "~/.codex/hooks.json"}
	for written := range order {
		for _, then := range [][]string{{"--undo"}, {}} {
			m := newMachine(t)
			m.write(codexFile, codexNotes)
			m.Write(ownConfig, "{\n  \"hosts\": {}\n}\n")
			m.Write("~/.codex/hooks.json", "{}")
			before, originals := m.snapshot(), map[string]string{}
			for _, file := range order[written:] {
				originals[file] = m.Read(file)
			}
			m.OK("setup", "--yes")
			complete := m.snapshot()
			for file, text := range originals {
				m.Write(file, text)
			}

			m.OK(append([]string{"setup", "--yes"}, then...)...)
			if len(then) == 0 {
				m.wantUnchanged(complete, "finishing")
				m.OK("setup", "--yes", "--undo")
			}
			m.wantUnchanged(before, "undo")
		}
	}
}

func TestUndoNamesTheRulesThatCannotGoBack(t *testing.T) {
	t.Parallel()
	m := twoHosts(t)
	m.OK("setup", "--yes")
	rules := `{"permissions": {"deny": ["notes__delete_*", "unrelated__drop"], "ask": ["*__share_note"]},`
	m.Write(ownConfig, strings.Replace(m.Read(ownConfig), "{", rules, 1))
	out := m.OK("setup", "--undo", "--yes", "codex")
	testenv.Contains(t, out, `deny "notes__delete_*"`, `ask "*__share_note"`, "cannot go back")
	testenv.Lacks(t, out, "unrelated")
}

func TestUndoAfterTheProjectWasRenamed(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write(".cursor/mcp.json", `{"mcpServers": {"notes": {"command": "SERVER", "env": {"KEY": "`+secret+`"}}}}`)
	m.OK("setup", "--yes", "cursor")
	old := m.Dir
	m.Dir += "-renamed"
	if err := os.Rename(old, m.Dir); err != nil {
		t.Fatal(err)
	}

	r := m.Run("setup", "--undo", "--yes")
	testenv.Contains(t, r.Stdout, `"notes" cannot go back`, "config.json, where it stays")
	testenv.Contains(t, m.Read(ownConfig), secret)
	if _, err := os.Stat(old); err == nil || r.Status != 1 {
		t.Errorf("exit status %d, and the old folder gives %v", r.Status, err)
	}
}

func TestUndoWithoutItsRecord(t *testing.T) {
	t.Parallel()
	m := twoHosts(t)
	m.OK("setup", "--yes")
	if err := os.RemoveAll(m.Path("~/.local/state")); err != nil {
		t.Fatal(err)
	}
	r := m.Run("setup", "--undo", "--yes")
	testenv.Contains(t, r.Stdout, "Codex", "Gemini CLI", "undo this by hand", "hosts.codex")
	if r.Status != 1 {
		t.Errorf("%+v", r)
	}
}
