package lineedit

import (
	"os"

	"golang.org/x/sys/windows"
)

// A keyboard has little to do here, as the editors read the console themselves.
type keyboard struct{}

func openKeyboard() (*keyboard, error) { return &keyboard{}, nil }

func (*keyboard) close() {}

// divert discards the keys typed so far.
func (*keyboard) divert() (restore func(), err error) {
	return func() {}, windows.FlushConsoleInputBuffer(windows.Handle(os.Stdin.Fd()))
}
