package lineedit

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/peterh/liner"
)

// The editor holds one line, so these stand in for what would end or complete it.
const (
	newlineMark = "␤"
	tabMark     = "␉"
)

// A terminal in bracketed paste mode puts pasted text between two sequences.
const (
	bracketsOn, bracketsOff = "\x1b[?2004h", "\x1b[?2004l"
	pasteStart, pasteEnd    = "\x1b[200~", "\x1b[201~"
)

func unmark(text string) string {
	return strings.NewReplacer(newlineMark, "\n", tabMark, "\t").Replace(text)
}

// joinPastes makes pasted lines one prompt; otherwise each would start a run, or
// answer a question. The editor reads only os.Stdin, so that is what is replaced.
// On Windows it reads the console instead.
func joinPastes() (stop func()) {
	if runtime.GOOS == "windows" || !liner.TerminalSupported() {
		return func() {}
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return func() {}
	}
	terminal := os.Stdin
	os.Stdin = reader
	go func() {
		defer writer.Close()
		markPastes(writer, terminal)
	}()
	fmt.Print(bracketsOn)
	return func() {
		fmt.Print(bracketsOff)
		os.Stdin = terminal
	}
}

// markPastes copies keys, with marks for the line ends and tabs that were pasted.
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
