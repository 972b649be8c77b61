// Package hostfiles gives the tests of a host's rules a throwaway home to put its files in.
package hostfiles

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/testenv"
)

// An Object is a JSON object.
type Object = map[string]any

// A Machine is the test's own home, with a repository in it.
type Machine struct {
	Home, Project string

	host host.Host
	t    testing.TB
}

// New isolates the test's process, and then describes the host.
func New(t testing.TB, describe func() host.Host) *Machine {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		for _, prefix := range []string{"CLAUDE_", "CODEX_", "GEMINI_", "OPENCODE_", "CRUSH_", "COPILOT_"} {
			if strings.HasPrefix(name, prefix) {
				t.Setenv(name, "")
			}
		}
	}
	for name, value := range testenv.Throwaway(home) {
		t.Setenv(name, value)
	}
	t.Setenv("APPDATA", home)
	t.Setenv("LOCALAPPDATA", home)
	m := &Machine{Home: home, Project: filepath.Join(home, "project"), host: describe(), t: t}
	m.Write(".git/HEAD", "")
	return m
}

// Path resolves a name against the project, or against the home if it starts with ~/.
func (m *Machine) Path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(m.Home, rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(m.Project, name)
}

// Write saves a string as it is, and anything else as JSON.
func (m *Machine) Write(name string, content any) {
	text, ok := content.(string)
	if !ok {
		text = string(wire.Encode(content))
	}
	testenv.WriteFile(m.t, m.Path(name), text)
}

// Worktree makes a folder a git worktree of the project.
func (m *Machine) Worktree(name string) {
	m.Write(name+"/.git", "gitdir: "+m.Path(".git/worktrees/other")+"\n")
	m.Write(".git/worktrees/other/commondir", "../..\n")
	m.Write(".git/worktrees/other/gitdir", m.Path(name+"/.git")+"\n")
}

// Judge returns the host's ruling on a use in its folder, or else in the project.
func (m *Machine) Judge(use policy.Use) policy.Ruling {
	use.Dir = m.Path(cmp.Or(use.Dir, "."))
	return m.host.Rules(use.Dir).Judge(use)
}

// Want requires a verdict.
func (m *Machine) Want(want policy.Verdict, use policy.Use) {
	m.t.Helper()
	if got := m.Judge(use); got.Verdict != want {
		m.t.Errorf("%s%s %s %s: got %+v, want %q", use.Tool, use.Skill, use.Path, use.Arguments, got, want)
	}
}

// WantObstacle requires that db must stay for a reason that has these words, or with none that it can move.
func (m *Machine) WantObstacle(words string) {
	m.t.Helper()
	if got := m.host.Rules(m.Project).Obstacle("db"); !strings.Contains(got, words) || (got == "") != (words == "") {
		m.t.Errorf("the obstacle is %q, want %q", got, words)
	}
}

// Call returns a call of a server's tool, with these arguments.
func Call(server, tool, arguments string) policy.Use {
	use := catalog.Entry{Name: catalog.ToolName(server, tool), Server: server, Tool: tool}.Use()
	use.Arguments = []byte(arguments)
	return use
}

// DB returns a call of a tool of the server db, with no arguments.
func DB(tool string) policy.Use { return Call("db", tool, "{}") }

// Server returns the use of a server as a whole.
func Server(name string) policy.Use { return catalog.ServerUse(name) }

// Read returns the reading of a file.
func Read(path string) policy.Use { return policy.Use{Tool: "Read", Path: path} }

// Skill returns the loading of a skill.
func Skill(name string) policy.Use { return policy.Use{Tool: "Skill", Skill: name} }
