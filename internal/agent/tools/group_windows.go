package tools

import (
	"os/exec"
	"strconv"
)

// runGroup runs a command, and stops all that it started if it is cancelled.
func runGroup(cmd *exec.Cmd) error {
	cmd.Cancel = func() error { return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run() }
	return cmd.Run()
}
