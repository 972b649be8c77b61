// Package testenv runs the built binary in a throwaway home, for tests.
package testenv

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// An Env is one user's machine: an empty home, and a project in it.
type Env struct {
	Home string
	Dir  string   // the working folder, a repository root
	Vars []string // the whole environment of each command

	t testing.TB
}

// New returns an Env that shares nothing with the real user but PATH, where
// the built skillgate comes first.
func New(t testing.TB) *Env {
	t.Helper()
	home := newHome(t)
	e := &Env{Home: home, Dir: filepath.Join(home, "project"), t: t, Vars: []string{
		"HOME=" + home,
		"USERPROFILE=" + home,
		"SKILLGATE_SYSTEM_ROOT=" + home,
		"SYSTEMROOT=" + os.Getenv("SYSTEMROOT"),
		"PATH=" + filepath.Dir(Binary(t)) + string(os.PathListSeparator) + os.Getenv("PATH"),
		"GORACE=atexit_sleep_ms=0 halt_on_error=1",
	}}
	if err := os.MkdirAll(filepath.Join(e.Dir, ".git"), 0o755); err != nil {
		t.Fatal(err)
	}
	return e
}

// Setenv sets a variable for later commands.
func (e *Env) Setenv(name, value string) { e.Vars = append(e.Vars, name+"="+value) }

// Path resolves a name against the project, or against the home if it starts with ~/.
func (e *Env) Path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(e.Home, rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(e.Dir, name)
}

// Write saves a file with its folders, and returns its path.
func (e *Env) Write(name, content string) string {
	e.t.Helper()
	return WriteFile(e.t, e.Path(name), content)
}

// WriteFile saves a file with its folders, and returns its path.
func WriteFile(t testing.TB, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
	return path
}

// Read returns a file's content.
func (e *Env) Read(name string) string {
	e.t.Helper()
	content, err := os.ReadFile(e.Path(name))
	if err != nil {
		e.t.Fatal(err)
	}
	return string(content)
}

// Configure saves v as the user's configuration.
func (e *Env) Configure(v any) {
	e.t.Helper()
	content, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		e.t.Fatal(err)
	}
	e.Write("~/.config/skillgate/config.json", string(content))
}

// Command returns skillgate, ready to start. It is killed when the test ends.
func (e *Env) Command(args ...string) *exec.Cmd { return e.Program(Binary(e.t), args...) }

// Program returns another program, ready to start in the same surroundings.
func (e *Env) Program(path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(e.t.Context(), path, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = e.Dir, e.Vars, 10*time.Second
	return cmd
}

// A Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Run runs skillgate to its end.
func (e *Env) Run(args ...string) Result {
	e.t.Helper()
	return e.Pipe("", args...)
}

// Pipe runs skillgate with the given standard input.
func (e *Env) Pipe(stdin string, args ...string) Result {
	e.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := e.Command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		e.t.Fatal(err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// OK runs skillgate, requires success and returns its standard output.
func (e *Env) OK(args ...string) string {
	e.t.Helper()
	r := e.Run(args...)
	if r.Status != 0 {
		e.t.Fatalf("skillgate %q: exit status %d\n%s%s", args, r.Status, r.Stdout, r.Stderr)
	}
	return r.Stdout
}

// JSON runs skillgate with --json, requires success and decodes its output into v.
func (e *Env) JSON(v any, args ...string) {
	e.t.Helper()
	out := e.OK(append([]string{"--json"}, args...)...)
	if err := json.Unmarshal([]byte(out), v); err != nil {
		e.t.Fatalf("skillgate %q: %v\n%s", args, err, out)
	}
}

// Contains requires each of wants to be in text.
func Contains(t testing.TB, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

// Lacks requires none of unwanted to be in text.
func Lacks(t testing.TB, text string, unwanted ...string) {
	t.Helper()
	for _, s := range unwanted {
		if strings.Contains(text, s) {
			t.Errorf("%q should not be in:\n%s", s, text)
		}
	}
}

// Eventually waits until done reports true, for longer than a busy machine needs.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
