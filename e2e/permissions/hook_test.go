package permissions_test

import (
	"os"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

const (
	skillFolder  = "~/.config/sage/skills"
	skillPrompt  = "draft the release notes for this changelog"
	toolPrompt   = "share a note with a colleague"
	releaseRules = "RELEASE-INSTRUCTIONS"
)

const noteTools = `{"tools": [
	{"name": "read_note", "description": "Read a note from the notebook", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}},
	{"name": "write_note", "description": "Write a note in the notebook", "inputSchema": {"type": "object"}},
	{"name": "share_note", "description": "Share a note with a colleague", "inputSchema": {"type": "object"}},
	{"name": "delete_note", "description": "Delete a note for good", "inputSchema": {"type": "object"}}
]}`

// withCatalog returns a machine with two skills and a listed server, and that server's log.
func withCatalog(t *testing.T) (machine, testenv.Journal) {
	m := newMachine(t)
	m.skill(skillFolder, "release", "description: Draft release notes from a changelog\ntriggers: [release notes]", releaseRules+" for $ARGUMENTS")
	m.skill(skillFolder, "audit", "description: Audit licences\nallowed_tools: [Read, Grep, 'Bash(git log:*)', 'Edit(docs/**)', notes__read_note]", "Look only.")
	log := m.Path("~/server.log")
	m.Configure(fields{"mcpServers": fields{"notes": testenv.Fake(t, "-tools", m.Write("~/tools.json", noteTools), "-log", log)}})
	m.OK("list")
	return m, testenv.Journal(log)
}

func TestHookRoutes(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	m, log := withCatalog(t)
	for _, host := range []string{"claude", "codex", "opencode", "gemini"} {
		c := m.chat(host, "one")
		advice := c.prompt(skillPrompt)
		testenv.Contains(t, advice, "release", "capability_skill_show")
		testenv.Lacks(t, advice, releaseRules)
		testenv.Contains(t, c.prompt(toolPrompt), "notes__share_note")
		c.stop()
		for _, prompt := range []string{"try again", skillPrompt, toolPrompt} {
			if got := c.prompt(prompt); got != "" {
				t.Errorf("%s, %q: got %q, want nothing", host, prompt, got)
			}
		}
		testenv.Contains(t, m.chat(host, "two").prompt(skillPrompt), "release")

		testenv.Contains(t, c.prompt("/release 1.0"), "<active_skill>", releaseRules+" for 1.0")
		again := c.prompt("/release 1.0")
		testenv.Contains(t, again, "again")
		testenv.Lacks(t, again, releaseRules)
		testenv.Contains(t, c.prompt("/release 2.0"), releaseRules+" for 2.0")
		testenv.Contains(t, c.prompt("use $audit here"), "Look only.", "use only these tools")
	}
	if starts := log.Starts(); len(starts) != 1 {
		t.Errorf("the server was started %d times, want only the once that listed it", len(starts))
	}
}

func TestHookNeedsOnlyThePrompt(t *testing.T) {
	t.Parallel()
	m, _ := withCatalog(t)
	for range 2 { // with no id, each prompt may be another conversation's
		testenv.Contains(t, m.Pipe(`{"prompt": "/release"}`, "hook", "claude").Stdout, `"UserPromptSubmit"`, "<active_skill>", releaseRules)
	}
	c := m.chat("cursor", "one")
	testenv.Contains(t, c.send("", fields{"prompt": "/audit"}), `"continue":true`)
	testenv.Contains(t, c.send("", fields{"tool_name": "Shell"}), `"deny"`)
	c.send("", fields{"status": "completed"})
	c.wantAllowed(true, "Shell", nil)
}

func TestHookStartsNoServerWithAColdCache(t *testing.T) {
	t.Parallel()
	m, log := withCatalog(t)
	if err := os.RemoveAll(m.Path("~/.cache")); err != nil {
		t.Fatal(err)
	}
	testenv.Contains(t, m.chat("claude", "one").prompt(skillPrompt), "release")
	if len(log.Starts()) != 1 {
		t.Error("the hook started the server")
	}
}

func TestHookLeavesToTheHostWhatItExpands(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.skill("~/.claude/skills", "theirs", "description: Claude's\nallowed_tools: [Read]", "THEIRS")
	m.skill(".agents/skills", "common", "description: Everyone's", "COMMON")
	m.skill("~/.agents/skills", "twice", "description: Installed for each host", "TWICE")
	m.skill("~/.claude/skills", "twice", "description: Installed for each host", "TWICE")
	for _, tt := range []struct {
		host, prompt, body string
		expanded           bool
	}{
		{"claude", "/theirs", "THEIRS", false},
		{"claude", "/twice", "TWICE", false},
		{"claude", "use $theirs", "THEIRS", true},
		{"claude", "/common", "COMMON", true},
		{"claude", "/mcp__skillgate__common", "COMMON", false},
		{"codex", "use $common", "COMMON", false},
		{"codex", "use $theirs", "THEIRS", true},
		{"gemini", `"<active_skill>\n<name>common</name>\nuse $theirs"`, "THEIRS", false},
	} {
		if got := m.chat(tt.host, tt.prompt).prompt(tt.prompt); strings.Contains(got, tt.body) != tt.expanded {
			t.Errorf("%s, %q: got %q", tt.host, tt.prompt, got)
		}
	}
	m.chat("claude", "/theirs").wantAllowed(false, "Bash", fields{"command": "ls"})

	c := m.chat("opencode", "one")
	testenv.Lacks(t, c.send("chat.message", fields{"prompt": "THEIRS", "command": "/theirs now"}), "THEIRS")
	c.wantAllowed(false, "bash", fields{"command": "ls"})
}

func TestHookPointsToWhatWouldNotArriveWhole(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.skill(skillFolder, "long", "description: Long", strings.Repeat("word ", 2200))
	m.skill(skillFolder, "half", "description: Half", strings.Repeat("half ", 1100))
	m.skill(skillFolder, "other", "description: Other", strings.Repeat("more ", 1100))
	m.skill(skillFolder, "code", "description: Code", "Run `sort < in > out`.")
	for _, tt := range [][3]string{{"claude", "/long", "word"}, {"codex", "$half and $other", "more"}, {"gemini", "/code", "sort"}} {
		got := m.chat(tt[0], "one").prompt(tt[1])
		if !strings.Contains(got, "capability_skill_show") || strings.Contains(got, tt[2]) || len(got) > 10_000 {
			t.Errorf("%s, %q: got %d bytes: %.200s", tt[0], tt[1], len(got), got)
		}
	}
}

func TestRestrictionLastsOneRun(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	m, _ := withCatalog(t)
	patch := func(file string) string {
		return "*** Begin Patch\n*** Add File: docs/a.md\n+x\n*** Update File: " + file + "\n*** End Patch"
	}
	type call struct {
		allowed bool
		tool    string
		input   fields
	}
	for host, calls := range map[string][]call{
		"claude": {
			{false, "Bash", fields{"command": "git log; rm x"}}, {true, "Bash", fields{"command": "git log -3"}},
			{true, "Read", fields{"file_path": "a"}}, {true, "Write", fields{"file_path": "docs/a"}}, {false, "Edit", fields{"file_path": "a"}},
			{false, "Agent", nil}, {false, "mcp__other__send", nil}, {true, "mcp__notes__read_note", nil},
			{true, "TodoWrite", nil}, {true, "AskUserQuestion", nil}, {true, "ExitPlanMode", nil},
		},
		"codex": {
			{false, "Bash", fields{"command": "rm x"}}, {true, "Bash", fields{"command": "cat a.go | rg -n 'x.*y'"}},
			{false, "Bash", fields{"command": "cat a > b"}}, {false, "Bash", fields{"command": "rg --pre=sh x"}},
			{false, "Bash", fields{"command": "cat $(rm x)"}}, {false, "Bash", fields{"command": "X=1 cat a"}},
			{true, "apply_patch", fields{"command": patch("docs/b.md")}}, {false, "apply_patch", fields{"command": patch("main.go")}},
			{true, "update_plan", nil},
		},
		"opencode": {{false, "bash", fields{"command": "cat a"}}, {true, "read", fields{"filePath": "a"}}, {false, "write", fields{"filePath": "a"}}, {true, "question", nil}},
		"gemini":   {{false, "run_shell_command", fields{"command": "ls"}}, {true, "grep_search", nil}, {false, "replace", fields{"file_path": "a"}}, {true, "write_todos", nil}},
		"cursor":   {{false, "Shell", fields{"command": "ls"}}, {true, "Read", nil}, {true, "MCP:notes__read_note", nil}, {false, "MCP:notes__write_note", nil}},
		"vscode":   {{false, "run_in_terminal", fields{"command": "ls"}}, {true, "read_file", nil}, {true, "manage_todo_list", nil}},
	} {
		c, refused := m.chat(host, "one"), calls[0]
		c.prompt("/audit")
		for _, call := range calls {
			c.wantAllowed(call.allowed, call.tool, call.input)
		}
		m.chat(host, "two").wantAllowed(true, refused.tool, refused.input)
		c.stop()
		c.wantAllowed(true, refused.tool, refused.input)

		c.prompt("/audit")
		c.prompt("go on") // as after an interrupt, with no word of the run's end
		c.wantAllowed(true, refused.tool, refused.input)
	}
}

func TestSubagentLeavesItsParentAlone(t *testing.T) {
	t.Parallel()
	m, _ := withCatalog(t)
	parent, child := m.chat("codex", "one"), m.chat("codex", "one")
	child.ids["agent_id"] = "helper"
	parent.prompt("/audit")
	testenv.Lacks(t, child.prompt("/release"), releaseRules)
	child.wantAllowed(false, "Bash", fields{"command": "rm x"})
	child.stop()
	parent.send("SubagentStop", fields{})
	parent.wantAllowed(false, "Bash", fields{"command": "rm x"})
}

func TestHookRecognisesWhoRunsClaudeCodesHooks(t *testing.T) {
	t.Parallel()
	m, _ := withCatalog(t)
	cursor := m.chat("cursor", "one")
	cursor.host = "claude"
	if got := cursor.send("beforeSubmitPrompt", fields{"prompt": "/audit", "cursor_version": "2"}); got != `{"continue":true}` {
		t.Errorf("Cursor got %s", got)
	}
	m.chat("cursor", "one").wantAllowed(false, "Shell", fields{"command": "ls"})
	if got := m.chat("claude", "two").send("UserPromptSubmit", fields{"prompt": "/release", "timestamp": "now"}); got != "{}" {
		t.Errorf("VS Code got %s", got)
	}
}

func TestHookRoutesNothingWhenSwitchedOff(t *testing.T) {
	t.Parallel()
	m, _ := withCatalog(t)
	m.Setenv("SELESAI_CAPABILITY_GATEWAY", "0")
	if got := m.chat("claude", "one").prompt(skillPrompt); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestHookNeverBlocks(t *testing.T) {
	t.Parallel()
	m, _ := withCatalog(t)
	c := m.chat("claude", "one")
	c.prompt("/audit")
	m.Write(ownConfig, "{broken")

	const prompt = `{"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": "/release"}`
	for _, tt := range [][]string{
		{prompt, "claude"}, {prompt, "emacs"}, {prompt}, {prompt, "claude", "--wat"}, {prompt, "claude", "--host=emacs"}, {prompt, "crush"},
		{"", "claude"}, {"[1]", "codex"}, {"\xff{", "gemini"}, {`{"hook_event_name": "PreToolUse", "tool_input": 3}`, "claude"},
	} {
		if r := m.Pipe(tt[0], append([]string{"hook"}, tt[1:]...)...); r.Status != 0 || r.Stdout != "{}\n" {
			t.Errorf("%q: %+v", tt, r)
		}
	}
	c.wantAllowed(true, "Bash", fields{"command": "ls"}) // the prompt that failed still ended the run
}
