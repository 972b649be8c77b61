// Package realhost runs real coding agents from npm against a scripted model.
// They call their makers unasked, so a test package that uses them hands its
// TestMain to [Main], which leaves them nothing but loopback.
package realhost

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/skillgate/skillgate/internal/testenv"
)

const isolatedVariable = "SKILLGATE_TEST_LOOPBACK_ONLY"

func isolated() bool { return os.Getenv(isolatedVariable) != "" }

// A Host is a coding agent, with the little that it needs to run against a scripted model.
type Host struct {
	Name    string
	Program string // under node_modules
	API     API
	// ToolPrefix stands before the name of a gateway's tool in a request.
	ToolPrefix string
	// Configure points the host at the model, and adds settings to the user's file:
	// lines of TOML, or members of a JSON object.
	Configure func(e *testenv.Env, modelURL, settings string)
	Arguments func(prompt string, resume bool) []string
	// Shell returns the move that runs a command.
	Shell func(command string) Move
}

// NewEnv returns a user's machine on which no host is installed. Its PATH has
// only a few basic programs, which keeps the hosts of whoever runs the tests out of sight.
func NewEnv(t testing.TB) *testenv.Env {
	t.Helper()
	e := testenv.New(t)
	bin := e.Path("~/bin")
	if err := os.Mkdir(bin, 0o755); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"git", "node", "sh", "bash", "env", "cat", "touch", "ps", "pgrep"} {
		if path, err := exec.LookPath(name); err == nil {
			_ = os.Symlink(path, filepath.Join(bin, filepath.Base(path))) // a test that needs it fails later
		}
	}
	e.Setenv("PATH", bin)
	return e
}

// A Rig is a real host in a home of its own, with its model.
type Rig struct {
	*testenv.Env
	Host  Host
	Model *Model

	t testing.TB
}

// New returns a rig whose host has no settings yet: see [Rig.Settings]. It skips
// the test under -short, and where the host cannot be run.
func New(t testing.TB, h Host) *Rig {
	t.Helper()
	if testing.Short() {
		t.Skip("a real host takes seconds to start")
	}
	if !isolated() {
		testenv.Missing(t, "a network namespace, to keep a real host on loopback")
	}
	testenv.NPM(t, h.Program)
	return &Rig{Env: NewEnv(t), Host: h, Model: NewModel(t, h.API), t: t}
}

// Settings writes the user's file of the host, with these settings beside those for the model.
func (r *Rig) Settings(settings string) { r.Host.Configure(r.Env, r.Model.URL, settings) }

// Ask runs the host on one prompt, and returns the requests that the model got.
func (r *Rig) Ask(prompt string, resume bool, script ...Move) []Request {
	r.t.Helper()
	requests, output := r.Try(r.Host.Arguments(prompt, resume), script...)
	if len(requests) < max(1, len(script)) {
		r.t.Fatalf("%q: %d requests for %d moves\n%s", prompt, len(requests), len(script), output)
	}
	return requests
}

// Try runs the host with these arguments, and lets it end before the script does.
func (r *Rig) Try(arguments []string, script ...Move) (requests []Request, output string) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, testenv.NPM(r.t, r.Host.Program), arguments...)
	cmd.Dir = r.Dir
	cmd.Env = r.Vars
	cmd.WaitDelay = 10 * time.Second

	// OpenCode may exit in the middle of installing its plugin types, and would then wait a minute for its own lock.
	if err := os.RemoveAll(r.Path("~/.local/state/opencode/locks")); err != nil {
		r.t.Fatal(err)
	}
	requests = r.Model.Play(script, func() {
		combined, _ := cmd.CombinedOutput() // a refused tool may end a run with a failure
		output = string(combined)
	})
	return requests, output
}

// Offers reports whether a request lists one of the gateway's tools.
func (r *Rig) Offers(request Request, tool string) bool {
	return request.Tools[r.Host.ToolPrefix+tool] != ""
}
