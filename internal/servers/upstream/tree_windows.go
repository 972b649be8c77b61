package upstream

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A tree is a server's process and all that it starts: a job, which Windows
// ends when its handle is closed, however the gateway dies.
type tree struct {
	job     windows.Handle
	release sync.Once
}

func startTree(cmd *exec.Cmd) (*tree, error) {
	// Suspended, the process can start nothing before it is in the job.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW}
	if ext := strings.ToLower(filepath.Ext(cmd.Path)); ext == ".cmd" || ext == ".bat" {
		line, err := batchCommandLine(cmd.Path, cmd.Args[1:])
		if err != nil {
			return nil, err
		}
		cmd.Path, cmd.SysProcAttr.CmdLine = filepath.Join(os.Getenv("SystemRoot"), "System32", "cmd.exe"), line
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	t := &tree{job: job}
	if err = cmd.Start(); err == nil {
		if err = t.adopt(cmd.Process); err != nil {
			err = errors.Join(err, cmd.Process.Kill(), cmd.Process.Release())
		}
	}
	if err != nil {
		t.kill()
		return nil, err
	}
	return t, nil
}

// adopt puts a suspended process in the job, and lets it run.
func (t *tree) adopt(process *os.Process) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	handleErr := process.WithHandle(func(handle uintptr) {
		if err = windows.AssignProcessToJobObject(t.job, windows.Handle(handle)); err != nil {
			return
		}
		// The documented ResumeThread needs a handle that os/exec does not keep.
		if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(handle); status != 0 {
			err = windows.NTStatus(status)
		}
	})
	return errors.Join(handleErr, err)
}

// terminate ends every process: Windows has no gentler way to ask.
func (t *tree) terminate() { t.kill() }

// kill ends every process, and releases the tree.
func (t *tree) kill() {
	t.release.Do(func() { _ = windows.CloseHandle(t.job) })
}
