package process

import (
	"os"
	"slices"
	"strings"
)

// An Info is what the system tells of a process.
type Info struct {
	PID     int
	Name    string
	Started int64 // in any unit; it tells apart two processes that had one id

	parent int
}

// maxShells bounds the walk up from a hook to its host.
const maxShells = 4

// Parent returns the nearest ancestor that is not a shell, since a program may
// start others through one.
func Parent() Info {
	p := lookUp(os.Getppid())
	for i := 0; i < maxShells && isShell(p.Name) && p.parent > 1; i++ {
		p = lookUp(p.parent)
	}
	return p
}

func isShell(name string) bool {
	name = strings.TrimSuffix(strings.ToLower(name), ".exe")
	return slices.Contains([]string{"sh", "bash", "dash", "ash", "zsh", "ksh", "fish", "nu", "cmd", "powershell", "pwsh"}, name)
}
