package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/skillgate/skillgate/internal/config"
)

// An app is what every command shares: the streams and the global flags.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	dir        string
	configFile string
	skillDirs  []string
	host       string
	json       bool
	noGateway  bool
}

func (a *app) configOptions() config.Options {
	return config.Options{Dir: a.dir, File: a.configFile, Host: a.host, SkillDirs: a.skillDirs}
}

// untilSignal returns a context that ends when the user asks the program to
// stop, so that a command can stop its children first. A second request
// stops the program at once.
func untilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
