package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// The process's surroundings before any test changed them.
var (
	startEnv    = os.Environ()
	startDir, _ = os.Getwd()
)

// Root returns the repository's root.
func Root() string {
	dir := startDir
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// Binary returns the path of the built skillgate. SKILLGATE_TEST_BINARY names
// another, such as an earlier release's, to see whether a test fails on it.
func Binary(t testing.TB) string {
	t.Helper()
	if other := os.Getenv("SKILLGATE_TEST_BINARY"); other != "" {
		return other
	}
	return Build(t, "cmd/skillgate")
}

var builds sync.Map // package to func() (string, error)

// Build builds a main package of this repository, once, and returns the
// program's path. It has the race detector if the test has.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	once, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() (string, error) { return build(pkg) }))
	program, err := once.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// build links into a lasting folder, so that test packages share one link.
func build(pkg string) (string, error) {
	dir, race := filepath.Join(Root(), ".cache", "bin"), "-race=false"
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		dir, race = filepath.Join(Root(), ".cache", "bin-race"), "-race"
	}
	program := filepath.Join(dir, path.Base(pkg))
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(program + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	cmd := exec.Command("go", "build", race, "-ldflags=-s -w", "-o", program, "./"+pkg)
	cmd.Dir, cmd.Env = Root(), startEnv
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", pkg, err, out)
	}
	// "go test" reruns a cached test when a file that it looked at has changed.
	return program, statSources()
}

func statSources() error {
	return filepath.WalkDir(Root(), func(path string, entry os.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules") && path != Root():
			return filepath.SkipDir
		case !entry.IsDir() && !strings.HasSuffix(path, "_test.go"):
			_, _ = os.Stat(path)
		}
		return nil
	})
}

// NPM returns the path of a file under tools/node_modules, such as
// ".bin/mcp-server-memory". Without it the test is skipped; see [Missing].
func NPM(t testing.TB, name string) string {
	t.Helper()
	file := filepath.Join(Root(), "tools", "node_modules", name)
	if _, err := os.Stat(file); err != nil {
		Missing(t, name+"; run: npm ci --prefix tools")
	}
	return file
}

// Installed returns the path of a program. Without it the test is skipped; see [Missing].
func Installed(t testing.TB, program string) string {
	t.Helper()
	file, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program)
	}
	return file
}

// Missing skips a test that needs something which is not installed. With
// SKILLGATE_TEST_ALL set, as in CI, it fails the test instead.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("SKILLGATE_TEST_ALL") != "" {
		t.Fatalf("needs %s", what)
	}
	t.Skipf("needs %s", what)
}
