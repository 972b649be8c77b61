// Package manage_test drives the commands that manage a setup, through the built binary.
package manage_test

import (
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

type object = map[string]any

const userFile = "~/.config/skillgate/config.json"

func fakeProgram(t testing.TB) string { return testenv.Fake(t)["command"].(string) }

// withDB returns a machine whose user has the fake server as db.
func withDB(t *testing.T) *testenv.Env {
	e := testenv.New(t)
	e.Configure(object{"mcpServers": object{"db": testenv.Fake(t)}})
	return e
}

// ends requires a command to exit with a status, and to say each of some things on either stream.
func ends(t *testing.T, r testenv.Result, status int, says ...string) {
	t.Helper()
	if r.Status != status {
		t.Errorf("exit status %d, want %d:\n%s%s", r.Status, status, r.Stdout, r.Stderr)
	}
	testenv.Contains(t, r.Stdout+r.Stderr, says...)
}

// refused requires that a call, with these flags, does not run.
func refused(t *testing.T, e *testenv.Env, args ...string) {
	t.Helper()
	if r := e.Run(append([]string{"call"}, args...)...); r.Status != 1 {
		t.Errorf("call %s: exit status %d\n%s%s", strings.Join(args, " "), r.Status, r.Stdout, r.Stderr)
	}
}
