// Package manual_test keeps the manual true.
package manual_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

var update = flag.Bool("update", false, "write into docs/start.md what its commands print now")

// The settings of Gemini CLI on the machine that the walkthrough describes.
const hostSettings = `{
  "mcpServers": {
    "files": {"command": "mcp-server-filesystem", "args": ["."]},
    "memory": {"command": "mcp-server-memory"}
  }
}
`

// TestWalkthrough types each command of the page's console blocks into a shell,
// and compares what is printed. On the page, … stands for any text.
func TestWalkthrough(t *testing.T) {
	testenv.Slow(t)
	shell := testenv.Installed(t, "sh")
	e := testenv.New(t)
	servers := filepath.Dir(testenv.NPM(t, ".bin/mcp-server-memory"))
	e.Setenv("PATH", strings.Join([]string{filepath.Dir(testenv.Binary(t)), servers, os.Getenv("PATH")}, string(os.PathListSeparator)))
	e.Write("~/.gemini/settings.json", hostSettings)

	path := filepath.Join(testenv.Root(), "docs", "start.md")
	page := e.Read(path)
	commands := 0
	updated := regexp.MustCompile("(?s)```console\n.*?```").ReplaceAllStringFunc(page, func(block string) string {
		steps := strings.Split(strings.TrimSuffix(block, "\n```"), "\n$ ")
		for i := 1; i < len(steps); i++ {
			commands++
			command, shown := cutCommand(steps[i])
			printed := run(t, e, shell, command)
			if fits(shown, printed) {
				continue
			}
			steps[i] = strings.TrimSpace(command + "\n" + printed)
			if !*update {
				t.Errorf("$ %s\nprints\n%s\nbut the page shows\n%s\nTo mend the page: go test ./e2e/manual -update", command, printed, shown)
			}
		}
		return strings.Join(steps, "\n$ ") + "\n```"
	})
	if *update {
		e.Write(path, updated)
	}
	if commands == 0 || e.Read("~/.gemini/settings.json") != hostSettings {
		t.Errorf("after %d commands, the host's file is\n%s", commands, e.Read("~/.gemini/settings.json"))
	}
}

// cutCommand parts a command, with its here-document if it has one, from its output.
func cutCommand(step string) (command, output string) {
	command, output, _ = strings.Cut(step, "\n")
	if strings.HasSuffix(command, "<<'END'") {
		document, rest, _ := strings.Cut(output, "\nEND")
		return command + "\n" + document + "\nEND", strings.TrimPrefix(rest, "\n")
	}
	return command, output
}

func run(t *testing.T, e *testenv.Env, shell, command string) string {
	printed, err := e.Program(shell, "-c", command).CombinedOutput()
	if err != nil {
		t.Fatalf("$ %s\n%s%v", command, printed, err)
	}
	return strings.TrimSpace(strings.ReplaceAll(string(printed), e.Home, "~"))
}

func fits(shown, printed string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(shown)), "…", ".*")
	return regexp.MustCompile("(?s)^" + pattern + "$").MatchString(printed)
}
