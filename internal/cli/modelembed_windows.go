package cli

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached keeps a child from its parent's console, and from the signals that come through it.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}
