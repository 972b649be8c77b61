//go:build !unix

package mcpserver

import (
	"io"
	"os"
)

// ownStreams returns the process's own streams, made ready for [ServeStdio].
func ownStreams() (in io.Reader, out io.Writer, restore func()) {
	return os.Stdin, os.Stdout, func() {}
}
