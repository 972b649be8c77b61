//go:build !unix

package mcpserver

import (
	"io"
	"os"
)

// Stdio returns the process's own streams, made ready for [ServeStdio].
func Stdio() (in io.Reader, out io.Writer, restore func()) { return os.Stdin, os.Stdout, func() {} }
