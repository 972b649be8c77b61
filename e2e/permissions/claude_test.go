package permissions_test

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

const claudeSettings = "~/.claude/settings.json"

// withClaude returns a machine on which Claude Code had db and these permissions, and was then set up.
func withClaude(t *testing.T, permissions fields) machine {
	testenv.Slow(t)
	t.Parallel()
	m := newMachine(t)
	m.writeJSON("~/.claude.json", fields{"mcpServers": fields{"db": m.db()}})
	m.writeJSON(claudeSettings, fields{"permissions": permissions})
	m.OK("setup", "claude", "--yes")
	return m
}

func rule(list, text string) fields { return fields{list: []string{text}} }

func (m machine) git(args ...string) {
	m.t.Helper()
	args = append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)
	if out, err := m.Program(testenv.Installed(m.t, "git"), args...).CombinedOutput(); err != nil {
		m.t.Fatalf("git %q: %v\n%s", args, err, out)
	}
}

func (m machine) worktree(dir string) machine {
	m.git("init", "-q")
	m.git("commit", "-q", "--allow-empty", "-m", "Begin")
	m.git("worktree", "add", "-q", m.Path(dir))
	return m.in(dir)
}

func TestANewCloneOrWorktreeHasItsOwnRules(t *testing.T) {
	m := withClaude(t, rule("allow", "mcp__db"))
	m.Write("~/clone/.git/HEAD", "")
	for _, place := range []machine{m.in("~/clone"), m.worktree("~/tree")} {
		place.writeJSON(".claude/settings.json", fields{"permissions": rule("deny", "mcp__db__drop")})
		s := place.session("claude")
		s.want(refused, "drop")
		s.wantWithoutHook(refused, "drop")
		s.want(runs, "insert")
	}
	m.session("claude").want(runs, "drop")
}

func TestAWorktreeHasItsMainCheckoutsLocalSettingsAndServers(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	m := newMachine(t)
	tree := m.worktree("~/tree")
	m.writeJSON("~/.claude.json", fields{"projects": fields{filepath.ToSlash(m.Dir): fields{"mcpServers": fields{"db": m.db()}}}})
	m.OK("setup", "claude", "--yes")
	m.writeJSON(".claude/settings.local.json", fields{"permissions": fields{"allow": []string{"mcp__db"}, "deny": []string{"mcp__db__drop"}}})

	s := tree.session("claude")
	s.want(runs, "insert")
	s.want(refused, "drop")
}

func TestARuleAddedLaterHoldsAtTheNextCall(t *testing.T) {
	m := withClaude(t, fields{})
	s := m.session("claude")
	for _, step := range [][2]string{{"allow", runs}, {"ask", hostAsks}, {"deny", refused}, {"allow", runs}} {
		m.edit(claudeSettings, "permissions", rule(step[0], "mcp__db__drop"))
		s.want(step[1], "drop")
	}
}

func TestAnAdministratorsRulesHold(t *testing.T) {
	m := withClaude(t, rule("allow", "mcp__db"))
	s := m.session("claude")
	for _, file := range []string{"~/etc/claude-code/managed-settings.d/10-db.json", "~/.claude/remote-settings.json"} {
		for _, settings := range []fields{{"permissions": rule("deny", "mcp__db__drop")}, {"deniedMcpServers": []any{fields{"serverName": "db"}}}} {
			m.writeJSON(file, settings)
			s.want(refused, "drop")
			s.wantWithoutHook(refused, "drop")
		}
		m.Write(file, "{}")
	}
	m.session("claude").want(runs, "drop")
}

func TestAServerStaysWhereManagedRulesCannotBeFollowed(t *testing.T) {
	t.Parallel()
	files := map[string]string{"~/etc/claude-code/managed-settings.d/hooks.json": `{"allowManagedHooksOnly": true}`}
	if runtime.GOOS != "windows" {
		files["~/Library/Managed Preferences/com.anthropic.claudecode.plist"] = "bplist00"
	}
	for file, content := range files {
		m := newMachine(t)
		m.writeJSON("~/.claude.json", fields{"mcpServers": fields{"db": m.db()}})
		m.Write(file, content)
		r := m.Run("setup", "claude", "--yes")
		testenv.Contains(t, r.Stdout+r.Stderr, filepath.Base(file))
		testenv.Contains(t, m.Read("~/.claude.json"), "db.json")
	}
}

func TestTheModeOfEachCallDecides(t *testing.T) {
	m := withClaude(t, fields{"defaultMode": "bypassPermissions"})
	s := m.session("claude")
	s.inMode("bypassPermissions").prompt("hello")
	for _, step := range [][2]string{{"bypassPermissions", runs}, {"default", hostAsks}, {"acceptEdits", hostAsks}, {"dontAsk", refused}, {"plan", refused}} {
		s.inMode(step[0]).want(step[1], "drop")
	}
	s.inMode("bypassPermissions").want(runs, "drop")
	s.wantWithoutHook(gatewayAsks, "drop")
}

func TestAutoModeIsLeftToItsClassifier(t *testing.T) {
	m := withClaude(t, rule("ask", "mcp__db__drop"))
	s := m.session("claude").inMode("auto")
	if answer := s.beforeTool("mcp__skillgate__capability_call", fields{"name": "db__update"}); answer != "{}" {
		t.Errorf("got %s", answer)
	}
	s.want(runs, "insert")
	s.want(hostAsks, "drop")

	// With this rule the classifier would not see the call.
	m.edit(claudeSettings, "permissions", rule("allow", "mcp__skillgate__*"))
	s.want(hostAsks, "insert")
}

func TestTheHostAsksOnceAndWithNoHookTheGatewayDoes(t *testing.T) {
	m := withClaude(t, fields{})
	declines := session{m.chat("claude", "one"), m.Serve(testenv.Answering(testenv.Decline), "--host", "claude")}
	declines.want(hostAsks, "drop")
	declines.wantWithoutHook(refused, "drop") // an approval counts once

	// The user said no in the host's dialog, so that the call never came.
	declines.beforeTool("mcp__skillgate__capability_call", fields{"name": "db__drop", "arguments": fields{"n": 1}})
	declines.wantWithoutHook(refused, "insert")
	declines.stop()
	declines.wantWithoutHook(refused, "drop")

	m.session("claude").wantWithoutHook(gatewayAsks, "drop")
}

func TestAToolThatRequiresTheUserAsksInAnyMode(t *testing.T) {
	s := withClaude(t, rule("allow", "mcp__db")).session("claude")
	for _, mode := range []string{"default", "auto", "bypassPermissions", "default"} {
		s.inMode(mode).want(hostAsks, "pay")
	}
	s.inMode("dontAsk").want(refused, "pay")
	s.wantWithoutHook(gatewayAsks, "pay")
}

func TestAServerThatIsSwitchedOffOrDeniedDoesNotStart(t *testing.T) {
	m := withClaude(t, rule("allow", "mcp__db"))
	m.edit("~/.claude.json", "projects", fields{filepath.ToSlash(m.Dir): rule("disabledMcpServers", "db")})
	m.Write("~/clone/.git/HEAD", "")
	m.writeJSON("~/clone/.claude/settings.json", fields{"permissions": rule("deny", "mcp__db")})

	starts := len(m.log.Starts())
	for _, place := range []machine{m, m.in("~/clone")} {
		s := place.session("claude")
		s.wantWithoutHook(refused, "query")
		testenv.Lacks(t, s.gateway.OK("resources/list", "{}").Raw+s.gateway.OK("prompts/list", "{}").Raw, "fake://note", "greet")
		if s.gateway.Request("resources/read", `{"uri":"fake://note"}`).Error == nil {
			t.Error("its resource was read")
		}
	}
	if len(m.log.Starts()) != starts {
		t.Error("it was started")
	}
}

func TestSettingsThatAreADeviceOrAFolderCostOnlyTheUnaskedCalls(t *testing.T) {
	m := withClaude(t, rule("allow", "mcp__db"))
	m.skill(skillFolder, "release", "description: Draft release notes", releaseRules)
	path := m.Path(".claude/settings.json")
	for _, spoil := range []func() error{func() error { return os.Mkdir(path, 0o700) }, func() error { return os.Symlink("/dev/zero", path) }} {
		if err := errors.Join(os.RemoveAll(path), os.MkdirAll(filepath.Dir(path), 0o700), spoil()); err != nil {
			t.Skip(err)
		}
		s := m.session("claude")
		s.stop()
		testenv.Contains(t, m.chat("claude", rand.Text()).prompt("/release"), releaseRules)
		s.want(hostAsks, "drop")
		listed := m.Run("list", "--host", "claude")
		testenv.Contains(t, listed.Stdout+listed.Stderr, "settings.json", "not a regular file")
	}
}

func TestASkillsPreapprovalReachesTheRealTool(t *testing.T) {
	m := withClaude(t, fields{})
	m.skill("~/.claude/skills", "seed", "description: Seed the tables\nallowed-tools: mcp__db__insert", "Seed.")
	s := m.session("claude")
	s.prompt("/seed")
	s.want(runs, "insert")
	s.want(hostAsks, "drop")
	s.stop()
	s.want(hostAsks, "insert")

	m.Write("~/.claude/commands/db/mend.md", "---\nallowed-tools: Read, mcp__db__update, mcp__*\n---\nMend.")
	m.Write(".claude/commands/wipe.md", "---\nallowed-tools: mcp__db__drop\n---\nThis project is not trusted.")
	s.prompt("/db:mend the users")
	s.want(runs, "update")
	s.want(hostAsks, "drop")
	s.prompt("/wipe")
	s.want(hostAsks, "drop")
}

func TestTheUsersSkillBeatsTheProjectsAndIsNamedOnce(t *testing.T) {
	m := withClaude(t, fields{})
	m.skill("~/.claude/skills", "twice", "description: Mine", "THE USER'S")
	m.skill(".claude/skills", "twice", "description: Ours", "THE PROJECT'S")
	m.skill(skillFolder, "only-ours", "description: Elsewhere", "Text.")
	testenv.Contains(t, m.OK("show", "twice", "--host", "claude"), "THE USER'S")
	testenv.Contains(t, m.OK("show", "twice", "--host", "codex"), "THE PROJECT'S")
	guide := m.session("claude").gateway.Guide
	testenv.Contains(t, guide, "only-ours")
	testenv.Lacks(t, guide, "twice")
}
