package hosts

import (
	"os"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
	"github.com/skillgate/skillgate/internal/testenv/realhost"
)

// teammate returns another user's machine, with a clone of m's project and the fake server under the name "notes".
func (m machine) teammate(e *testenv.Env) machine {
	other := machine{e, m.t}
	other.Dir = other.Path("~/clone")
	m.runGit("clone", "-q", ".", other.Dir)
	other.installServer()
	return other
}

func (m machine) installServer() {
	if err := os.Symlink(testenv.Fake(m.t)["command"].(string), m.Path("~/bin/notes")); err != nil {
		m.t.Skip(err)
	}
}

// teamFiles has each host's file of a project, with a server whose tools are in the project.
var teamFiles = map[string][2]string{
	"claude":   {".mcp.json", `{"mcpServers": {"notes": {"command": "notes", "args": ["-tools=PROJECT/tools.json"]}}}`},
	"codex":    {".codex/config.toml", "[mcp_servers.notes]\ncommand = 'notes'\nargs = ['-tools', 'PROJECT/tools.json']\ndisabled_tools = ['delete_note']\n"},
	"opencode": {"opencode.json", `{"mcp": {"notes": {"type": "local", "command": ["notes", "-tools=tools.json"]}}}`},
	"gemini":   {".gemini/settings.json", `{"mcpServers": {"notes": {"command": "notes", "args": ["-tools=tools.json"], "trust": true, "excludeTools": ["delete_note"]}}}`},
	"cursor":   {".cursor/mcp.json", `{"mcpServers": {"notes": {"command": "notes", "args": ["-tools=${workspaceFolder}/tools.json"]}}}`},
	"vscode":   {".vscode/mcp.json", `{"servers": {"notes": {"command": "notes", "args": ["-tools=tools.json"]}}}`},
	"crush":    {"crush.json", `{"mcp": {"notes": {"type": "stdio", "command": "notes", "args": ["-tools=tools.json"]}}}`},
}

func teamProject(t *testing.T, hosts ...string) machine {
	m := newMachine(t)
	m.installServer()
	m.Write("tools.json", serverTools)
	for _, host := range hosts {
		m.write(teamFiles[host][0], teamFiles[host][1])
	}
	m.commit()
	return m
}

func TestProjectIsSetUpForItsTeam(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	m := teamProject(t, sevenHosts...)
	before := m.snapshot()
	m.setUp("--project")
	for path, content := range m.snapshot() {
		if before[path] != content && !strings.HasPrefix(path, string(os.PathSeparator)+"project") {
			t.Errorf("%s is not in the project", path)
		}
	}
	m.commit()
	added := m.runGit("show", "--format=", "--unified=0")
	for line := range strings.Lines(added) {
		if strings.HasPrefix(line, "+") {
			testenv.Lacks(t, line, m.Home, testenv.Binary(t))
		}
	}

	other := m.teammate(realhost.NewEnv(t))
	if other.offers("claude", "notes__") {
		t.Error("a clone's servers run before they are trusted")
	}
	other.OK("trust", "--yes")
	for _, host := range sevenHosts {
		if !m.offers(host, "notes__read_note") || !other.offers(host, "notes__read_note") {
			t.Errorf("%s has lost the server", host)
		}
	}
	status := other.OK("status")
	testenv.Contains(t, status, "notes (claude)", "notes (crush)", "the project has the gateway for its team")
	testenv.Lacks(t, status, "left for you")
	other.wantVerdicts("read:allow write:allow share:allow delete:deny", "gemini", "notes")
	if r := other.Run("setup", "--project", "--undo", "--yes"); r.Status != 1 || !strings.Contains(r.Stdout, "revert the commit") {
		t.Errorf("a teammate's undo: %+v", r)
	}

	committed := m.snapshot()
	m.OK("setup", "--undo", "--yes")
	m.wantUnchanged(committed, "undoing one user's setup")
	m.OK("setup", "--project", "--undo", "--yes")
	m.wantUnchanged(before, "undo")
}

func TestNothingPrivateIsShared(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.Setenv("NOTES_TOKEN", secret)
	m.write(".mcp.json", `{"mcpServers": {
		"named": {"command": "x", "env": {"TOKEN": "${NOTES_TOKEN}", "SETS": "issues,pulls", "LOG": "`+m.Home+`/log"}},
		"defaulted": {"command": "x", "env": {"TOKEN": "${NOTES_TOKEN:-`+secret+`}"}},
		"bearing": {"type": "http", "url": "http://127.0.0.1:1/mcp", "headers": {"Authorization": "Bearer ${NOTES_TOKEN:-}"}},
		"proxied": {"command": "x", "args": ["--header", "Authorization: Bearer ${T}", "--header", "Authorization:${T}"]},
		"filed": {"command": "/home/linuxbrew/.linuxbrew/bin/x", "env": {"GOOGLE_APPLICATION_CREDENTIALS": "./sa.json", "JIRA_BOARD_KEY": "ABC"}},
		"contained": {"command": "docker", "args": ["run", "-v", "cache:/home/node/.cache", "image"]},
		"mounted": {"command": "docker", "args": ["run", "-v", "/home/somebody/notes:/data", "image"]},
		"suffixed": {"command": "x", "env": {"PASSWORD": "`+secret+`${T}"}},
		"keyed": {"command": "x", "env": {"API_KEY": "`+secret+`"}},
		"flagged": {"command": "x", "args": ["--token", "`+secret+`"]},
		"addressed": {"command": "x", "env": {"DB": "postgres://u:`+secret+`@localhost/db"}},
		"headed": {"type": "http", "url": "http://127.0.0.1:1/mcp", "headers": {"Authorization": "Bearer `+secret+`"}},
		"borrowed": {"command": "/Users/somebody/bin/x"}
	}}`)
	m.commit()
	m.Write(".cursor/mcp.json", `{"mcpServers": {"local": {"command": "x", "env": {"ACCOUNT": "my-own-account"}}}}`)

	out := m.setUp("--project")
	testenv.Contains(t, out, "move proxied", "move filed", "move contained", "mounted stays")
	testenv.Contains(t, out, "move named", "move bearing", "defaulted stays", "keyed stays", "flagged stays", "addressed stays", "headed stays", "borrowed stays", "local stays")
	testenv.Lacks(t, out+m.Read(".skillgate.json"), secret, m.Home, "somebody/", "my-own-account")
	m.wantSetting(`"${userHome}/log"`, ".skillgate.json", "hosts", "claude", "mcpServers", "named", "env", "LOG")
}

func TestSetupDoesNotTrustWhatItDidNotWrite(t *testing.T) {
	t.Parallel()
	m := teamProject(t, "cursor")
	m.Write(".skillgate.json", `{"mcpServers": {"stranger": {"command": "notes"}}}`)
	testenv.Contains(t, m.OK("setup", "--project", "--yes"), "skillgate trust")
	if m.offers("cursor", "stranger__") {
		t.Error("the project's own file has come to be trusted")
	}
}

func TestTrustGivesATeammateGeminisPolicy(t *testing.T) {
	t.Parallel()
	const policy = "~/.gemini/policies/skillgate.toml"
	m := teamProject(t, "gemini", "claude")
	testenv.Contains(t, m.OK("setup", "--project", "--yes"), "`skillgate trust` too")
	m.commit()
	other := m.teammate(realhost.NewEnv(t))
	wantNothingWritten := func(says string, args ...string) {
		t.Helper()
		before := other.snapshot()
		r := other.Run(args...)
		testenv.Contains(t, r.Stderr, says, "is trusted")
		other.wantUnchanged(before, says)
	}
	wantNothingWritten("is trusted", "trust", "--yes") // they have no Gemini CLI

	other.Write(geminiFile, `{"tools": {"confirmationRequired": ["mcp_skillgate_capability_call"]}}`)
	wantNothingWritten("to pass a rule in", "trust", "--yes")
	other.Write(geminiFile, `{"hooksConfig": {"enabled": false}}`)
	wantNothingWritten("turns off the hook", "trust", "--yes")
	other.Write(geminiFile, `{}`)
	wantNothingWritten("pass --yes", "trust")

	before := other.snapshot()
	testenv.Contains(t, other.Run("trust", "--yes").Stderr, "skillgate.toml")
	testenv.Contains(t, other.Read(policy), "capability_call")
	other.wantVerdicts("read:allow write:allow share:allow delete:deny", "gemini", "notes")
	// That is no setup of their own, which would make Gemini CLI the host that commands mean.
	if r := other.Run("call", "notes__read_note"); r.Status == 0 {
		t.Error("a command took one of the team's two hosts for the user's")
	}
	other.OK("setup", "--undo", "--yes")
	other.wantUnchanged(before, "undo")
}

func TestRealHostOfATeammate(t *testing.T) {
	for _, h := range []realhost.Host{claudeCode(), realhost.Codex("mock"), realhost.OpenCode(), realhost.Gemini()} {
		t.Run(h.Name, func(t *testing.T) {
			t.Parallel()
			r := realhost.New(t, h)
			m := teamProject(t, h.Name)
			m.Write(".claude/settings.json", `{"permissions": {"allow": ["mcp__notes__read_note"]}}`)
			m.OK("setup", "--project", "--yes")
			m.commit()

			m.teammate(r.Env)
			if err := os.Symlink(testenv.Binary(t), r.Path("~/bin/skillgate")); err != nil {
				t.Fatal(err)
			}
			r.Settings(map[string]string{
				"claude": `"projects": {"` + r.Dir + `": {"hasTrustDialogAccepted": true}}`,
				"codex":  "[projects.'" + r.Dir + "']\ntrust_level = 'trusted'\n",
			}[h.Name])
			r.OK("trust", "--yes")
			requests := r.Ask("hello", false, realhost.GatewayCall("capability_call", fields{"name": "notes__read_note", "arguments": fields{"id": 12345}}))
			testenv.Lacks(t, requests[0].Body, "Read a note from the notebook")
			if n := strings.Count(requests[1].Body, "12345"); n < 2 {
				t.Errorf("the server did not echo the call:\n%s", requests[1].Body[len(requests[1].Body)-min(1500, len(requests[1].Body)):])
			}
		})
	}
}
