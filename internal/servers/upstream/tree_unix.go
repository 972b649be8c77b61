//go:build unix

package upstream

import (
	"io"
	"os/exec"
	"sync"
	"syscall"
)

// guardScript waits for its input to end, which happens however the gateway
// dies, and then ends its own process group.
const guardScript = `trap '' TERM HUP INT; read _; kill -s TERM 0; sleep 1; kill -s KILL 0`

// A tree is a server's process and all that it starts: a process group. A
// shell leads the group as its guard, because nothing else outlives a SIGKILL
// of the gateway on every Unix and reaches the grandchildren too.
type tree struct {
	guard    *exec.Cmd
	lifeline io.Closer // the guard's input

	mu    sync.Mutex
	group int // 0 once killed, when the number may be used again
}

func startTree(cmd *exec.Cmd) (*tree, error) {
	t := &tree{guard: exec.Command("/bin/sh", "-c", guardScript, "skillgate-guard")}
	t.guard.Dir, t.guard.Env = "/", []string{"PATH=/usr/bin:/bin"}
	t.guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var err error
	if t.lifeline, err = t.guard.StdinPipe(); err != nil {
		return nil, err
	}
	// In an image without a shell, the server leads its own group.
	if t.guard.Start() == nil {
		t.group = t.guard.Process.Pid
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: t.group}
	if err := cmd.Start(); err != nil {
		t.kill()
		return nil, err
	}
	if t.group == 0 {
		t.group = cmd.Process.Pid
	}
	return t, nil
}

// terminate asks every process to end.
func (t *tree) terminate() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.group != 0 {
		_ = syscall.Kill(-t.group, syscall.SIGTERM) // fails only when none is left
	}
}

// kill ends every process, and releases the tree.
func (t *tree) kill() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.group != 0 {
		_ = syscall.Kill(-t.group, syscall.SIGKILL)
		t.group = 0
	}
	_ = t.lifeline.Close()
	_ = t.guard.Wait()
}
