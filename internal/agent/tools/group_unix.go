//go:build unix

package tools

import (
	"os/exec"
	"syscall"
)

// runGroup runs a command apart from the terminal, and stops all that it started.
func runGroup(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// A first, polite signal lets a program such as git remove its lock.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	if err := cmd.Start(); err != nil {
		return err
	}
	defer syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) //nolint:errcheck // fails when none is left
	return cmd.Wait()
}
