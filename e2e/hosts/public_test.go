package hosts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/testenv"
)

// An outcome counts servers by what setup did with them.
type outcome struct{ moved, inGit, secret, login int }

func (o *outcome) add(t *testing.T, report string) {
	for _, change := range gjson.Get(report, "hosts.0.changes").Array() {
		if strings.HasPrefix(change.Str, "move ") {
			o.moved++
		}
	}
	for _, reason := range gjson.Get(report, "hosts.0.stays.#.reason").Array() {
		switch {
		case strings.Contains(reason.Str, "is in git"):
			o.inGit++
		case strings.Contains(reason.Str, "spells out a secret"):
			o.secret++
		case strings.Contains(reason.Str, "sign in"):
			o.login++
		default:
			t.Errorf("the manual lacks the reason %q", reason.Str)
		}
	}
}

// The servers are retyped from files in public repositories, with private values
// and addresses replaced. None of their programs is on the tests' PATH.
func TestManualSaysHowManyPublicServersMove(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	remote := newMachine(t)
	open, _ := testenv.FakeURL(t)
	signIn, registeredOnly := remote.guardedServer(true), remote.guardedServer(false)

	var own, tracked, shared outcome
	for name, text := range archive(t, "public-servers.txtar") {
		parts := strings.SplitN(name, "/", 3)
		host, file := parts[0], parts[2]
		for _, way := range []*outcome{&own, &tracked, &shared} {
			m := newMachine(t)
			_ = os.Remove(m.Path("~/bin/node")) // or it would look for the scripts
			m.write("~/.claude.json", `{"projects": {"PROJECT": {"enableAllProjectMcpServers": true}}}`)
			m.write(codexFile, "[projects.'PROJECT']\ntrust_level = 'trusted'\n")
			m.Setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
			m.Write(file, strings.NewReplacer(
				"@HOME@", filepath.ToSlash(m.Home), "@PROJECT@", filepath.ToSlash(m.Dir), "@SECRET@", secret,
				"@OPEN@", open+"/mcp", "@SIGN_IN@", signIn, "@REGISTERED_CLIENTS_ONLY@", registeredOnly,
			).Replace(text))
			args := []string{"--json", host}
			if way != &own {
				m.git(m.Dir, file)
			}
			if way == &shared {
				args = append(args, "--project")
			}
			way.add(t, m.setUpSigningIn(args...))
		}
	}

	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "hosts.md"))
	if err != nil {
		t.Fatal(err)
	}
	row := func(a, b, c int) string { return fmt.Sprintf(" | %d | %d | %d |\n", a, b, c) }
	testenv.Contains(t, string(manual),
		fmt.Sprintf("%d servers", own.moved+own.inGit+own.secret+own.login),
		"| Move"+row(own.moved, tracked.moved, shared.moved),
		"is in git"+row(own.inGit, tracked.inGit, shared.inGit),
		"spells out a secret"+row(own.secret, tracked.secret, shared.secret),
		"clients it knows"+row(own.login, tracked.login, shared.login),
	)
}
