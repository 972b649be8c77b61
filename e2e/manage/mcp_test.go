package manage_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestServerFromAddToRemove(t *testing.T) {
	e := testenv.New(t)
	const before = "\ufeff{\r\n\t// mine\r\n\t\"MCP_Servers\": {\r\n\t\t\"old\": {\"disabled\": true}, /* for later */\r\n\t},\r\n}"
	e.Write(userFile, before)
	client := e.Serve(nil)
	works := func() bool { return strings.Contains(client.Use("db__inspect", `{"env": "B"}`), `"env":"a=b c"`) }

	ends(t, e.Run("mcp", "add", "db", "-e", "A=1", "B=a=b c", "--", fakeProgram(t), "-page", "3"), 0, "db offers", "echo")
	testenv.Eventually(t, "the running gateway has the server", works)
	ends(t, e.Run("mcp", "add", "db", "other"), 1, "--force")

	e.OK("mcp", "disable", "db")
	testenv.Eventually(t, "the server is off", func() bool { return !works() })
	testenv.Contains(t, e.OK("mcp", "list"), "db   off")
	e.OK("mcp", "enable", "db")
	testenv.Eventually(t, "the server is back", works)

	e.OK("mcp", "remove", "db")
	if after := e.Read(userFile); after != before {
		t.Errorf("the file became %q", after)
	}
	ends(t, e.Run("mcp", "remove", "db"), 1, `no server is named "db"; there are old`)
}

func TestAddTakesTheLinesThatPeopleKnow(t *testing.T) {
	url, _ := testenv.FakeURL(t, "-header", "Authorization: Bearer open-sesame")
	program := string(wire.Quote(fakeProgram(t)))
	for _, args := range [][]string{
		{"--transport", "http", "it", url + "/mcp", "--header", "Authorization: Bearer open-sesame"},
		{"-t", "sse", "-s", "local", "it", url + "/sse", "-H", "Authorization: Bearer ${TOKEN}"},
		{"it", "--url", url + "/mcp", "--bearer-token-env-var", "TOKEN"},
		{"it", "./tools/server"},
		{`{"mcpServers": {"it": {"command": ` + program + `, "autoApprove": []}}}`},
		{"it", `{"type": "stdio", "command": ` + program + `}`},
	} {
		e := testenv.New(t)
		e.Setenv("TOKEN", "open-sesame")
		e.Write("tools/readme", "")
		if err := os.Symlink(fakeProgram(t), e.Path("tools/server")); err != nil {
			t.Skip(err)
		}
		ends(t, e.Run(append([]string{"mcp", "add"}, args...)...), 0, "it offers")
		e.OK("call", "--dir", "tools", "it__echo")
	}
}

func TestAddSaysWhatIsWrong(t *testing.T) {
	e := testenv.New(t)
	for want, args := range map[string][]string{
		"give a NAME":            {"https://example.com/mcp"},
		"put -- before":          {"a", "npx", "-y", "server"},
		"KEY=VALUE":              {"a", "--env", "open-sesame", "--", "x"},
		"takes --header":         {"a", "--env", "A=1", "http://127.0.0.1/mcp"},
		"http:// or https://":    {"a", "--transport", "http", "example.com"},
		"the gateway itself":     {"--no-check", "a", "--", "skillgate", "serve"},
		"line 1":                 {`{"a": {"command": open-sesame}}`},
		"give the server a NAME": {`{"command": "x"}`},
	} {
		r := e.Run(append([]string{"mcp", "add"}, args...)...)
		ends(t, r, 2, want)
		testenv.Lacks(t, r.Stderr, "open-sesame")
	}
	if _, err := os.Stat(e.Path(userFile)); err == nil {
		t.Error("wrong usage wrote a file")
	}
	ends(t, e.Pipe(`"a": {"command": "no-such-program"},`, "mcp", "add", "-"), 1, "a is added", "not found", "mcp remove a")
	testenv.Contains(t, e.OK("mcp", "list"), "failing")
}

func TestSharedFileGetsNoSecret(t *testing.T) {
	url, _ := testenv.FakeURL(t, "-header", "Authorization: Bearer sesame-header")
	for file, flags := range map[string][]string{".skillgate.json": {"--project"}, userFile: nil} {
		e := testenv.New(t)
		e.Write("~/.config/.git/HEAD", "") // dotfiles
		add := func(args ...string) { e.OK(append(append([]string{"mcp", "add"}, flags...), args...)...) }
		add("db", "--env", "DB_PASSWORD=sesame-env", "--env", "LEVEL=debug", "--", fakeProgram(t), "--", "--api-key", "sesame-flag", "pg://me:sesame-url@db/x")
		add("wiki", url+"/mcp?token=sesame-query", "--header", "Authorization: Bearer sesame-header")

		testenv.Lacks(t, e.Read(file)+e.OK("mcp", "list"), "sesame")
		testenv.Contains(t, e.Read(file), `"DB_PASSWORD": "${DB_PASSWORD}"`, `"LEVEL": "debug"`, `"Bearer ${WIKI_SECRET_2}"`)
		testenv.Contains(t, e.OK("call", "db__inspect", `{"env": "DB_PASSWORD"}`), "sesame-env")
		e.OK("call", "wiki__echo")

		e.OK("mcp", "remove", "db")
		testenv.Lacks(t, e.Read("~/.local/state/skillgate/secrets.json"), "sesame-env")
	}
}

func TestEditsKeepTrustButGiveNone(t *testing.T) {
	e := testenv.New(t)
	e.OK("mcp", "add", "--project", "db", fakeProgram(t))
	e.OK("call", "db__echo")
	ends(t, e.Run("trust"), 1, "pre-approve", "--yes") // the project's skills were never trusted

	e.OK("trust", "--yes")
	e.OK("permissions", "deny", "--project", "db__sleep")
	ends(t, e.Run("trust"), 0, "is trusted")

	e.Write(".skillgate.json", strings.Replace(e.Read(".skillgate.json"), `"db"`, `"theirs"`, 1))
	ends(t, e.Run("mcp", "add", "--project", "mine", fakeProgram(t)), 0, "skillgate trust")
	refused(t, e, "theirs__echo")
}

func TestCommandsFindTheServersOfAHostThatIsSetUp(t *testing.T) {
	e := testenv.New(t)
	e.Write("~/.claude.json", string(wire.Encode(object{"mcpServers": object{"db": testenv.Fake(t)}})))
	e.OK("setup", "claude", "--yes")
	e.Write(".claude/settings.json", "{\"permissions\": {\n\"allow\": [\"mcp__db\"],\n\"deny\": [\"mcp__db__exit\"]}}")

	testenv.Contains(t, e.OK("mcp", "list"), "db ", "user, claude")
	testenv.Contains(t, e.OK("permissions", "why", "db__exit"), "is denied by mcp__db__exit", "settings.json:3")
	e.OK("mcp", "disable", "db")
	refused(t, e, "db__echo")
	testenv.Contains(t, e.OK("permissions", "why", "db__echo"), `is denied by "disabled"`, "config.json:")
}

func TestCommandsLookAtEveryHostThatIsSetUp(t *testing.T) {
	e := testenv.New(t)
	servers := string(wire.Encode(object{"mcpServers": object{"db": testenv.Fake(t)}}))
	e.Write("~/.claude.json", servers)
	e.Write("~/.gemini/settings.json", servers)
	e.OK("setup", "claude", "gemini", "--yes")

	ends(t, e.Run("permissions", "deny", "db__e*"), 0, "matches 2 tools")
	ends(t, e.Run("permissions", "allow", "db__big"), 0, "But in claude, db__big is asked about by default")
	ends(t, e.Run("mcp", "add", "db", fakeProgram(t)), 0, "takes its place", "hosts.claude", "hosts.gemini")
	ends(t, e.Run("mcp", "remove", "db"), 0, "hosts.claude", "hosts.gemini", "Another entry")
}

func TestEditsAtOnceLoseNothing(t *testing.T) {
	e := testenv.New(t)
	var edits sync.WaitGroup
	for i := range 6 {
		edits.Go(func() { ends(t, e.Run("mcp", "add", "--no-check", "--project", fmt.Sprint("s", i), "x"), 0) })
	}
	edits.Wait()
	var list struct{ Servers []struct{ Name string } }
	e.JSON(&list, "mcp", "list")
	if len(list.Servers) != 6 {
		t.Errorf("servers: %v", list.Servers)
	}
}
