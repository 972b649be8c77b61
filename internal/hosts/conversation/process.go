package conversation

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

// maxShells bounds the walk up from a hook to its host.
const maxShells = 4

// hostProcess names the nearest ancestor that is not a shell, since a host may
// start its hooks and servers through one.
func hostProcess() string {
	pid := os.Getppid()
	p := lookUp(pid)
	for i := 0; i < maxShells && isShell(p.name) && p.parent > 1; i++ {
		pid = p.parent
		p = lookUp(pid)
	}
	return fmt.Sprintf("%d-%d", pid, p.started)
}

func isShell(name string) bool {
	name = strings.TrimSuffix(strings.ToLower(name), ".exe")
	return slices.Contains([]string{"sh", "bash", "dash", "ash", "zsh", "ksh", "fish", "nu", "cmd", "powershell", "pwsh"}, name)
}
