//go:build unix

package manage_test

import (
	"os"
	"syscall"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestProjectFileThatIsNoFileCostsOnlyItself(t *testing.T) {
	for name, create := range map[string]func(path string) error{
		"folder": func(path string) error { return os.Mkdir(path, 0o755) },
		"device": func(path string) error { return os.Symlink("/dev/zero", path) },
		"pipe":   func(path string) error { return syscall.Mkfifo(path, 0o600) },
	} {
		t.Run(name, func(t *testing.T) {
			e := withDB(t)
			path := e.Write(".skillgate.json", `{"permissions": {"deny": ["db__sleep"]}}`)
			e.OK("trust", "--yes")
			if err := os.Remove(path); err != nil {
				t.Fatal(err)
			}
			if err := create(path); err != nil {
				t.Fatal(err)
			}

			e.OK("call", "db__echo")
			refused(t, e, "db__sleep")
			ends(t, e.Run("status", "--check"), 1, ".skillgate.json", "not a regular file")
			ends(t, e.Run("trust", "--yes"), 1, path+": not a regular file")
			ends(t, e.Pipe(`{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "hello"}`, "hook", "claude"), 0)
		})
	}
}

func TestEnvFileThatIsAPipeCostsOnlyItsServer(t *testing.T) {
	e := testenv.New(t)
	if err := syscall.Mkfifo(e.Path("pipe.env"), 0o600); err != nil {
		t.Fatal(err)
	}
	e.Configure(object{"mcpServers": object{"db": testenv.Fake(t), "piped": object{"command": fakeProgram(t), "envFile": e.Path("pipe.env")}}})
	e.OK("call", "db__echo")
	ends(t, e.Run("status", "--check"), 1, "pipe.env: not a regular file")
}
