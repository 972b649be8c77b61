package testenv

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// newHome returns a throwaway home. A program that a test did not start itself,
// such as a host's gateway or a chat in tmux, ends later than its parent and
// writes here until then, so it is ended before the folder is removed.
func newHome(t testing.TB) string {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		Eventually(t, "nothing runs or writes in "+home, func() bool {
			running := residents(home)
			for _, pid := range running {
				kill(pid)
			}
			return len(running) == 0 && os.RemoveAll(home) == nil
		})
	})
	return home
}

// residents returns the processes that were started with this home. Only Linux tells.
func residents(home string) []int {
	processes, _ := os.ReadDir("/proc")
	variable := []byte("\x00HOME=" + home + "\x00")
	var pids []int
	for _, process := range processes {
		pid, err := strconv.Atoi(process.Name())
		if err != nil {
			continue
		}
		environment, _ := os.ReadFile(filepath.Join("/proc", process.Name(), "environ")) // it may have ended
		if bytes.Contains(append([]byte{0}, environment...), variable) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func kill(pid int) {
	if process, err := os.FindProcess(pid); err == nil {
		_ = process.Kill() // it may have ended
		_ = process.Release()
	}
}

// Isolate gives the test's own process a throwaway home, and returns it.
func Isolate(t testing.TB) string {
	home := newHome(t)
	for name, value := range Throwaway(home) {
		t.Setenv(name, value)
	}
	return home
}

// Throwaway returns the variables that put all of a user's files under home.
func Throwaway(home string) map[string]string {
	return map[string]string{
		"HOME": home, "USERPROFILE": home, "SKILLGATE_SYSTEM_ROOT": home,
		"XDG_CONFIG_HOME": "", "XDG_CACHE_HOME": "", "XDG_STATE_HOME": "", "XDG_DATA_HOME": "",
		"CLAUDE_CONFIG_DIR": "", "CODEX_HOME": "", "SELESAI_CAPABILITY_GATEWAY": "",
	}
}
