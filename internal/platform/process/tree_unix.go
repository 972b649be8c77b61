//go:build unix

package process

import (
	"io"
	"os/exec"
	"sync"
	"syscall"
)

// guardScript waits for its input to end, which happens however this program
// dies, and then ends its own process group.
const guardScript = `trap '' TERM HUP INT; read _; kill -s TERM 0; sleep 1; kill -s KILL 0`

// A Tree is a process and all that it starts: a process group.
type Tree struct {
	guard      *exec.Cmd // nil if the process leads its own group
	guardInput io.Closer

	mu    sync.Mutex
	group int // 0 once killed, when the number may be used again
}

// Start starts a command in a tree that does not outlive this program. A shell
// leads the group as its guard, because nothing else survives our SIGKILL on
// every Unix and reaches the grandchildren too.
func Start(cmd *exec.Cmd) (*Tree, error) {
	guard := exec.Command("/bin/sh", "-c", guardScript, "skillgate-guard")
	guard.Dir = "/"
	guard.Env = []string{"PATH=/usr/bin:/bin"}
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	if guard.Start() != nil {
		return startDetached(cmd) // an image without a shell
	}
	t := &Tree{guard: guard, guardInput: input, group: guard.Process.Pid}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: t.group}
	if err := cmd.Start(); err != nil {
		t.Kill()
		return nil, err
	}
	return t, nil
}

// startDetached gives the command a session of its own, which no guard can join.
func startDetached(cmd *exec.Cmd) (*Tree, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &Tree{group: cmd.Process.Pid}, nil
}

// Terminate asks every process to end.
func (t *Tree) Terminate() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.group != 0 {
		_ = syscall.Kill(-t.group, syscall.SIGTERM) // fails only when none is left
	}
}

// Kill ends every process, and releases the tree.
func (t *Tree) Kill() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.group == 0 {
		return
	}
	_ = syscall.Kill(-t.group, syscall.SIGKILL)
	t.group = 0
	if t.guard != nil {
		_ = t.guardInput.Close()
		_ = t.guard.Wait()
	}
}
