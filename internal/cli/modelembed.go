package cli

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/core/embedding"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/vectors"
)

func modelEmbedCommand(a *app) *cobra.Command {
	var background bool
	cmd := &cobra.Command{
		Use:   "embed",
		Short: "Embed the catalog's new entries now, and not in the background",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := untilSignal(cmd.Context())
			defer stop()
			model, err := openModel()
			if err != nil {
				return err
			}
			if background {
				return embedWhatIsWanted(ctx, model)
			}
			return a.embedCatalog(ctx, model)
		},
	}
	cmd.Flags().BoolVar(&background, "background", false, "embed only what other commands have asked for")
	_ = cmd.Flags().MarkHidden("background")
	return cmd
}

// embedCatalog returns once every entry of this folder's catalog has its vector.
func (a *app) embedCatalog(ctx context.Context, model *embedding.Model) error {
	cache := vectors.Cache{Dir: live.VectorDir(), Model: model}
	release, err := a.awaitClaim(ctx, cache)
	if err != nil {
		return err
	}
	defer release()

	// Loading the catalog asks for the vectors that it lacks.
	g, err := a.openLibrary()
	if err != nil {
		return err
	}
	err = a.wait(ctx, g)
	g.Close()
	if err != nil {
		return err
	}
	steps := stepBars{app: a}
	defer steps.end()
	return cache.MakeWanted(ctx, steps.beginEmbedding)
}

func (a *app) awaitClaim(ctx context.Context, cache vectors.Cache) (release func(), err error) {
	defer a.spin(func() string { return "Waiting for the embedding in the background" })()
	for {
		release, err := cache.Claim()
		if release != nil || err != nil {
			return release, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// embedInBackground starts a process that outlives this one. It also keeps the
// work, and its memory, out of a gateway that is answering.
func embedInBackground() {
	program, err := os.Executable()
	if err != nil {
		return
	}
	cmd := exec.Command(program, "model", "embed", "--background")
	cmd.Dir = os.TempDir()
	cmd.SysProcAttr = detached()
	if cmd.Start() == nil {
		go cmd.Wait() //nolint:errcheck // what it fails to make is asked for again
	}
}

func embedWhatIsWanted(ctx context.Context, model *embedding.Model) error {
	runtime.GOMAXPROCS(max(1, runtime.GOMAXPROCS(0)/2)) // the user is at work too
	return vectors.Cache{Dir: live.VectorDir(), Model: model}.MakeWantedIfFree(ctx)
}
