// Package parent finds the host's process, from a hook or a server that it has started.
package parent

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// A process is what the system tells of one.
type process struct {
	name    string
	parent  int
	started int64 // in any unit; it tells apart two processes that had one id
}

// maxShells bounds the walk up to the host.
const maxShells = 4

// nearest returns the nearest ancestor that is not a shell, since a host may
// start its hooks and servers through one.
func nearest() (pid int, p process) {
	pid = os.Getppid()
	p = lookUp(pid)
	for i := 0; i < maxShells && isShell(p.name) && p.parent > 1; i++ {
		pid = p.parent
		p = lookUp(pid)
	}
	return pid, p
}

func isShell(name string) bool {
	name = strings.TrimSuffix(strings.ToLower(name), ".exe")
	return slices.Contains([]string{"sh", "bash", "dash", "ash", "zsh", "ksh", "fish", "nu", "cmd", "powershell", "pwsh"}, name)
}

// ID returns a name for the host's process that no other process has had.
func ID() string {
	pid, p := nearest()
	return fmt.Sprintf("%d-%d", pid, p.started)
}

// CommandLine returns the program and the arguments that the host was started
// with, or nothing if the system does not tell.
func CommandLine() []string {
	pid, _ := nearest()
	return commandLine(pid)
}

// StartedWith reports whether the host's command line has any of these words, alone or as word=true.
func StartedWith(words ...string) bool {
	return slices.ContainsFunc(CommandLine(), func(word string) bool {
		return slices.Contains(words, strings.TrimSuffix(word, "=true"))
	})
}
