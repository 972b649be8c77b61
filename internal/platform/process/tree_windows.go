package process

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

// A Tree is a process and all that it starts: a job, which Windows
// ends when its handle is closed, however this program dies.
type Tree struct {
	job     windows.Handle
	release sync.Once
}

// Start starts a command in a tree that does not outlive this program.
func Start(cmd *exec.Cmd) (*Tree, error) {
	// Suspended, the process can start nothing before it is in the job.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW}
	if ext := strings.ToLower(filepath.Ext(cmd.Path)); ext == ".cmd" || ext == ".bat" {
		line, err := batchCommandLine(cmd.Path, cmd.Args[1:])
		if err != nil {
			return nil, err
		}
		cmd.Path = filepath.Join(os.Getenv("SystemRoot"), "System32", "cmd.exe")
		cmd.SysProcAttr.CmdLine = line
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	t := &Tree{job: job}
	if err := cmd.Start(); err != nil {
		t.Kill()
		return nil, err
	}
	if err := t.adopt(cmd.Process); err != nil {
		t.Kill()
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Process.Release())
	}
	return t, nil
}

// startDetached has nothing to add, since no tree shares our console.
func startDetached(cmd *exec.Cmd) (*Tree, error) { return Start(cmd) }

// adopt puts a suspended process in the job, and lets it run.
func (t *Tree) adopt(process *os.Process) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	handleErr := process.WithHandle(func(handle uintptr) {
		err = windows.AssignProcessToJobObject(t.job, windows.Handle(handle))
		if err != nil {
			return
		}
		// The documented ResumeThread needs a handle that os/exec does not keep.
		if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(handle); status != 0 {
			err = windows.NTStatus(status)
		}
	})
	return errors.Join(handleErr, err)
}

// Terminate ends every process: Windows has no gentler way to ask.
func (t *Tree) Terminate() { t.Kill() }

// Kill ends every process, and releases the tree.
func (t *Tree) Kill() {
	t.release.Do(func() { _ = windows.CloseHandle(t.job) })
}
