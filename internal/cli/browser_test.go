package cli

import (
	"bufio"
	"context"
	"io"
	"testing"
)

func TestTheLineAfterALoginGoesToTheNextQuestion(t *testing.T) {
	keyboard, typed := io.Pipe()
	a := &app{stdin: keyboard}
	for range 2 {
		pasted := make(chan string)
		ctx, done := context.WithCancel(t.Context())
		a.lendInput(ctx, pasted)
		go io.WriteString(typed, "\nan address\n") //nolint:errcheck // a pipe with a reader
		if got := <-pasted; got != "an address\n" {
			t.Errorf("pasted %q", got)
		}
		done()

		go io.WriteString(typed, "yes\n") //nolint:errcheck // a pipe with a reader
		if got, err := bufio.NewReader(a.stdin).ReadString('\n'); got != "yes\n" {
			t.Errorf("the next question got %q, %v", got, err)
		}
	}
}
