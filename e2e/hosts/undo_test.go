package hosts

import (
	"strings"
	"testing"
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
	m.wantVerdicts("read:allow write:allow share:allow delete:allow", "gemini", "notes")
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
