package tools

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate"
	"github.com/skillgate/skillgate/internal/platform/process"
)

const (
	defaultTimeoutSeconds = 120
	maxTimeoutSeconds     = 3600
)

func bashTool() Tool {
	return Tool{
		Name: "Bash", run: bash,
		Description: "Run a command in a new shell in the working folder, with no input. Whatever it leaves running is stopped.",
		params: []param{
			{"command", "string", "A line of Bash", true},
			{"timeout_seconds", "integer", fmt.Sprint(defaultTimeoutSeconds, " by default"), false},
		},
	}
}

func bash(ctx context.Context, c call) (string, error) {
	if err := c.authorize(ctx, skillgate.Use{Command: c.Command}); err != nil {
		return "", err
	}
	seconds := min(c.TimeoutSeconds, maxTimeoutSeconds)
	if seconds <= 0 {
		seconds = defaultTimeoutSeconds
	}
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(seconds)*time.Second, fmt.Errorf("stopped after %d seconds", seconds))
	defer cancel()

	var out output
	cmd := exec.CommandContext(ctx, "bash", "-c", "--", c.Command)
	cmd.Dir = c.box.Dir
	cmd.Env = append(slices.Clip(c.box.Environ), "PWD="+c.box.Dir)
	cmd.Stdout = &out
	cmd.Stderr = &out
	cmd.WaitDelay = time.Second // a process left in the background holds the output open
	err := process.Run(cmd)
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return out.String(), nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	said := strings.Trim(out.String(), "\n")
	if said == "" {
		return "", err
	}
	return "", fmt.Errorf("%s\n%w", said, err)
}
