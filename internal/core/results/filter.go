package results

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// The limits on one grep or jq.
const (
	maxFilterTime   = 10 * time.Second
	maxFilterMemory = 1 << 30
	maxFilterLength = 8 << 10
)

// One step of a jq filter can take gigabytes, and a regular expression cannot be
// interrupted. So both run in a copy of this program, which can be stopped. It gets
// its request in this variable, and the kept text as its input.
const requestVariable = "SKILLGATE_FILTER"

// exitRefused ends that process when its output is an error for the model.
const exitRefused = 3

// The copy is taken over here, so that this works in any program that embeds the gateway.
func init() {
	if request := os.Getenv(requestVariable); request != "" {
		os.Exit(serveFilter(request))
	}
}

// running bounds the memory of all filters together.
var running = make(chan struct{}, 2)

func filterApart(ctx context.Context, text *os.File, r request) (string, error) {
	if len(r.Grep)+len(r.JQ) > maxFilterLength {
		return "", fmt.Errorf("a filter may have at most %d bytes", maxFilterLength)
	}
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	select {
	case running <- struct{}{}:
		defer func() { <-running }()
	case <-ctx.Done():
		return "", ctx.Err()
	}

	cmd := exec.CommandContext(ctx, program)
	cmd.Env = []string{requestVariable + "=" + string(wire.Encode(r))}
	cmd.Stdin = text
	answer, err := cmd.Output()
	switch {
	case err == nil:
		return string(answer), nil
	case cmd.ProcessState != nil && cmd.ProcessState.ExitCode() == exitRefused:
		return "", errors.New(string(answer))
	}
	return "", fmt.Errorf("the filter failed (%w); try a simpler one", err)
}

// serveFilter is all that the copy does. It returns the exit status.
func serveFilter(encoded string) int {
	type outcome struct {
		answer string
		err    error
	}
	ended := make(chan outcome)
	go func() { ended <- outcome{err: watchLimits()} }()
	go func() {
		answer, err := filter(encoded, os.Stdin)
		ended <- outcome{answer, err}
	}()

	first := <-ended
	if first.err != nil {
		fmt.Print(head(first.err.Error(), matchesBytes))
		return exitRefused
	}
	fmt.Print(first.answer)
	return 0
}

// watchLimits returns once the process has taken too much time or memory.
func watchLimits() error {
	debug.SetMemoryLimit(maxFilterMemory * 3 / 4) // so that garbage does not count

	held := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	for began := time.Now(); time.Since(began) < maxFilterTime; time.Sleep(5 * time.Millisecond) {
		metrics.Read(held)
		if held[0].Value.Uint64()+held[1].Value.Uint64() > maxFilterMemory {
			return fmt.Errorf("stopped: that needs more than %d MiB of memory; ask for less, or use grep", maxFilterMemory>>20)
		}
	}
	return fmt.Errorf("stopped after %v; try a simpler filter", maxFilterTime)
}

func filter(encoded string, input *os.File) (string, error) {
	var r request
	if err := json.Unmarshal([]byte(encoded), &r); err != nil {
		return "", err
	}
	var text strings.Builder
	if info, err := input.Stat(); err == nil {
		text.Grow(int(info.Size()))
	}
	if _, err := io.Copy(&text, input); err != nil {
		return "", err
	}
	if r.Grep != "" {
		return grep(text.String(), r)
	}
	return jq(text.String(), r)
}
