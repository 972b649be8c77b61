package cli

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/internal/servers/oauth"
)

// browser returns the user's side of a login. It reads pasted addresses until done is called.
func (a *app) browser(label string) (browser oauth.Browser, done func()) {
	pasted := make(chan string)
	ctx, done := context.WithCancel(context.Background())
	readPasted := sync.OnceFunc(func() { a.lendInput(ctx, pasted) })
	open := func(address string) {
		a.notef("Sign in to %s at:\n\n  %s\n\nIf the browser is on another machine, paste the address that it ends up at.", label, address)
		go browserCommand(address).Run() //nolint:errcheck // without a browser, the user has the address
		readPasted()
	}
	return oauth.Browser{Open: open, Pasted: pasted}, done
}

// lendInput sends the user's lines to a channel until ctx ends. A read cannot
// be called off, so the line that ends the last one goes back to a.stdin.
func (a *app) lendInput(ctx context.Context, lines chan<- string) {
	source := bufio.NewReader(a.stdin)
	returned, giveBack := io.Pipe()
	a.stdin = lentInput{io.MultiReader(returned, source), a.stdin}
	go func() {
		defer giveBack.Close()
		for {
			line, err := source.ReadString('\n')
			if strings.TrimSpace(line) != "" {
				select {
				case lines <- line:
					continue
				case <-ctx.Done():
				}
			}
			if ctx.Err() != nil || err != nil {
				_, _ = io.WriteString(giveBack, line)
				return
			}
		}
	}()
}

// A lentInput is still a terminal, if the original is.
type lentInput struct {
	io.Reader
	original io.Reader
}

func (l lentInput) Fd() uintptr {
	if file, ok := l.original.(interface{ Fd() uintptr }); ok {
		return file.Fd()
	}
	return ^uintptr(0)
}

func browserCommand(address string) *exec.Cmd {
	switch chosen := os.Getenv("BROWSER"); {
	case chosen != "":
		return exec.Command(chosen, address)
	case runtime.GOOS == "darwin":
		return exec.Command("open", address)
	case runtime.GOOS == "windows":
		return exec.Command("rundll32", "url.dll,FileProtocolHandler", address)
	}
	return exec.Command("xdg-open", address)
}
