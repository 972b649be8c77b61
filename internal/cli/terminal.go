package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/skillgate/skillgate/internal/format/wire"
)

func isTerminal(stream any) bool {
	file, ok := stream.(interface{ Fd() uintptr })
	return ok && term.IsTerminal(int(file.Fd()))
}

// width returns the columns of the terminal on stdout, or 0 if there is none.
func (a *app) width() int {
	if file, ok := a.stdout.(*os.File); ok {
		if columns, _, err := term.GetSize(int(file.Fd())); err == nil {
			return columns
		}
	}
	return 0
}

// printJSON writes v to stdout on one line.
func (a *app) printJSON(v any) error {
	line, err := wire.Marshal(v)
	if err != nil {
		return err
	}
	_, err = a.stdout.Write(append(line, '\n'))
	return err
}

// printf writes data to stdout.
func (a *app) printf(format string, args ...any) { fmt.Fprintf(a.stdout, format, args...) }

// notef writes one message to stderr.
func (a *app) notef(format string, args ...any) {
	a.say(printable(fmt.Sprintf(format, args...)))
}

// say writes a message that is already styled to stderr.
func (a *app) say(message string) { fmt.Fprintln(a.stderr, message) }

// printText writes someone else's text to stdout: as it is for a program, and
// made printable for a terminal.
func (a *app) printText(text string) {
	if isTerminal(a.stdout) {
		text = printable(text)
	}
	a.printf("%s\n", strings.TrimSuffix(text, "\n"))
}

// printable drops the control characters with which a skill's or a server's
// text could drive the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// A palette styles text for one stream. Off a terminal it changes nothing.
type palette struct{ enabled bool }

func paletteFor(stream io.Writer) palette {
	return palette{isTerminal(stream) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

func (p palette) bold(text string) string { return p.paint(ansi.Style{}.Bold(), text) }
func (p palette) dim(text string) string  { return p.paint(ansi.Style{}.Faint(), text) }
func (p palette) good(text string) string { return p.color(ansi.Green, text) }
func (p palette) warn(text string) string { return p.color(ansi.Yellow, text) }
func (p palette) bad(text string) string  { return p.color(ansi.Red, text) }

func (p palette) color(color ansi.Color, text string) string {
	return p.paint(ansi.Style{}.ForegroundColor(color), text)
}

func (p palette) paint(style ansi.Style, text string) string {
	if !p.enabled || text == "" {
		return text
	}
	return style.Styled(text)
}

// errDeclined is what confirm returns when the user says no.
var errDeclined = errors.New("nothing was done")

// confirm asks a question whose default answer is no. With yes set it does not
// ask, and without a terminal it names the flag to pass.
func (a *app) confirm(yes bool, question string) error {
	if yes {
		return nil
	}
	if !isTerminal(a.stdin) {
		return fmt.Errorf("%s There is no terminal to ask on: pass --yes to agree", question)
	}
	if answer := a.ask(question + " [y/N]"); answer != "y" && answer != "yes" {
		return errDeclined
	}
	return nil
}

// ask reads one line from the user, in lower case.
func (a *app) ask(question string) string {
	fmt.Fprint(a.stderr, printable(question), " ")
	line, _ := bufio.NewReader(a.stdin).ReadString('\n')
	return strings.ToLower(strings.TrimSpace(line))
}

// spin shows a spinner on a terminal until stop is called, unless the work is
// over before anyone would wonder. It asks label what to say at each turn.
func (a *app) spin(label func() string) (stop func()) {
	if !isTerminal(a.stderr) {
		return func() {}
	}
	done := make(chan struct{})
	var spinner sync.WaitGroup
	spinner.Go(func() { a.spinUntil(done, label) })
	return sync.OnceFunc(func() {
		close(done)
		spinner.Wait()
	})
}

func (a *app) spinUntil(done <-chan struct{}, label func() string) {
	turns := time.Tick(150 * time.Millisecond)
	select {
	case <-done:
		return
	case <-turns:
	}
	bar := progressbar.NewOptions(-1, progressbar.OptionSetWriter(a.stderr), progressbar.OptionSpinnerType(14),
		progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
	for {
		bar.Describe(printable(label()))
		_ = bar.Add(1)
		select {
		case <-done:
			_ = bar.Finish()
			return
		case <-turns:
		}
	}
}
