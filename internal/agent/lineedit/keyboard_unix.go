//go:build unix

package lineedit

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/peterh/liner"
)

// A terminal in bracketed paste mode puts pasted text between two sequences.
const (
	bracketsOn, bracketsOff = "\x1b[?2004h", "\x1b[?2004l"
	pasteStart, pasteEnd    = "\x1b[200~", "\x1b[201~"
)

// A keyboard reads the terminal all the time, and passes each key to the pipe
// of the editor whose turn it is. An editor reads only what os.Stdin was when
// it was made, so that is what is replaced.
type keyboard struct {
	terminal *os.File
	to       atomic.Pointer[os.File]
}

func openKeyboard() (*keyboard, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	k := &keyboard{terminal: os.Stdin}
	os.Stdin = reader
	k.to.Store(writer)
	go func() {
		markPastes(k, k.terminal)
		k.to.Load().Close()
		writer.Close()
	}()
	if liner.TerminalSupported() {
		fmt.Print(bracketsOn)
	}
	return k, nil
}

func (k *keyboard) close() {
	if liner.TerminalSupported() {
		fmt.Print(bracketsOff)
	}
	os.Stdin = k.terminal
}

// divert gives the keys from now on to the next editor that is made. Those
// typed so far wait for the prompt.
func (k *keyboard) divert() (restore func(), err error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	stdin := os.Stdin
	prompt := k.to.Swap(writer)
	os.Stdin = reader
	_ = prompt.SetWriteDeadline(time.Now()) // a full pipe must not hold up the answer
	return func() {
		_ = prompt.SetWriteDeadline(time.Time{})
		k.to.Store(prompt)
		os.Stdin = stdin
		writer.Close()
		reader.Close()
	}, nil
}

// Write drops the keys of an editor that has gone.
func (k *keyboard) Write(keys []byte) (int, error) {
	_, _ = k.to.Load().Write(keys)
	return len(keys), nil
}

// markPastes copies keys, with marks for the line ends and tabs that were pasted.
// Otherwise each pasted line would start a run, or answer a question.
func markPastes(to io.Writer, from io.Reader) {
	in, out := bufio.NewReader(from), bufio.NewWriter(to)
	// Only what has arrived is looked at, or Escape alone would wait for more keys.
	skip := func(sequence string) bool {
		next, _ := in.Peek(min(len(sequence), in.Buffered()))
		if string(next) == sequence {
			_, _ = in.Discard(len(sequence))
		}
		return string(next) == sequence
	}
	for pasting := false; ; {
		if in.Buffered() == 0 && out.Flush() != nil {
			return
		}
		key, err := in.ReadByte()
		switch {
		case err != nil:
			return
		case key == pasteStart[0] && !pasting && skip(pasteStart[1:]):
			pasting = true
		case key == pasteEnd[0] && pasting:
			_, _ = in.Peek(len(pasteEnd) - 1)
			pasting = !skip(pasteEnd[1:])
		case pasting && key == '\r' && skip("\n"), pasting && (key == '\r' || key == '\n'):
			_, _ = out.WriteString(newlineMark)
		case pasting && key == '\t':
			_, _ = out.WriteString(tabMark)
		case !pasting || key >= ' ':
			_ = out.WriteByte(key)
		}
	}
}
