package manage_test

import (
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestRulesByCommand(t *testing.T) {
	testenv.Slow(t)
	e := testenv.New(t)
	e.Setenv("FAKE", fakeProgram(t))
	e.Write(userFile, `{
  "mcpServers": {"db": {"command": "${FAKE}"}},
  "permissions": {
    "ask": ["db__s*"], // slow
    "default": "allow"
  }
}`)
	client := e.Serve(nil)
	runs := func(tool string) bool { return !strings.HasPrefix(client.Use(tool, `{}`), "ERROR") }
	if !runs("db__echo") {
		t.Fatal("the tool does not run before the rule")
	}

	ends(t, e.Run("permissions", "deny", "db__echo", "db__ehco"), 0, "db__echo matches 1 tool", "db__ehco matches no tool")
	testenv.Eventually(t, "the running gateway refuses", func() bool { return !runs("db__echo") })
	ends(t, e.Run("permissions", "allow", "db__sleep"), 0, "But db__sleep is asked about by db__s*", "config.json:4")
	e.OK("permissions", "allow", "db__echo")
	testenv.Eventually(t, "the running gateway allows", func() bool { return runs("db__echo") })

	var why struct {
		Verdict, Rule, File string
		Line                int
	}
	e.JSON(&why, "permissions", "why", "db__big")
	if why.Verdict != "allow" || why.File != e.Path(userFile) || why.Line != 5 {
		t.Errorf("the default: %+v", why)
	}
	ends(t, e.Run("permissions", "why", "db__bigg"), 1, "db__big")

	ends(t, e.Run("permissions", "deny", "Bash(ls"), 2, "parentheses")
	ends(t, e.Run("permissions", "remove", "db__s*", "--project"), 1, "no rule")
	e.OK("permissions", "remove", "db__s*", "db__ehco")
	testenv.Lacks(t, e.OK("permissions"), "ask", "deny")
	testenv.Contains(t, e.Read(userFile), "// slow")
}

func TestEditsForOnePersonLeaveTheOthers(t *testing.T) {
	e := withDB(t)
	e.OK("mcp", "disable", "db", "--user", "intern")
	e.OK("permissions", "deny", "db__echo", "--user", "guest")
	ends(t, e.Run("mcp", "remove", "db", "--user", "guest"), 1, "another scope")

	testenv.Contains(t, e.OK("mcp", "list", "--user", "Intern"), "off")
	testenv.Contains(t, e.OK("permissions", "why", "db__echo", "--user", "guest"), "is denied")
	e.OK("call", "db__echo")

	e.OK("mcp", "enable", "db", "--user", "intern")
	testenv.Contains(t, e.OK("permissions", "why", "db__echo", "--user", "intern"), "is allowed")
}
