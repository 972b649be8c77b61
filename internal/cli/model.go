package cli

import (
	"fmt"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/embedding"
)

func modelCommands(a *app) []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "model",
		Short: "Manage the optional model that matches by meaning",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(modelPullCommand(a), modelRemoveCommand(a))
	return []*cobra.Command{cmd}
}

func modelPullCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "pull [NAME or FOLDER]",
		Short: "Install an embedding model from Hugging Face or a folder",
		Long: "Download a model, check it, and keep one vector for each word piece. Search and routing then match\n" +
			"by meaning and across languages as well as by words, offline. HF_ENDPOINT names a mirror.\n\n" +
			"The default is " + embedding.Default + ", a download of 480 MB.",
		Example: "  skillgate model pull\n  skillgate model pull sentence-transformers/all-MiniLM-L6-v2\n  skillgate model pull ./downloaded-model",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := untilSignal(cmd.Context())
			defer stop()
			source := embedding.Default
			if len(args) > 0 {
				source = args[0]
			}
			steps := stepBars{app: a}
			err := embedding.Pull(ctx, config.ModelDir(), source, steps.begin)
			steps.end()
			if err != nil {
				return fmt.Errorf("pull %s: %w", source, err)
			}
			return a.reportModel()
		},
	}
}

func (a *app) reportModel() error {
	model, err := embedding.Open(config.ModelDir())
	if model == nil {
		return err
	}
	defer model.Close()
	if a.json {
		return a.printJSON(map[string]any{"model": model.ID(), "path": config.ModelDir(), "bytes": model.Size()})
	}
	a.notef("Installed %s (%.0f MB) in %s.\nRestart any running `skillgate serve` to use it there.", model.ID(), float64(model.Size())/1e6, config.ModelDir())
	return nil
}

func modelRemoveCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "remove",
		Short: "Delete the model, and rank by words alone",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			removed, err := embedding.Remove(cmd.Context(), config.ModelDir())
			switch {
			case err != nil:
				return err
			case a.json:
				return a.printJSON(map[string]any{"removed": removed})
			case removed:
				a.notef("Removed the model. Ranking is by words alone.")
			default:
				a.notef("No model is installed.")
			}
			return nil
		},
	}
}

// stepBars shows each step of a pull on stderr: as a bar on a terminal, and elsewhere as a line.
type stepBars struct {
	app *app
	bar *progressbar.ProgressBar
}

func (s *stepBars) begin(step string, total int64) (advance func(bytes int)) {
	s.end()
	if !isTerminal(s.app.stderr) {
		s.app.notef("%s: %.1f MB", step, float64(total)/1e6)
		return func(int) {}
	}
	bar := progressbar.NewOptions64(total, progressbar.OptionSetWriter(s.app.stderr), progressbar.OptionSetDescription(fmt.Sprintf("%-17s", step)),
		progressbar.OptionShowBytes(true), progressbar.OptionShowCount(), progressbar.OptionSetWidth(15),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetRenderBlankState(true))
	s.bar = bar
	return func(bytes int) { _ = bar.Add(bytes) }
}

// end leaves the last bar on the screen, as far as it got.
func (s *stepBars) end() {
	if s.bar != nil {
		s.app.say("")
		s.bar = nil
	}
}
