//go:build unix

package mcpserver

import (
	"io"
	"io/fs"
	"os"
	"os/signal"
	"syscall"
)

// Stdio returns the process's own streams, made ready for [ServeStdio].
func Stdio() (in io.Reader, out io.Writer) {
	// A host that has gone must not kill the gateway before it has stopped its servers.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	// A thread that blocks in read has to wake another to run the call that it
	// has just read. On Go's poller one thread does both.
	info, err := os.Stdin.Stat()
	if err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 || syscall.SetNonblock(syscall.Stdin, true) != nil {
		return os.Stdin, os.Stdout
	}
	// The two may be one socket, which is then non-blocking for writes too.
	return os.NewFile(uintptr(syscall.Stdin), "stdin"), os.NewFile(uintptr(syscall.Stdout), "stdout")
}
