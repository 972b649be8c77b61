package hosts

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestServerOfASharedFileFollowsIt(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	m := newMachine(t)
	m.write("~/.claude.json", `{"projects": {"PROJECT": {"enabledMcpjsonServers": ["team"]}}}`)
	m.write(".mcp.json", `{"mcpServers": {"team": {"command": "SERVER", "args": ["TOOLS"], "autoApprove": []}}}`)
	m.commit()
	shared := m.Read(".mcp.json")

	testenv.Contains(t, m.setUp("claude"), "move team", "follows its entry")
	m.wantSetting(shared, ".mcp.json")
	m.wantVerdicts("read:ask write:ask share:ask delete:ask", "claude", "team")
	testenv.Lacks(t, m.OK("status"), "stays in the host", "again")

	m.write(".mcp.json", `{"mcpServers": {"team": {"command": "SERVER"}}}`)
	if !m.offers("claude", "team__echo") || m.offers("claude", "team__read_note") {
		t.Error("the gateway did not follow the change")
	}
	m.Write(".claude/settings.local.json", `{"disabledMcpjsonServers": ["team"]}`)
	if m.offers("claude", "team__") {
		t.Error("the gateway runs a server that the user has rejected")
	}

	// The host switches the server off in the checkout's worktrees too.
	tree := m.Path("~/tree")
	m.Write(".claude/settings.local.json", "{}")
	m.runGit("worktree", "add", "-q", tree)
	m.Dir = tree
	if !m.offers("claude", "team__read_note") {
		t.Error("a worktree has lost the server")
	}
}

// A project that setup never saw has its own server, of the same name as one that has moved.
func TestProjectsNamesakeIsNeverReplacedByTheUsers(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const json, jsonOwn = `{"notes": {"command": "SERVER", "args": ["TOOLS"]}}`, `{"notes": {"command": "SERVER", "args": []}}`
	for _, tt := range []struct {
		host, file, user, projectFile, project string
		switchedOff                            bool // along with the user's, so that the gateway must run it
	}{
		{"claude", "~/.claude.json", `{"projects": {"PROJECT": {"enableAllProjectMcpServers": true}}, "mcpServers": ` + json + `}`, ".mcp.json", `{"mcpServers": ` + jsonOwn + `}`, false},
		{"cursor", "~/.cursor/mcp.json", `{"mcpServers": ` + json + `}`, ".cursor/mcp.json", `{"mcpServers": ` + jsonOwn + `}`, false},
		{"gemini", geminiFile, `{"security": {"folderTrust": {"enabled": false}}, "mcpServers": ` + json + `}`, ".gemini/settings.json", `{"mcpServers": ` + jsonOwn + `}`, true},
		{"codex", codexFile, codexNotes + "[projects.'PROJECT']\ntrust_level = 'trusted'\n", ".codex/config.toml", "mcp_servers.notes.args = []\n", true},
		{"crush", "~/.config/crush/crush.json", `{"mcp": ` + json + `}`, "crush.json", `{"mcp": ` + jsonOwn + `}`, true},
	} {
		m := newMachine(t)
		m.write(tt.file, tt.user)
		m.OK("setup", "--yes", tt.host)
		m.write(tt.projectFile, tt.project)
		if m.offers(tt.host, "notes__read_note") || m.offers(tt.host, "notes__echo") != tt.switchedOff {
			t.Errorf("%s has:\n%s", tt.host, m.OK("list", "--host", tt.host))
		}
		m.Dir = m.Home
		if !m.offers(tt.host, "notes__read_note") {
			t.Errorf("%s has lost the user's server elsewhere", tt.host)
		}
	}
}

func TestPluginsServers(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	m := newMachine(t)
	install := func(version, arguments string) {
		folder := "~/.claude/plugins/cache/market/books/" + version
		m.Write(folder+"/.claude-plugin/plugin.json", `{"name": "books"}`)
		m.write(folder+"/.mcp.json", `{"mcpServers": {
			"notes": {"command": "SERVER", "args": [`+arguments+`], "env": {"KEY": "${UNSET_KEY}"}},
			"private": {"command": "SERVER", "env": {"KEY": "${user_config.key}"}}
		}}`)
		m.Write("~/.claude/plugins/installed_plugins.json", `{"version": 2, "plugins": {"books@market": [{"installPath": "`+filepath.ToSlash(m.Path(folder))+`"}]}}`)
	}
	install("1", `"TOOLS"`)
	m.write("~/.claude.json", `{"projects": {"PROJECT-known": {}, "PROJECT-off": {"disabledMcpServers": ["plugin:books:notes"]}}}`)
	m.Write("~/.claude/settings.json", `{"enabledPlugins": {"books@market": true}, "permissions": {"deny": ["mcp__plugin_books_notes__delete_note"]}}`)

	testenv.Contains(t, m.setUp("claude"), "move plugin_books_notes", "plugin_books_private stays in the host: only Claude Code has the values")
	testenv.Contains(t, m.setting("~/.claude.json", "projects", filepath.ToSlash(m.Dir), "disabledMcpServers"), `"plugin:books:notes"`)
	m.wantVerdicts("read:ask write:ask share:ask delete:deny", "claude", "plugin_books_notes")
	testenv.Contains(t, m.OK("status"), "plugin_books_private stays")

	install("2", "")
	project := m.Dir
	for suffix, want := range map[string]bool{"": true, "-known": true, "-off": false, "-new": false} {
		m.Dir = filepath.Dir(m.Write(project+suffix+"/README", ""))
		if m.offers("claude", "plugin_books_notes__echo") != want {
			t.Errorf("in project%s, the updated plugin's server is offered: %v", suffix, !want)
		}
	}
}

func TestExtensionsServers(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	m := newMachine(t)
	m.Write("~/.gemini/extensions/books/tools.json", serverTools)
	m.write("~/.gemini/extensions/books/gemini-extension.json", `{"name": "books", "mcpServers": {
		"notes": {"command": "SERVER", "args": ["-tools=${extensionPath}${/}tools.json"], "trust": true, "excludeTools": ["delete_note"]}
	}}`)
	m.Write("~/.gemini/extensions/maps/gemini-extension.json", `{"name": "maps", "settings": [{"envVar": "KEY"}], "mcpServers": {"places": {"command": "x"}}}`)
	m.Write("~/.codex/plugins/cache/market/films/1.0.0/.mcp.json", `{"mcpServers": {"reviews": {"command": "x", "disabled_tools": ["a"]}}}`)
	m.Write(codexFile, "[plugins.'films@market']\n")

	testenv.Contains(t, m.setUp(), "move notes")
	m.wantVerdicts("read:ask write:ask share:ask delete:deny", "gemini", "notes")
	testenv.Contains(t, m.OK("status"), "places (maps) stays in the host: only Gemini CLI", "reviews (films@market) stays in the host: its plugin has rules")

	m.Write("~/.gemini/extensions/extension-enablement.json", `{"books": {"overrides": ["!/*"]}}`)
	if m.offers("gemini", "notes__") {
		t.Error("the gateway runs a disabled extension's server")
	}
}

func TestWhatGoesByAToolsNameKeepsItsServer(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	var servers []string
	for _, name := range []string{"delegated", "forbidden", "called"} {
		servers = append(servers, `"`+name+`": {"command": "SERVER", "args": ["TOOLS"]}`)
	}
	m.write("~/.claude.json", `{"mcpServers": {`+strings.Join(servers, ", ")+`}}`)
	m.Write(".claude/agents/reader.md", "---\nname: reader\ntools: mcp__delegated__read_note\n---\nRead.")
	m.skill("~/.claude/skills", "careful", "description: Careful\ndisallowed-tools: mcp__forbidden__delete_note", "Do it.")
	m.Write("~/.claude/commands/note.md", "---\nallowed-tools: mcp__called__read_note\n---\nUse mcp__called__read_note.")

	testenv.Contains(t, m.setUp("claude"), "delegated stays", "forbidden stays", "move called")
	m.OK("call", "--yes", "mcp__called__read_note")
}
