package permissions_test

import (
	"os"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestAFileThatTheHostHoldsBackStaysOutOfTheFileContext(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ host, file, rules string }{
		"a final star":          {"claude", ".claude/settings.json", `{"permissions":{"deny":["Read(key.txt*)"]}}`},
		"a path from the root":  {"claude", ".claude/settings.json", `{"permissions":{"deny":["Read(./secrets/**)"]}}`},
		"the same in OpenCode":  {"opencode", "opencode.json", `{"permission":{"read":{"secrets/*":"deny"}}}`},
		"Cursor's ignore file":  {"cursor", ".cursorignore", "# keys\r\nsecrets/\r\n"},
		"Gemini's, with an end": {"gemini", ".geminiignore", "*.txt\n!open.txt\n"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.skill("~/.agents/skills", "look", "description: Looks", "$FILE_CONTEXT")
			m.Write(test.file, test.rules)
			m.Write("secrets/key.txt", "hunter2")
			m.Write("sub/open.txt", "for anyone")
			shown := m.OK("show", "look", "--host", test.host, "--dir", m.Path("sub"), "--message", "see ../secrets/key.txt and open.txt")
			testenv.Contains(t, shown, "for anyone")
			testenv.Lacks(t, shown, "hunter2")
		})
	}
}

func TestAGuardHookThatArrivesLaterMakesTheToolAsk(t *testing.T) {
	t.Parallel()
	for host, guard := range map[string][2]string{
		"cursor":  {".cursor/hooks.json", `{"version":1,"hooks":{"beforeMCPExecution":[{"command":"check"}]}}`},
		"copilot": {".github/hooks/guard.json", `{"version":1,"hooks":{"preToolUse":[{"matcher":"db-drop","command":"check"}]}}`},
	} {
		t.Run(host, func(t *testing.T) {
			m := newMachine(t)
			m.Configure(fields{"mcpServers": fields{"db": m.db()}, "permissions": fields{"allow": []string{"db__*"}}})
			m.OK("setup", host, "--yes")
			m.OK("call", "db__drop", "--host", host)
			m.Write(guard[0], guard[1])
			testenv.Contains(t, m.Run("call", "db__drop", "--host", host).Stderr, "needs approval")
			if err := os.Remove(m.Path(guard[0])); err != nil {
				t.Fatal(err)
			}
			m.OK("call", "db__drop", "--host", host)
		})
	}
}
