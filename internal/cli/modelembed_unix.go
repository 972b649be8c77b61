//go:build unix

package cli

import "syscall"

// detached keeps a child from the signals that end its parent.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
