package testenv

import (
	"bufio"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

const fakePackage = "internal/testenv/fakeserver"

// Fake returns an entry of "mcpServers" that runs the fake server with these flags.
func Fake(t testing.TB, flags ...string) map[string]any {
	t.Helper()
	return map[string]any{"command": Build(t, fakePackage), "args": append([]string{}, flags...)}
}

// FakeURL starts the fake server on loopback, until stop is called or the test
// ends. Its transports are at /mcp and /sse under the URL.
func FakeURL(t testing.TB, flags ...string) (url string, stop func()) {
	t.Helper()
	cmd := exec.Command(Build(t, fakePackage), append([]string{"-http", "127.0.0.1:0"}, flags...)...)
	cmd.Stderr = os.Stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	stop = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	t.Cleanup(stop)
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(line), stop
}

// A Journal is the file that the fake server writes with -log.
type Journal string

// Lines returns the lines that contain text.
func (j Journal) Lines(text string) []string {
	content, _ := os.ReadFile(string(j)) // there is none before the first start
	var lines []string
	for line := range strings.Lines(string(content)) {
		if strings.Contains(line, text) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

// Starts returns the process id of each start of the server.
func (j Journal) Starts() []int {
	var pids []int
	for _, line := range j.Lines("start ") {
		if pid, err := strconv.Atoi(strings.TrimPrefix(line, "start ")); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// Alive reports whether a process is running. One that has ended but was not
// yet collected is not.
func Alive(t testing.TB, pid int) bool {
	t.Helper()
	state, err := exec.Command(Installed(t, "ps"), "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return err == nil && !strings.HasPrefix(strings.TrimSpace(string(state)), "Z")
}
