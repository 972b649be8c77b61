//go:build unix

package mcpserver

import (
	"io"
	"io/fs"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// ownStreams returns the process's own streams, made ready for [ServeStdio], and
// a function that leaves them as they were for whoever else holds them.
func ownStreams() (in io.Reader, out io.Writer, restore func()) {
	// A host that has gone must not kill the gateway before it has stopped its servers.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	// A thread that blocks in read has to wake another to run the call that it
	// has just read. On Go's poller one thread does both.
	info, err := os.Stdin.Stat()
	if err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return os.Stdin, os.Stdout, func() {}
	}
	flags, err := unix.FcntlInt(uintptr(syscall.Stdin), unix.F_GETFL, 0)
	if err != nil || flags&unix.O_NONBLOCK != 0 || syscall.SetNonblock(syscall.Stdin, true) != nil {
		return os.Stdin, os.Stdout, func() {}
	}
	// The two may be one socket, which is then non-blocking for writes too.
	stdin, stdout := os.NewFile(uintptr(syscall.Stdin), "stdin"), os.NewFile(uintptr(syscall.Stdout), "stdout")
	return stdin, stdout, func() {
		_ = syscall.SetNonblock(syscall.Stdin, false)
		runtime.KeepAlive(stdin) // or the collector could have closed it
	}
}
