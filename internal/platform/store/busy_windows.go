package store

import (
	"errors"
	"time"

	"golang.org/x/sys/windows"
)

// whenFree tries an operation until no other process is in its way, for up to
// two seconds. Windows refuses to replace a file that is being read, and to
// read one that is being replaced.
func whenFree(operation func() error) error {
	deadline := time.Now().Add(2 * time.Second)
	for pause := time.Millisecond; ; pause = min(2*pause, 20*time.Millisecond) {
		err := operation()
		busy := errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
		if !busy || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}
