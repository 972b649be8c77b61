package manage_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestNearerFileLiftsNoTrustedRule(t *testing.T) {
	e := withDB(t)
	e.Write(".skillgate.json", `{"permissions": {"deny": ["db__echo"]}}`)
	e.OK("trust", "--yes")
	e.Write("sub/.skillgate.json", `{}`)
	refused(t, e, "--dir", "sub", "db__echo")
	e.OK("call", "--dir", "sub", "db__sleep")

	e.Write("sub/.skillgate.json", `{"permissions": {"deny": ["db__sleep"], "allow": ["db__echo"]}}`)
	e.OK("trust", "--yes", "--dir", "sub")
	refused(t, e, "--dir", "sub", "db__echo")
	if err := os.Remove(e.Path("sub/.skillgate.json")); err != nil {
		t.Fatal(err)
	}
	refused(t, e, "--dir", "sub", "db__sleep")

	e.OK("trust", "--yes", "--dir", "sub")
	e.OK("call", "--dir", "sub", "db__sleep")
}

func TestEditLiftsNoRuleOfAnyScope(t *testing.T) {
	testenv.Slow(t)
	for name, scope := range map[string]string{
		"host":    `{"hosts": {"claude": {"permissions": {"deny": ["db__echo"]}}}}`,
		"folder":  `{"projects": {"sub": {"Permissions": {"ask": ["db__*"]}}}}`,
		"default": `{"hosts": {"claude": {"projects": {".": {"permissions": {"default": "deny"}}}}}}`,
		"off":     `{"mcpServers": {"db": {"disabled": true}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			e := withDB(t)
			e.Write("~/.claude/settings.json", `{"permissions": {"allow": ["mcp__db"]}}`)
			e.Write("sub/file", "")
			call := []string{"--host", "claude", "--dir", "sub", "db__echo"}
			e.OK(append([]string{"call"}, call...)...)
			e.Write(".skillgate.json", scope)
			e.OK("trust", "--yes")
			e.Write(".skillgate.json", `{}`)
			refused(t, e, call...)
		})
	}
}

func TestWorktreeKeepsItsCheckoutsRules(t *testing.T) {
	e := testenv.New(t)
	e.Configure(object{"projects": object{e.Dir: object{"mcpServers": object{"db": testenv.Fake(t)}}}})
	e.Write(".skillgate.json", `{"permissions": {"deny": ["db__echo"]}}`)
	e.OK("trust", "--yes")

	worktree := filepath.Dir(e.Write("~/feature/.git", "gitdir: "+e.Path(".git/worktrees/feature")+"\n"))
	refused(t, e, "--dir", worktree, "db__sleep") // the repository does not know it yet
	e.Write(".git/worktrees/feature/gitdir", e.Path("~/feature/.git")+"\n")
	e.OK("call", "--dir", worktree, "db__sleep")
	refused(t, e, "--dir", worktree, "db__echo")
}

func TestTrustRecordHoldsNoSecret(t *testing.T) {
	e := testenv.New(t)
	e.Write(".skillgate.json", `{"hosts": {"codex": {"mcpServers": {"a": {"command": "x", "env": {"KEY": "open-sesame"}}}}}}`)
	e.OK("trust", "--yes")
	testenv.Lacks(t, e.Read("~/.local/state/skillgate/trust.json"), "open-sesame")

	e.Write(".skillgate.json", `{"users": {"ann": {}}}`)
	ends(t, e.Run("trust", "--yes"), 1, ".skillgate.json:1", "not in a project's")
}

// The fixtures were written by the first release's trust and setup.
func TestWhatTheFirstReleaseStoredOpens(t *testing.T) {
	e := testenv.New(t)
	e.Setenv("FAKE", fakeProgram(t))
	placeholders := strings.NewReplacer(`"$PROJECT"`, string(wire.Quote(e.Dir)), `"$SERVER"`, string(wire.Quote(fakeProgram(t))))
	install := func(fixture, path string) {
		content, err := os.ReadFile(filepath.Join("testdata", "first-release", fixture))
		if err != nil {
			t.Fatal(err)
		}
		e.Write(path, placeholders.Replace(string(content)))
	}
	install("config.json", userFile)
	install("trust.json", "~/.local/state/skillgate/trust.json")

	// Changed before the upgrade, a project keeps the rules that were on record.
	e.Write(".skillgate.json", `{}`)
	testenv.Contains(t, e.OK("permissions"), "deny", "db__fail", "ask", "db__sleep")

	install("project.json", ".skillgate.json")
	testenv.Contains(t, e.OK("list"), "db__inspect")
	ends(t, e.Run("trust"), 0, "is trusted")
	testenv.Contains(t, e.OK("mcp", "list", "--host", "claude"), "db ", "local ", "notes ")
	testenv.Contains(t, e.OK("permissions", "--host", "claude"), "notes__*", "notes__delete_entities", "local__read_graph")

	// Changed after it, the project keeps its host's rules too.
	e.Write(".skillgate.json", `{}`)
	testenv.Contains(t, e.OK("permissions", "--host", "claude"), "db__echo", "db__fail")
}
